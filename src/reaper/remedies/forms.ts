import type * as types from "@slack/types";
import type { NewOrder } from "../../../db/reaper/attempts.ts";
import { refusedAgents } from "../../../db/reaper/watches.ts";
import { UserError } from "../../base/errors.ts";
import { plural } from "../../base/text.ts";
import type { BoardIssue } from "../../board/board.ts";
import { readBoard } from "../../board/mirror.ts";
import type { CompanyContext } from "../../context.ts";
import { giveNoticeBack, noticeBlocks, standingNotices, takeNotice } from "../../notices/notices.ts";
import { listAgents, unavailability } from "../../paperclip/agents.ts";
import { type Block, input, option, section, sections, textArea } from "../../slack/blocks.ts";
import { type FieldErrors, type Press, type Reply, select } from "../../slack/controls.ts";
import {
  type Assignment,
  type IssueValue,
  reassignForm,
  replyForm,
  retryForm,
  type StallTarget,
} from "../controls.ts";
import { readCompanyFacts } from "../facts.ts";
import { issueHeading } from "../messages.ts";
import { requireIssue } from "../reconcile.ts";
import { placeOrder, withRemedy } from "./restart.ts";
import { issuesOf } from "./retry-all.ts";
import { endSnooze } from "./snooze.ts";

// Reply…, Retry, Assign… and Reassign…: each makes an order for one issue, or for those of a notice.

const ALL = "all";
/** Each can take a few seconds, and starts a run. */
const MOST_AT_ONCE = 20;
const GONE = "That is no longer open, so there is nothing to do.";

function noteField(label: string, optional: boolean): Block {
  return input("note", label, textArea(2500), { optional });
}

/** Names the issue, or asks which of several is meant. */
function issueField(ctx: CompanyContext, issues: BoardIssue[]): Block {
  const [only, another] = issues;
  if (only && !another) return section(issueHeading(ctx, only));
  const all =
    issues.length <= MOST_AT_ONCE ? option(`All ${plural(issues.length, "issue")}`, ALL) : undefined;
  const each = issues.slice(0, 99).map(({ id, identifier, title }) => option(`${identifier} ${title}`, id));
  const menu = select("Choose an issue", all ? [all, ...each] : each);
  return input("issue", "For which issue?", { ...menu, initial_option: all });
}

/** A form for several issues names a notice, which may have ended since. */
async function chosenIssueIds({ ctx, value, answers }: Press<StallTarget>): Promise<string[]> {
  if ("issueId" in value) return [value.issueId];
  if (answers.issue && answers.issue !== ALL) return [answers.issue];
  const issues = await issuesOf(ctx, value);
  if (issues.length === 0) throw new UserError("That message has moved on, so nothing was changed.");
  return issues.slice(0, MOST_AT_ONCE).map(({ id }) => id);
}

function orderForEach(
  press: Press<StallTarget>,
  wish: Pick<NewOrder, "kind" | "toAgentId" | "fromAgentId">,
): Promise<Reply> {
  const { id, ctx, userId, answers, noticeKey } = press;
  return withRemedy(ctx, async () => {
    const blocks: Block[] = [];
    const lines: string[] = [];
    const issueIds = await chosenIssueIds(press);
    // First, since the order can end the notice, which then says who was on it.
    const [notice] = noticeKey ? await standingNotices(ctx, { key: noticeKey }) : [];
    const hasTaken = notice && !notice.takenBy && (await takeNotice(ctx, noticeKey, userId));
    let failures = 0;
    for (const issueId of issueIds) {
      const issue = (await readBoard(ctx)).get(issueId);
      const order = { ...wish, key: `${id}:${issueId}`, issueId, by: userId, note: answers.note };
      const { words, runBegan, obstacle } = await placeOrder(ctx, order);
      if (obstacle) failures++;
      const text = issue ? `${issueHeading(ctx, issue)}\n${words}` : words;
      lines.push(text);
      blocks.push(
        ...sections(text.split("\n")),
        ...(runBegan ? [] : await pendingQuestion(ctx, userId, issueId)),
      );
    }
    if (hasTaken && failures === issueIds.length) await giveNoticeBack(ctx, noticeKey, userId);
    return { text: lines[0] ?? GONE, blocks };
  });
}

/** The notice of the question that a comment would expire, with its buttons. */
async function pendingQuestion(ctx: CompanyContext, userId: string, issueId: string): Promise<Block[]> {
  const [notice] = await standingNotices(ctx, { prefix: "request:interaction:", issueId });
  return notice ? noticeBlocks(ctx, notice, userId) : [];
}

