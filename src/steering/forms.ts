import type * as types from "@slack/types";
import { findLatestNotice } from "../../db/notices.ts";
import { stalledAmong } from "../../db/reaper/watches.ts";
import type { Change } from "../../db/schema/orders.ts";
import { UserError } from "../base/errors.ts";
import { oneLine, plural } from "../base/text.ts";
import type { BoardIssue } from "../board/board.ts";
import { readBoard } from "../board/mirror.ts";
import type { CompanyContext } from "../context.ts";
import { noticeBlocks, standingNotices, takeNotice } from "../notices/notices.ts";
import { readAccounts } from "../paperclip/accounts.ts";
import { listAgents } from "../paperclip/agents.ts";
import { asLiteral } from "../paperclip/comments.ts";
import { unlessUnavailable } from "../paperclip/error.ts";
import { findIssueDetail } from "../paperclip/issue-detail.ts";
import { listUsers, readKeyOwner } from "../paperclip/users.ts";
import { type Block, context, input, option, section, textArea } from "../slack/blocks.ts";
import { type FieldErrors, type Press, type Reply, select } from "../slack/controls.ts";
import { issueHeading } from "../slack/issue-link.ts";
import { inline } from "../slack/text.ts";
import { agentOptions, agentsFor, rankAgents } from "./agents.ts";
import { giveOrders, type NewOrder } from "./carry-out.ts";
import { type Assignment, reassignForm, replyForm, type Target } from "./controls.ts";
import { MESSAGE_FOR_YOU } from "./order.ts";
import { replyAbout } from "./receipts.ts";
import { nameOf } from "./send.ts";

// Reply…, Assign… and Reassign…, for one issue or for those of a notice, and what other flows' forms share with them.

const ALL = "all";
/** Each starts a run. */
const MOST_AT_ONCE = 20;
export const NO_LONGER_OPEN = "That is no longer open, so there is nothing to do.";

export type Pressed = Pick<Press<unknown>, "id" | "ctx" | "userId" | "noticeKey">;
export type Subject = Pick<BoardIssue, "id" | "identifier" | "title">;

/** What a person wants of one issue. `done` is what they are told once it holds. */
export type Wanted = Pick<NewOrder, "kind" | "action" | "words" | "did"> & {
  issue: Subject | { id: string };
  done?: string;
  notDone?: string;
};

/** Of a press's first order for that issue. */
export function orderKeyOfPress(pressId: string, issueId: string): string {
  return `${pressId}:${issueId}`;
}

/** Gives a press's orders, in its name, and takes its notice for as long as they may work. */
export async function orderByPress(
  { id, ctx, userId, noticeKey }: Pressed,
  wanted: Wanted[],
): Promise<string | undefined> {
  const [notice] = noticeKey ? await standingNotices(ctx, { key: noticeKey }) : [];
  // First, since an order can end the notice, which then says who was on it.
  if (!notice?.takenBy) await takeNotice(ctx, noticeKey, userId);
  const orders = wanted.map(({ issue, done, notDone, ...order }, index): NewOrder => {
    const heading = "title" in issue ? issueHeading(ctx, issue) : "";
    const isFirst = wanted.findIndex((other) => other.issue.id === issue.id) === index;
    return {
      ...{
        ...order,
        key: `${orderKeyOfPress(id, issue.id)}${isFirst ? "" : `:${index}`}`,
        issueId: issue.id,
        by: userId,
        pressId: id,
      },
      receipt: { heading, done, notDone, noticeKey, hasWords: Boolean(order.words?.trim()) },
    };
  });
  return replyAbout(await giveOrders(ctx, orders));
}

/** The open issues that a button is for. */
export async function issuesOf(ctx: CompanyContext, target: Target): Promise<BoardIssue[]> {
  const board = await readBoard(ctx);
  if ("issueId" in target) return [board.get(target.issueId) ?? []].flat();
  // A DM that has not refreshed may name a notice that has since gone on under another key, or in another DM.
  const notice = await findLatestNotice(ctx, target.incident);
  const stalled = notice?.endedAt && (await stalledAmong(ctx, notice.issueIds));
  return (notice?.issueIds ?? [])
    .filter((id) => !stalled || stalled.has(id))
    .flatMap((id) => board.get(id) ?? []);
}

