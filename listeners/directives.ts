import { directivesView } from "../src/directives/delivery/report.ts";
import { learnCommand } from "../src/directives/learn.ts";
import { entryMenu, profileView, setEntryState } from "../src/directives/profile/view.ts";
import {
  addRuleButton,
  adoptRule,
  adoptRuleForRole,
  dismissRule,
  editRule,
  ruleForm,
  ruleMenu,
} from "../src/directives/rules/card.ts";
import {
  adopt,
  checkRuleForm,
  dismiss,
  draftRule,
  editOrRemove,
  openRuleForm,
  saveRuleForm,
} from "../src/directives/rules/decide.ts";
import { MAKE_RULE } from "../src/slack/controls.ts";
import type { Router } from "./router.ts";

export function listenForDirectives(on: Router): void {
  on.command({
    name: "profile",
    summary: "What Kiki has learned about the team, with the evidence.",
    access: "read",
    shows: "no project",
    run: ({ ctx, userId }) => profileView(ctx, userId),
  });
  on.command({
    name: "directives",
    takes: "AGENT",
    summary: "What an agent is told about the team, and whether that is written.",
    access: "read",
    shows: "no project",
    run: directivesView,
  });
  on.command({
    name: "learn",
    summary: "Learn from the team's channels now.",
    access: "change",
    run: learnCommand,
  });

  on.control(entryMenu, setEntryState);
  on.control(adoptRule, adopt);
  on.control(adoptRuleForRole, adopt);
  on.control(dismissRule, dismiss);
  on.control(editRule, openRuleForm);
  on.control(addRuleButton, openRuleForm);
  on.control(ruleMenu, editOrRemove);
  on.control(ruleForm, saveRuleForm, checkRuleForm);
  on.shortcut(MAKE_RULE, "decide", draftRule);
}
