import type * as types from "@slack/types";
import { z } from "zod";
import { maxRuleLength } from "../../signals/findings.ts";
import { context, input, option } from "../../slack/blocks.ts";
import { Control, select } from "../../slack/controls.ts";
import { ROLE_NAMES } from "../text/roles.ts";
import { type Rule, ruleSchema } from "./rule.ts";

// The value of each is the rule's key.
export const adoptRule = new Control("rule_adopt", "decide", z.string());
export const adoptRuleForRole = new Control("rule_adopt_for_role", "decide", z.string());
export const editRule = new Control("rule_edit", "decide", z.string());
export const dismissRule = new Control("rule_dismiss", "decide", z.string());
export const ruleMenu = new Control("rule_menu", "decide", z.string());
export const addRuleButton = new Control("rule_add", "decide", z.null());

/** The rule as the person saw it, so that a decision made in the meantime stands. Null for a new one. */
const seenSchema = ruleSchema.pick({ key: true, decided: true }).nullable();
export type SeenRule = z.output<typeof seenSchema>;
export const ruleForm = new Control("rule_form", "decide", seenSchema);

export const ROLE_OPTIONS = Object.entries(ROLE_NAMES).map(([role, name]) => option(name, role));

export function ruleFormView(companyId: string, rule?: Rule): types.ModalView {
  const everyone = option("All agents", "all");
  const initial_option = ROLE_OPTIONS.find(({ value }) => value === rule?.role) ?? everyone;
  return ruleForm.form(companyId, rule ? { key: rule.key, decided: rule.decided } : null, {
    title: rule ? "Edit the rule" : "Add a rule",
    submit: rule?.status === "offered" ? "Adopt" : "Save",
    blocks: [
      input("text", "Rule", {
        type: "plain_text_input",
        initial_value: rule?.text,
        max_length: maxRuleLength,
      }),
      input("role", "For", { ...select("Who gets it", [everyone, ...ROLE_OPTIONS]), initial_option }),
      context(
        "One sentence that makes sense to someone who never saw the conversation. It can also explain a term.",
      ),
    ],
  });
}