export function noteField(label: string, optional: boolean): Block {
  return input("note", label, textArea(2500), { optional });
}

/** Names the issue, or asks which of several is meant. */
export function issueField(ctx: CompanyContext, issues: BoardIssue[]): Block {
  const [only, another] = issues;
  if (only && !another) return section(issueHeading(ctx, only));
  const all =
    issues.length <= MOST_AT_ONCE ? option(`All ${plural(issues.length, "issue")}`, ALL) : undefined;
  const each = issues.slice(0, 99).map(({ id, identifier, title }) => option(`${identifier} ${title}`, id));
  const menu = select("Choose an issue", all ? [all, ...each] : each);
  return input("issue", "For which issue?", { ...menu, initial_option: all });
}

/** A form for several issues names a notice, which may have ended since. */
export async function chosenIssues({ ctx, value, answers }: Press<Target>): Promise<Wanted["issue"][]> {
  const id = "issueId" in value ? value.issueId : answers.issue !== ALL && answers.issue;
  if (id)
    return [
      (await readBoard(ctx)).get(id) ??
        (await unlessUnavailable(findIssueDetail(ctx.paperclip, id))) ?? { id },
    ];
  const issues = await issuesOf(ctx, value);
  if (issues.length === 0) throw new UserError("That message has moved on, so nothing was changed.");
  return issues.slice(0, MOST_AT_ONCE);
}

/** For a form whose words start a run. Paperclip has no way to pass words on and keep another user's accounts. */
async function accountsWarning({ paperclip, company }: CompanyContext, issueIds: string[]): Promise<Block[]> {
  for (const id of issueIds.slice(0, MOST_AT_ONCE)) {
    const issue = await findIssueDetail(paperclip, id);
    if (
      !issue?.assigneeAgentId ||
      (await readAccounts(paperclip, issue, issue.assigneeAgentId)) !== "personal"
    )
      continue;
    const [owner, users] = await Promise.all([readKeyOwner(paperclip), listUsers(paperclip, company.id)]);
    const usual = inline(
      users.find((user) => user.id === issue.responsibleUserId)?.name ?? "its responsible user",
    );
    const keys = inline(owner.name ?? "the owner of Kiki's key");
    return [
      context(
        `:key: With words from you, the next run on ${inline(issue.identifier)} uses the AI and GitHub accounts of ${keys}, not those of ${usual}.`,
      ),
    ];
  }
  return [];
}

/** Opens a form at once, as Slack gives it 3 s, and then adds that warning if it is due. */
export async function openWordsForm(
  { ctx, openForm }: Pick<Press<unknown>, "ctx" | "openForm">,
  issueIds: string[],
  form: types.ModalView,
): Promise<undefined> {
  const replace = await openForm(form);
  const warning = (await unlessUnavailable(accountsWarning(ctx, issueIds))) ?? [];
  if (warning.length > 0) await replace({ ...form, blocks: [...form.blocks, ...warning] });
}

export async function openReplyForm(press: Press<Target>): Promise<Reply | undefined> {
  const { ctx, userId, value } = press;
  const issues = await issuesOf(ctx, value);
  if (issues.length === 0) return NO_LONGER_OPEN;
  const [question] =
    "issueId" in value
      ? await standingNotices(ctx, { prefix: "request:interaction:", issueId: value.issueId })
      : [];
  const text = "The agent has asked a question, and waits for its answer:";
  if (question) return { text, blocks: [section(text), ...(await noticeBlocks(ctx, question, userId))] };
  const blocks = [
    issueField(ctx, issues),
    noteField("What should the agent know? It gets this under your name.", false),
  ];
  const form = replyForm.form(ctx.company.id, value, { title: "Reply", submit: "Send", blocks });
  return openWordsForm(
    press,
    issues.map(({ id }) => id),
    form,
  );
}

export function checkReply({ answers }: Press<unknown>): FieldErrors | undefined {
  return answers.note?.trim() ? undefined : { note: "Write what the agent should know." };
}

