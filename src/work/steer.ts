import { findProposal } from "../../db/proposals.ts";
import type { Snapshot, Subtask } from "../../db/schema/work.ts";
import { findWorkIssue } from "../../db/work.ts";
import { UserError } from "../base/errors.ts";
import { capitalised, plural } from "../base/text.ts";
import { PRIORITIES } from "../config/notice-settings.ts";
import type { CompanyContext } from "../context.ts";
import { PaperclipError, unlessUnavailable } from "../paperclip/error.ts";
import { OPEN_STATUSES } from "../paperclip/issues.ts";
import { belongingOf, type Subject } from "../projects/belonging.ts";
import { mayChange } from "../slack/access.ts";
import { type Block, context, input, option, section } from "../slack/blocks.ts";
import { type Press, type Reply, select } from "../slack/controls.ts";
import { issueHeading } from "../slack/issue-link.ts";
import { inline, listed } from "../slack/text.ts";
import {
  assignmentOf,
  noteField,
  openAgentForm,
  openReassignForm,
  openWordsForm,
  orderByPress,
  type Wanted,
} from "../steering/forms.ts";
import { reopening } from "../steering/order.ts";
import { agentOf, lacksApproval } from "./card.ts";
import { openSubtasks } from "./check.ts";
import { type CardTarget, cancelForm, priorityForm, reopenForm, startForm } from "./controls.ts";
import { followCard } from "./follow.ts";
import { issueOfPress } from "./press.ts";
import { refreshNow } from "./refresh.ts";
import { CANCELLED } from "./result.ts";
import { readIssue, readSubtasks } from "./snapshot.ts";

// Start…, Reassign…, Priority…, Cancel… and Reopen…. Each is an order.

const NOT_CLOSED = [...OPEN_STATUSES, "backlog"];
const SUBTASKS_NAMED = 10;

async function steer(press: Press<CardTarget>, wanted: Wanted[]): Promise<Reply | undefined> {
  const reply = await orderByPress(press, wanted);
  await refreshNow(press.ctx, press.value.issueId);
  return reply;
}

async function steeredIssue(press: Press<CardTarget>): ReturnType<typeof issueOfPress> {
  const issue = await issueOfPress(press, "steer");
  if (!lacksApproval(await findProposal(press.ctx, issue.id))) return issue;
  throw new UserError(
    `${issue.identifier} is a proposal that nobody has approved. Decide it on its own card.`,
  );
}

export async function openStartForm(press: Press<CardTarget>): Promise<undefined> {
  const { ctx, value } = press;
  const issue = await steeredIssue(press);
  const about = section(`${issueHeading(ctx, issue)}\nThe agent begins at once, and you hear of the result.`);
  await openAgentForm(press, { issues: [issue] }, (agentField) => {
    const blocks = [about, agentField, noteField("A note for the agent", true)];
    return startForm.form(ctx.company.id, value, { title: "Start", submit: "Start", blocks });
  });
}

export async function startIssue(press: Press<CardTarget>): Promise<Reply | undefined> {
  const snapshot = await mustRead(press.ctx, (await steeredIssue(press)).id);
  const expect = snapshot.holder
    ? { statuses: ["backlog"] }
    : { statuses: NOT_CLOSED, assigneeAgentId: null };
  const wanted = await assignmentOf(press, snapshot, { move: { status: "todo" }, expect });
  await followCard(press, snapshot);
  return steer(press, [wanted]);
}

/** While Paperclip is down, what its card shows will do: the order is saved, and checks that it still holds. */
async function mustRead(ctx: CompanyContext, issueId: string): Promise<Snapshot> {
  const read = await readIssue(ctx, issueId).catch(async (error) => {
    const known = error instanceof PaperclipError && (await findWorkIssue(ctx, issueId));
    if (known) return known;
    throw error;
  });
  if (read) return read.snapshot;
  throw new UserError("Paperclip no longer shows that issue, so nothing was changed.");
}

export async function openReassign(press: Press<CardTarget>): Promise<Reply | undefined> {
  const { id: issueId } = await steeredIssue(press);
  return openReassignForm({ ...press, value: { issueId } });
}

export async function openPriorityForm(press: Press<CardTarget>): Promise<undefined> {
  const { ctx, value } = press;
  const issue = await steeredIssue(press);
  const options = PRIORITIES.map((priority) => option(capitalised(priority), priority));
  const menu = {
    ...select("Choose one", options),
    initial_option: options.find((one) => one.value === issue.priority),
  };
  const blocks = [
    section(issueHeading(ctx, issue)),
    input("priority", "Priority", menu),
    context("A run that is working on it goes on."),
  ];
  await press.openForm(
    priorityForm.form(ctx.company.id, value, { title: "Priority", submit: "Save", blocks }),
  );
}

