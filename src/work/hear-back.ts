import { type AwaitedRow, addAwaited, changeAwaited, dropAwaited } from "../../db/awaited-words.ts";
import { findMessage } from "../../db/messages.ts";
import { copiesOf, findLatestNotice } from "../../db/notices.ts";
import { findOrder } from "../../db/orders.ts";
import type { Question } from "../../db/schema/work.ts";
import { cardsOf } from "../../db/work.ts";
import { elapsed, later, MINUTE } from "../base/time.ts";
import { type CompanyContext, inTransaction } from "../context.ts";
import { listAgents } from "../paperclip/agents.ts";
import { getVisibleIssue, type Issue, isClosed } from "../paperclip/issues.ts";
import { isLive, listRuns } from "../paperclip/runs.ts";
import { type Content, context, section } from "../slack/blocks.ts";
import { issueLink } from "../slack/issue-link.ts";
import { type Place, postOnce, saidOf } from "../slack/outbox.ts";
import { inline, mention } from "../slack/text.ts";
import { outcomeOf, progressOf } from "../steering/order.ts";
import { type AgentComment, agentComments, quoteComments } from "./agent-words.ts";
import { auditQuestion } from "./ask.ts";
import { isThreadOf } from "./cards.ts";
import { openSubtasks } from "./check.ts";
import { readSubtasks } from "./snapshot.ts";

// Whoever asked, replied or answered gets the agent's next words, in the thread where they did so.

/** What matters often comes at a run's end. Words are held for that, but no longer than this. */
export const WAIT_FOR_RUN = 10 * MINUTE;

/** `since` is from before the words were sent. If `key` is an order's, the wait ends should that come to nothing. */
export function awaitWords(
  ctx: CompanyContext,
  awaited: { key: string; issueId: string; userId: string; place: Place; since?: Date },
): Promise<void> {
  const { since = ctx.now(), issueId } = awaited;
  return addAwaited(ctx, { ...awaited, since, sourceId: issueId, lookAt: ctx.now() });
}

/** The thread of the card or of the notice's DM that a person acted on, or else their DM. */
export async function placeOfPress(
  ctx: CompanyContext,
  { userId, noticeKey, card }: { userId: string; noticeKey?: string; card?: string },
): Promise<Place> {
  if (card && (await findMessage(ctx, card))) return { threadOf: card };
  const notice = noticeKey ? await findLatestNotice(ctx, noticeKey) : undefined;
  const copy = notice && (await copiesOf(ctx, notice.groupKey)).find((one) => one.userId === userId);
  return copy?.shownAt ? { threadOf: copy.messageKey } : { userId };
}

/** Passes on what the runs that began after a reply have said. */
export async function relayWords(ctx: CompanyContext, row: AwaitedRow): Promise<void> {
  const { key, userId, since, toldUntil } = row;
  // Words that a closed issue did not get may yet reopen it.
  const order = (await findOrder(ctx, `${key}:reopen`)) ?? (await findOrder(ctx, key));
  if (order && outcomeOf(order)?.is === "closed_first") return changeAwaited(ctx, key, { lookAt: null });
  const progress = order ? progressOf(order) : "landed";
  if (progress === "pending") return;
  const issue =
    progress === "landed" && (await getVisibleIssue(ctx.paperclip, ctx.company.id, row.sourceId ?? ""));
  if (!issue) return dropAwaited(ctx, key);

  const runs = await listRuns(ctx.paperclip, issue.id);
  const isEarlier = (runId: string | null): boolean =>
    runs.some((run) => run.runId === runId && run.startedAt && run.startedAt < since);
  const words = (await agentComments(ctx, issue.id, toldUntil ?? since)).filter(
    ({ createdByRunId }) => !isEarlier(createdByRunId),
  );
  const [first, last] = [words[0], words.at(-1)];
  const isRunning = runs.some(isLive);
  if (isRunning && !first)
    return changeAwaited(ctx, key, {
      lookAt: toldUntil || isClosed(issue.status) ? later(ctx.now(), MINUTE) : null,
    });
  if (isRunning && first && elapsed(first.createdAt, ctx.now()) < WAIT_FOR_RUN) return;
  if (!last && !toldUntil && !isClosed(issue.status)) return changeAwaited(ctx, key, { lookAt: null });
  if ((!last && toldUntil) || (await getsResult(ctx, row, issue))) return dropAwaited(ctx, key);
  if (!last) {
    const ending = issue.status === "done" ? "was marked done" : "was cancelled";
    const text = `${mention(userId)} ${issueLink(ctx, issue.identifier)} ${ending}, and its agent wrote nothing more.`;
    return inTransaction(ctx, async (tx) => {
      await postOnce(
        tx,
        `no-words:${key}`,
        { text, payload: { issues: issue.id } },
        saidOf(issue.id, row.place),
      );
      await dropAwaited(tx, key);
    });
  }

  const text = `${mention(userId)} ${await authorOf(ctx, last)} wrote on ${issueLink(ctx, issue.identifier)}:`;
  await inTransaction(ctx, async (tx) => {
    // Several replies before one run get its words once.
    const message = { ...quoting(tx, text, words, issue.identifier), payload: { issues: issue.id } };
    await postOnce(tx, `words:${last.id}:${userId}`, message, saidOf(row.issueId, row.place));
    await (isRunning ? changeAwaited(tx, key, { toldUntil: last.createdAt }) : dropAwaited(tx, key));
  });
}

