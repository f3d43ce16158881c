import type * as types from "@slack/types";
import { readMirrorState, saveRows } from "../../board/mirror.ts";
import type { CompanyContext } from "../../context.ts";
import { ruleFormView } from "../../directives/rules/card.ts";
import { formOf } from "../../intake/form.ts";
import { suggest } from "../../intake/suggest.ts";
import { readTeam } from "../../notices/audience.ts";
import { awayCommand } from "../../notices/away.ts";
import { raiseNotice } from "../../notices/notices.ts";
import { drawHome } from "../../overview/home.ts";
import { boardIssueSchema } from "../../paperclip/board-rows.ts";
import type { BudgetPolicy } from "../../paperclip/budgets.ts";
import { interactionCardSchema } from "../../paperclip/interactions.ts";
import { openAssignForm } from "../../proposals/assign.ts";
import { openRejectForm } from "../../proposals/buttons.ts";
import { openQuestionForm } from "../../proposals/questions.ts";
import { snoozeButton } from "../../reaper/controls.ts";
import { openStartForm } from "../../reaper/remedies/blockers.ts";
import { openRetryForm } from "../../reaper/remedies/retry.ts";
import { openVouchForm } from "../../reaper/remedies/runs.ts";
import { openSnoozeForm } from "../../reaper/remedies/snooze.ts";
import { requestQuestionForm } from "../../requests/ask.ts";
import { readRequestButton, requestControls } from "../../requests/controls.ts";
import { formFor } from "../../requests/forms.ts";
import type { Ask, Verb } from "../../requests/request.ts";
import { openBudgetForm } from "../../requests/set-budget.ts";
import { openReassignRoutineForm } from "../../routines/remedies.ts";
import { section } from "../../slack/blocks.ts";
import type { Press } from "../../slack/controls.ts";
import { readAll } from "../../slack/read-all.ts";
import { replyButton } from "../../steering/controls.ts";
import { openReassignForm, openReplyForm } from "../../steering/forms.ts";
import { openAskForm, openCardReplyForm } from "../../work/reply.ts";
import * as steer from "../../work/steer.ts";
import { AGENT_TEXT, ID } from "./samples.ts";

// Each view is drawn by the code that draws it for a person, about issues and requests that do not exist.

export interface SampleView {
  name: string;
  view: types.View;
}

const OTHER_ID = "00000000-0000-4000-8000-000000000001";
/** Enough for App Home to need pages. */
const NOTICES = 60;
/** Suits the button of any form. */
const VALUE = {
  ...{ issueId: ID, issueIds: [ID], identifier: "ACM-1", blockerId: OTHER_ID, runId: ID, routineId: ID },
  ...{ round: 1, textHash: "", key: "request:sample", version: "" },
};

const REQUEST = {
  ...{ key: VALUE.key, since: 0, words: AGENT_TEXT, issues: [], agent: { id: ID, name: "An agent" } },
  ask: card("request_confirmation", {}),
};

const OPENERS: ((press: Press<typeof VALUE>) => Promise<unknown>)[] = [
  openRejectForm,
  openQuestionForm,
  openAssignForm,
  openReplyForm,
  (press) => openReplyForm({ ...press, value: { incident: "stall:0" } }),
  openRetryForm,
  openReassignRoutineForm,
  openReassignForm,
  openStartForm,
  openSnoozeForm,
  openVouchForm,
  (press) => openBudgetForm({ ...press, value: {} }),
  openCardReplyForm,
  openAskForm,
  (press) => press.openForm(requestQuestionForm(press, REQUEST)),
  steer.openStartForm,
  steer.openPriorityForm,
  steer.openCancelForm,
  steer.openReopenForm,
  ({ ctx, openForm }) => openForm(draftForm(ctx)),
  (press) => awayCommand([press.ctx], { ...press, args: "" }),
  ({ ctx, openForm }) => openForm(ruleFormView(ctx.company.id)),
  (press) =>
    readAll(press, readRequestButton, async () => ({ title: "Read all", markdown: AGENT_TEXT.repeat(100) })),
];

