import type * as types from "@slack/types";
import { recordAudit } from "../../db/audit.ts";
import { findMessage } from "../../db/messages.ts";
import { lastSentOrder } from "../../db/orders.ts";
import { cardsOf, type WorkIssue } from "../../db/work.ts";
import { andList, plural } from "../base/text.ts";
import { MINUTE } from "../base/time.ts";
import type { CompanyContext } from "../context.ts";
import { actions, type Block, type Content, context, section } from "../slack/blocks.ts";
import { postOnce, revise } from "../slack/outbox.ts";
import { ago, inline, mention } from "../slack/text.ts";
import { closingComments, quoteComments } from "./agent-words.ts";
import { effortOf, standingOf, steeringButtons, subtaskBlocks, type Work } from "./card.ts";
import { viewerOf, workOf } from "./cards.ts";
import { doubtsAbout } from "./check.ts";
import { deliverableBlocks } from "./deliverables.ts";
import type { FullSnapshot } from "./snapshot.ts";

// What came of an issue, in the thread of each of its cards. It is told once, and then kept current.

/** What the order of Cancel… did. */
export const CANCELLED = "cancelled it";

/** Call it in the transaction that saves the snapshot. `before` is the row as it was. */
export async function tellResult(tx: CompanyContext, before: WorkIssue, read: FullSnapshot): Promise<void> {
  const { id, identifier, status, closedAt = 0, effort, deliverables } = read.snapshot;
  const isNew = closedAt > Number(before.toldUntil);
  const work = await workOf(tx, read.snapshot);
  const cancelledBy = status === "cancelled" ? await whoCancelled(tx, id, closedAt) : undefined;
  for (const card of await cardsOf(tx, id)) {
    const buttons = steeringButtons(tx, work, await viewerOf(tx, card));
    const message = resultMessage(tx, work, read, { ...card, cancelledBy }, buttons);
    const key = resultKey(card.key, closedAt);
    // A DM that nobody follows stays quiet.
    if (isNew && !(card.dmOf && card.followerIds.length === 0))
      await postOnce(tx, key, message, { threadOf: card.key });
    await revise(tx, key, message);
  }
  if (!isNew || work.proposal?.verdict === "rejected") return;
  await recordAudit(tx, {
    ...{ issue: identifier, actor: "paperclip", action: `${work.proposal ? "proposal" : "work"}.${status}` },
    detail: `It is ${status}, after ${plural(effort?.runs ?? 0, "run")}, with ${plural(deliverables.length, "work product")}.`,
  });
}

/** An issue that is open again has outgrown its result, whose buttons would be refused. */
export async function retireResult(tx: CompanyContext, { issueId, snapshot }: WorkIssue): Promise<void> {
  if (snapshot.closedAt === undefined) return;
  for (const card of await cardsOf(tx, issueId)) {
    const key = resultKey(card.key, snapshot.closedAt);
    const { text, blocks } = (await findMessage(tx, key))?.content ?? {};
    if (!text || !blocks) continue;
    const kept = (blocks as Block[]).filter(({ type }) => type !== "actions");
    await revise(tx, key, { text, blocks: [...kept, context("It has been reopened since.")] });
  }
}

function resultKey(card: string, closedAt: number): string {
  return `result:${card}:${closedAt}`;
}

/** Known only if they did it through Kiki, just then. */
async function whoCancelled(
  ctx: CompanyContext,
  issueId: string,
  closedAt: number,
): Promise<string | undefined> {
  const order = await lastSentOrder(ctx, issueId, CANCELLED);
  return (order && Math.abs(closedAt - Number(order.at)) < MINUTE && order.by) || undefined;
}

export function resultMessage(
  ctx: CompanyContext,
  work: Work,
  read: FullSnapshot,
  { key, followerIds, cancelledBy }: { key: string; followerIds: string[]; cancelledBy?: string },
  buttons: types.Button[],
): Content {
  const { snapshot } = work;
  const { identifier, title, status, worker } = snapshot;
  const doubts = doubtsAbout(snapshot, work.answerOnly).map(({ words }) => words);
  const ending =
    status === "done"
      ? `was marked done${doubts.length > 0 ? `, but ${andList(doubts)}` : ""}.`
      : work.proposal?.verdict === "rejected"
        ? `will not be done.\n${standingOf(work)}`
        : `was cancelled${cancelledBy ? ` by ${mention(cancelledBy)}` : ""}.`;
  const people = followerIds.map((id) => `${mention(id)} `).join("");
  const text = `${people}*${inline(identifier)} ${inline(title, 120)}* ${ending}`;
  const effort = [worker && inline(worker.name), effortOf(snapshot)].filter(Boolean).join(" · ");
  return {
    text,
    blocks: [
      section(text),
      ...closingWords(ctx, read),
      ...subtaskBlocks(ctx, snapshot),
      ...deliverableBlocks(ctx, "Delivered", snapshot.deliverables, key),
      ...(effort ? [context(effort)] : []),
      ...(buttons.length > 0 ? [actions(...buttons)] : []),
    ],
  };
}

export function closingWords(ctx: CompanyContext, { snapshot, comments }: FullSnapshot): Block[] {
  const { latestWords, identifier, status } = snapshot;
  if (!latestWords) return status === "done" ? [section("No agent left any closing words.")] : [];
  return [
    section(`${inline(latestWords.by)}'s last words, ${ago(new Date(latestWords.at))}:`),
    ...quoteComments(ctx, closingComments(comments), `Result of ${identifier}`),
  ];
}