/** Whether the issue's result, which has the same words, mentions them in that same thread. */
async function getsResult(
  ctx: CompanyContext,
  { place, userId }: AwaitedRow,
  { id, status }: Issue,
): Promise<boolean> {
  if (!isClosed(status)) return false;
  let isThere = false;
  for (const card of await cardsOf(ctx, id))
    isThere ||= card.followerIds.includes(userId) && (await isThreadOfCard(ctx, place, card.key));
  return (
    isThere &&
    (status === "cancelled" || openSubtasks({ subtasks: await readSubtasks(ctx, id) }).length === 0)
  );
}

/** Typed words know their thread only by its place in Slack. */
async function isThreadOfCard(ctx: CompanyContext, place: Place, key: string): Promise<boolean> {
  if (place === "channel" || !("threadTs" in place)) return isThreadOf(place, key);
  const card = await findMessage(ctx, key);
  return card?.channelId === place.channelId && (card.threadTs ?? card.ts) === place.threadTs;
}

/**
 * The thread gets the first words that a run leaves on a question's task, and the rest once that is closed.
 * `beforeAnswer` brings a proposal's card up to date, so that the answer speaks of no text that it lacks.
 */
export async function relayAnswer(
  ctx: CompanyContext,
  { key, issueId, userId, since, toldUntil, place }: AwaitedRow,
  question: Question & Required<Pick<Question, "task">>,
  beforeAnswer: () => Promise<unknown>,
): Promise<boolean> {
  const { paperclip, company } = ctx;
  const { id, identifier } = question.task;
  const task = await getVisibleIssue(paperclip, company.id, id);
  if (task && (await listRuns(paperclip, id)).some(isLive)) return false;
  const isOver = !task || isClosed(task.status);
  const onTask = task && (isOver || !toldUntil) ? await agentComments(ctx, id, toldUntil ?? undefined) : [];
  if (!isOver && onTask.length === 0) return changeAwaited(ctx, key, { lookAt: null }).then(() => false);

  await beforeAnswer();
  const proposal =
    question.subject === "proposal" && (await getVisibleIssue(paperclip, company.id, issueId ?? ""));
  const onProposal =
    proposal && !proposal.assigneeAgentId ? await agentComments(ctx, proposal.id, toldUntil ?? since) : [];
  const words = [...onProposal, ...onTask].sort((a, b) => Number(a.createdAt) - Number(b.createdAt));
  const last = words.at(-1);
  const author = last && (await authorOf(ctx, last));
  await inTransaction(ctx, async (tx) => {
    if (last) {
      const text = `${mention(userId)} ${author} answered your question about ${inline(question.about)}:`;
      const answer = quoting(tx, text, words, question.about, `From ${issueLink(tx, identifier)}.`);
      await postOnce(tx, `answer:${key}:${last.id}`, answer, saidOf(issueId, place));
      await auditQuestion(tx, question, "paperclip", "answered", `Its agent answered in ${identifier}.`);
    } else if (!toldUntil) {
      const ending = !task
        ? "was hidden or deleted"
        : task.status === "done"
          ? "was closed"
          : "was cancelled";
      const text = `${mention(userId)}, the agent wrote no answer, and your question (${issueLink(tx, identifier)}) ${ending}.`;
      await postOnce(tx, `unanswered:${key}`, text, place);
      await auditQuestion(tx, question, "paperclip", "unanswered", `${identifier} ${ending} with no answer.`);
    }
    await (isOver
      ? dropAwaited(tx, key)
      : changeAwaited(tx, key, { toldUntil: last?.createdAt, lookAt: null }));
  });
  return true;
}

async function authorOf({ paperclip, company }: CompanyContext, comment: AgentComment): Promise<string> {
  const agentId = comment.authorAgentId ?? comment.derivedAuthorAgentId;
  return inline(
    (await listAgents(paperclip, company.id)).find(({ id }) => id === agentId)?.name ?? "The agent",
    80,
  );
}

function quoting(
  ctx: CompanyContext,
  text: string,
  words: AgentComment[],
  about: string,
  source?: string,
): Content {
  return {
    text,
    blocks: [
      section(text),
      ...quoteComments(ctx, words, `Words on ${about}`),
      ...(source ? [context(source)] : []),
    ],
  };
}