export async function setPriority(press: Press<CardTarget>): Promise<Reply | undefined> {
  const issue = await steeredIssue(press);
  const priority = PRIORITIES.find((one) => one === press.answers.priority);
  if (!priority) throw new UserError("No priority was chosen, so nothing was changed.");
  const action = { do: "move" as const, move: { priority }, expect: { statuses: NOT_CLOSED } };
  const done = `Its priority is ${priority}.`;
  return steer(press, [{ issue, kind: "move", did: `set its priority to ${priority}`, done, action }]);
}

/** An owner's press leaves the subtasks in other projects alone. */
async function cancellable({ ctx, userId }: Press<CardTarget>, issueId: string): Promise<Subtask[]> {
  const [home] = await belongingOf(ctx, { issueId });
  const isTheirs = async (about: Subject): Promise<boolean> =>
    (await belongingOf(ctx, about))[0] === home || mayChange(ctx, userId, about);
  const subtasks: Subtask[] = [];
  for (const subtask of openSubtasks({ subtasks: await readSubtasks(ctx, issueId) }))
    if (!lacksApproval(await findProposal(ctx, subtask.id)) && (await isTheirs({ issueId: subtask.id })))
      subtasks.push(subtask);
  return subtasks;
}

export async function openCancelForm(press: Press<CardTarget>): Promise<undefined> {
  const { ctx, value } = press;
  const issue = await steeredIssue(press);
  const about = section(
    `${issueHeading(ctx, issue)}\nThis stops any run that is working on it. What that has changed stays changed.`,
  );
  const formWith = (...blocks: Block[]): Parameters<typeof press.openForm>[0] => ({
    ...cancelForm.form(ctx.company.id, value, {
      title: "Cancel the issue",
      submit: "Cancel it",
      blocks: [about, ...blocks],
    }),
    close: { type: "plain_text", text: "Keep it" },
  });
  const replace = await press.openForm({
    ...formWith(context("Looking for open subtasks…")),
    submit: undefined,
  });
  const subtasks = await unlessUnavailable(cancellable(press, issue.id));
  if (!subtasks)
    return void (await replace(
      formWith(context("Paperclip did not say whether it has subtasks. Any stay open.")),
    ));
  const all = option(`Also cancel its ${plural(subtasks.length, "open subtask")}`, "all");
  const lines = listed(
    "Open subtasks",
    subtasks,
    ({ identifier, title }) => inline(`${identifier} ${title}`, 100),
    SUBTASKS_NAMED,
  );
  const offer = input(
    "subtasks",
    "Subtasks",
    { type: "checkboxes", options: [all], initial_options: [all] },
    { optional: true },
  );
  await replace(subtasks.length > 0 ? formWith(section(lines.join("\n")), offer) : formWith());
}

/** The order that cancels an issue, if it still has one of these statuses. */
export function cancellationOf(issue: Wanted["issue"], statuses: string[]): Wanted {
  const action = { do: "move" as const, move: { status: "cancelled" }, expect: { statuses } };
  return { issue, kind: "move", did: CANCELLED, done: "It is cancelled.", action };
}

export async function cancelIssue(press: Press<CardTarget>): Promise<Reply | undefined> {
  const parent = await steeredIssue(press);
  const subtasks = press.selections.subtasks?.length ? await cancellable(press, parent.id) : [];
  // The parent first, as the end of its last subtask would wake its agent.
  return steer(
    press,
    [parent, ...subtasks].map((issue) => cancellationOf(issue, NOT_CLOSED)),
  );
}

export async function openReopenForm(press: Press<CardTarget>): Promise<undefined> {
  const { ctx, value } = press;
  const issue = await steeredIssue(press);
  const blocks = [
    section(issueHeading(ctx, issue)),
    noteField("What is still to do?", false),
    context(
      "The issue goes back to its agent with this note, which starts a run. You hear of the new result.",
    ),
  ];
  return openWordsForm(
    press,
    [issue.id],
    reopenForm.form(ctx.company.id, value, { title: "Reopen", submit: "Reopen", blocks }),
  );
}

/** The order that opens a closed issue again, for the agent that did the work. */
export async function reopeningOf(
  ctx: CompanyContext,
  issueId: string,
  words: string | undefined,
  closedAt?: number,
): Promise<Wanted> {
  const issue = await mustRead(ctx, issueId);
  const agentId = agentOf(issue)?.agentId;
  const action = reopening(closedAt, agentId === issue.holder?.agentId ? undefined : agentId);
  return { issue, kind: "reply", did: "reopened it", done: "It is open again.", words, action };
}

export async function reopenIssue(press: Press<CardTarget>): Promise<Reply | undefined> {
  const issue = await steeredIssue(press);
  const wanted = await reopeningOf(press.ctx, issue.id, press.answers.note, press.value.closedAt);
  await followCard(press, issue);
  return steer(press, [wanted]);
}