export function replyOf(issue: Wanted["issue"], words: string | undefined): Wanted {
  return {
    issue,
    kind: "reply",
    did: "replied",
    words,
    action: { do: "wake", say: MESSAGE_FOR_YOU },
  };
}

export async function openReassignForm(press: Press<Target>): Promise<Reply | undefined> {
  const { ctx, value } = press;
  const issues = await issuesOf(ctx, value);
  const [first] = issues;
  if (!first) return NO_LONGER_OPEN;
  const from = first.assigneeAgentId ?? "";
  const verb = from || first.assigneeUserId ? "Reassign" : "Assign";
  const assignment: Assignment = "issueId" in value ? { ...value, from } : value;
  const about = [
    issueField(ctx, issues),
    ...(from ? [section("A new assignee stops any run that is working on it.")] : []),
  ];
  await openAgentForm(press, { issues, exceptId: from }, (agentField) => {
    const blocks = [...about, agentField, noteField("A note for the agent", true)];
    return reassignForm.form(ctx.company.id, assignment, { title: verb, submit: verb, blocks });
  });
  return undefined;
}

/** Offers the agents that can run, but for `exceptId`. */
export async function openAgentForm(
  { ctx, openForm }: Pick<Press<unknown>, "ctx" | "openForm">,
  { issues, exceptId }: { issues: { id: string; projectId?: string | null }[]; exceptId?: string },
  formWith: (agentField: Block) => types.ModalView,
): Promise<void> {
  const saying = (text: string): types.ModalView => ({ ...formWith(section(text)), blocks: [section(text)] });
  // Slack gives a form 3 s to open, which a slow Paperclip would use up.
  const replace = await openForm(saying("Looking up the agents that can run…"));
  const ranked = await unlessUnavailable(rankAgents(ctx));
  if (!ranked)
    return replace(
      saying("Paperclip did not answer, so there is nobody to choose from. Try again in a moment."),
    );
  const options = agentOptions(agentsFor(ranked, issues[0]?.projectId).filter(({ id }) => id !== exceptId));
  if (options.length === 0)
    return replace(
      saying(`No ${exceptId ? "other " : ""}agent can run now. Resume or hire one in Paperclip.`),
    );
  const form = formWith(input("agent", "Agent", select("Choose an agent", options)));
  const hasWords = form.blocks.some(({ block_id }) => block_id === "note");
  const warning =
    hasWords &&
    (await unlessUnavailable(
      accountsWarning(
        ctx,
        issues.map(({ id }) => id),
      ),
    ));
  await replace({ ...form, blocks: [...form.blocks, ...(warning || [])] });
}

/** The order that gives an issue to the agent that was chosen in such a form, with its note. */
export async function assignmentOf(
  { ctx, userId, answers }: Press<unknown>,
  issue: Wanted["issue"],
  { move, expect }: Pick<Change, "move" | "expect">,
): Promise<Wanted> {
  const { agent: assigneeAgentId, note: words } = answers;
  if (!assigneeAgentId) throw new UserError("No agent was chosen, so nothing was changed.");
  const agents = await unlessUnavailable(listAgents(ctx.paperclip, ctx.company.id));
  const nameOfAgent = (id: string | null | undefined): string | undefined =>
    agents?.find((agent) => agent.id === id)?.name;
  const name = oneLine(nameOfAgent(assigneeAgentId) ?? "another agent", 80);
  const former = nameOfAgent((await readBoard(ctx)).get(issue.id)?.assigneeAgentId);
  const say = `${await nameOf(ctx, userId)} has assigned this issue to you${former ? `. It was with ${asLiteral(former)}` : ""}.`;
  return {
    ...{ issue, kind: "reassign", words, did: `gave it to ${name}`, done: `It is now with ${name}.` },
    action: { do: "wake", move: { ...move, assigneeAgentId }, expect, say },
  };
}

export async function reassignIssues(press: Press<Assignment>): Promise<Reply | undefined> {
  const expect = "from" in press.value ? { assigneeAgentId: press.value.from || null } : undefined;
  const wanted: Wanted[] = [];
  for (const issue of await chosenIssues(press)) wanted.push(await assignmentOf(press, issue, { expect }));
  return orderByPress(press, wanted);
}