/** Writes to the database of `ctx`. */
export async function drawViews(ctx: CompanyContext): Promise<SampleView[]> {
  await saveSamples(ctx);
  const [userId = ctx.slack.self.userId] = (await readTeam(ctx)).leads;
  const forms = answerForms(ctx);
  const openForm: Press<unknown>["openForm"] = async (form) => {
    const place = forms.push(form) - 1;
    return async (loaded) => void forms.splice(place, 1, loaded);
  };
  for (const open of OPENERS)
    await open({ id: "", ctx, userId, value: VALUE, answers: {}, selections: {}, openForm });
  const home = await drawHome({ companies: [ctx], slack: ctx.slack, log: ctx.log }, userId);
  return [...forms.map((view) => ({ name: view.title.text, view })), { name: "App Home", view: home }];
}

async function saveSamples(ctx: CompanyContext): Promise<void> {
  const now = ctx.now();
  const row = {
    title: "A sample",
    status: "todo",
    priority: "medium",
    createdAt: now.toISOString(),
    updatedAt: now.toISOString(),
  };
  const blocker = { ...row, id: OTHER_ID, identifier: "ACM-2" };
  const issues = [{ ...row, id: ID, identifier: "ACM-1", blockedBy: [blocker] }, blocker];
  const rows = { issues: issues.map((issue) => boardIssueSchema.parse(issue)), unreadable: [] };
  await saveRows(ctx, await readMirrorState(ctx), rows);
  for (let index = 0; index < NOTICES; index++) {
    await raiseNotice(ctx, {
      key: `stall:${index}`,
      kind: "stall",
      audience: "leads",
      priority: "high",
      since: now,
      issueIds: [ID, OTHER_ID],
      headline: "A sample has stalled",
      blocks: [section("Its agent has stopped.")],
      buttons: [replyButton, snoozeButton].map((control) =>
        control.button(ctx.company.id, "Act…", { issueId: ID }),
      ),
    });
  }
}

function draftForm(ctx: CompanyContext): types.ModalView {
  const agent = { id: ID, name: "An agent", label: "An agent", projectIds: [] };
  const choices = { agents: [agent], projects: [{ id: OTHER_ID, name: "A project" }] };
  const outline = { ...suggest("A sample\nIn two lines", choices), answerOnly: true };
  const told = { messages: 2, files: 1, leftOut: ["A file is kept outside Slack."] };
  return formOf(ctx, { key: "draft:sample", verb: "start", outline, told }, choices);
}

function card(kind: string, payload: object): Ask {
  const parsed = interactionCardSchema.parse({ kind, payload: { prompt: "Which?", ...payload } });
  return { kind: "interaction", id: ID, card: parsed };
}

function answerForms({ company }: CompanyContext): types.ModalView[] {
  const choices = (count: number): object[] =>
    Array.from({ length: count }, (_, index) => ({
      id: `${index}`,
      label: `Choice ${index}`,
      description: "More",
    }));
  const questions = ["single", "multi"].flatMap((selectionMode) =>
    [0, 3, 30].map((count) => ({
      id: selectionMode + count,
      prompt: "Which?",
      selectionMode,
      allowOther: true,
      options: choices(count),
    })),
  );
  const policy: BudgetPolicy = {
    ...{ policyId: ID, scopeId: ID, scopeName: "An agent", windowKind: "lifetime", windowStart: "" },
    ...{
      amount: 5000,
      observedAmount: 5200,
      status: "hard_stop",
      hardStopEnabled: true,
      pauseReason: "budget",
    },
    scopeType: "agent",
  };
  const asks: [Ask, Verb][] = [
    [card("ask_user_questions", { questions }), "answer"],
    [
      card("request_checkbox_confirmation", { options: choices(12), defaultSelectedOptionIds: ["1"] }),
      "answer",
    ],
    [card("suggest_tasks", { tasks: [{ clientKey: "1", title: "A task" }] }), "answer"],
    [card("request_item_verdicts", { items: choices(2) }), "answer"],
    [card("request_confirmation", {}), "decline"],
    [{ kind: "budget", policy, stoppedIssues: 1 }, "raise"],
  ];
  return asks.map(([ask, verb]) => {
    const form = formFor({ ...REQUEST, ask }, verb);
    return requestControls.form.form(company.id, { ...VALUE, verb }, form);
  });
}