export async function openReplyForm({
  ctx,
  userId,
  value,
  openForm,
}: Press<StallTarget>): Promise<Reply | undefined> {
  const issues = await issuesOf(ctx, value);
  if (issues.length === 0) return GONE;
  const question = "issueId" in value ? await pendingQuestion(ctx, userId, value.issueId) : [];
  const text = "The agent has asked a question, and a reply would cancel it. Answer that instead:";
  if (question.length > 0) return { text, blocks: [section(text), ...question] };
  const blocks = [
    issueField(ctx, issues),
    noteField("What should the agent know? It gets this under your name.", false),
  ];
  await openForm(replyForm.form(ctx.company.id, value, { title: "Reply", submit: "Send", blocks }));
  return undefined;
}

export function checkReply({ answers }: Press<StallTarget>): FieldErrors | undefined {
  return answers.note?.trim() ? undefined : { note: "Write what the agent should know." };
}

export function sendReply(press: Press<StallTarget>): Promise<Reply> {
  return orderForEach(press, { kind: "reply" });
}

export async function openRetryForm({ ctx, value, openForm }: Press<IssueValue>): Promise<Reply | undefined> {
  const issues = await issuesOf(ctx, value);
  if (issues.length === 0) return GONE;
  const blocks = [issueField(ctx, issues), noteField("A note for the agent", true)];
  await openForm(retryForm.form(ctx.company.id, value, { title: "Retry", submit: "Retry", blocks }));
  return undefined;
}

/** Nudges now, and starts the count afresh. */
export async function retryIssue(press: Press<IssueValue>): Promise<Reply> {
  for (const issue of await issuesOf(press.ctx, press.value)) await endSnooze(press.ctx, press.userId, issue);
  return orderForEach(press, { kind: "retry" });
}

export async function retryByName(ctx: CompanyContext, userId: string, identifier: string): Promise<Reply> {
  const company = await readCompanyFacts(ctx.paperclip, ctx.company.id);
  const { issue } = (await requireIssue(ctx, company, identifier)).facts;
  await endSnooze(ctx, userId, issue);
  const order = { key: `retry:${issue.id}:${Number(ctx.now())}`, issueId: issue.id, by: userId };
  const { words } = await withRemedy(ctx, () => placeOrder(ctx, { ...order, kind: "retry" }));
  return `${issueHeading(ctx, issue)}\n${words}`;
}

export async function openReassignForm({
  ctx,
  value,
  openForm,
}: Press<StallTarget>): Promise<Reply | undefined> {
  const issues = await issuesOf(ctx, value);
  const [first] = issues;
  if (!first) return GONE;
  const from = first.assigneeAgentId ?? "";
  const verb = from || first.assigneeUserId ? "Reassign" : "Assign";
  const assignment: Assignment = "issueId" in value ? { ...value, from } : value;
  const about = [
    issueField(ctx, issues),
    ...(from ? [section("A new assignee stops any run that is working on it.")] : []),
  ];
  await openAgentForm({ ctx, openForm }, about, from, (blocks) =>
    reassignForm.form(ctx.company.id, assignment, { title: verb, submit: verb, blocks }),
  );
  return undefined;
}

/** Offers the agents that can run, but for `exceptId`. */
export async function openAgentForm(
  { ctx, openForm }: Pick<Press<unknown>, "ctx" | "openForm">,
  about: Block[],
  exceptId: string,
  form: (blocks: Block[]) => types.ModalView,
): Promise<void> {
  // Slack gives a form 3 s to open, which a slow Paperclip would use up.
  const replace = await openForm(form([section("Looking up the agents that can run…")]));
  const refused = await refusedAgents(ctx);
  const isFailing = ({ id, status }: { id: string; status: string }): boolean =>
    status === "error" || refused.includes(id);
  const options = (await listAgents(ctx.paperclip, ctx.company.id))
    .filter((agent) => agent.id !== exceptId && !unavailability(agent))
    .sort((a, b) => Number(isFailing(a)) - Number(isFailing(b)) || a.name.localeCompare(b.name))
    .map((agent) => option(isFailing(agent) ? `${agent.name} (last run failed)` : agent.name, agent.id));
  const fields = [
    input("agent", "Agent", select("Choose an agent", options)),
    noteField("A note for the agent", true),
  ];
  await replace(form(options.length > 0 ? [...about, ...fields] : [section("No other agent can run now.")]));
}

export function chosenAgentId({ answers }: Press<unknown>): string {
  if (!answers.agent) throw new UserError("No agent was chosen, so nothing was changed.");
  return answers.agent;
}

export function reassignIssues(press: Press<Assignment>): Promise<Reply> {
  const fromAgentId = "from" in press.value ? press.value.from : undefined;
  return orderForEach(press, { kind: "reassign", toAgentId: chosenAgentId(press), fromAgentId });
}
