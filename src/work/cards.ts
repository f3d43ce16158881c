import type * as types from "@slack/types";
import { type AwaitedRow, addAwaited, questionsOn } from "../../db/awaited-words.ts";
import { findMessage, noteSubject } from "../../db/messages.ts";
import { findProposal } from "../../db/proposals.ts";
import type { Frame, Snapshot } from "../../db/schema/work.ts";
import {
  addWorkIssue,
  cardsOf,
  changeWorkIssue,
  findWorkIssue,
  placedCards,
  putCard,
  type WorkCard,
  type WorkIssue,
} from "../../db/work.ts";
import { fingerprint } from "../base/fingerprint.ts";
import { readBoard } from "../board/mirror.ts";
import { type CompanyContext, inTransaction } from "../context.ts";
import { getVisibleIssue } from "../paperclip/issues.ts";
import { type Block, type Content, section } from "../slack/blocks.ts";
import { isDirectChannel } from "../slack/channels.ts";
import { messageUrl } from "../slack/client.ts";
import { issueHeading } from "../slack/issue-link.ts";
import { answerByDm, type Place, revise, show } from "../slack/outbox.ts";
import { inline } from "../slack/text.ts";
import { buttonRows, cardBody, standingOf, type Viewer, type Work } from "./card.ts";
import { cardPayload, cardStateIn, unpackQuestions } from "./card-state.ts";
import { isAccepted, openSubtasks } from "./check.ts";
import { rightOfReader } from "./rights.ts";

// Where an issue's cards are, who follows each, and keeping them drawn.

/** What is known of an issue before it has been read in full. */
export type Glimpse = Pick<Snapshot, "id" | "identifier" | "title" | "status"> & Partial<Snapshot>;

/** A DM, or any thread. If Slack refuses that thread, the card goes to the person's DM. */
export type CardPlace = "dm" | { channelId: string; threadTs: string };

function snapshotOf(glimpse: Glimpse): Snapshot {
  return { priority: "medium", projectId: null, blockers: [], subtasks: [], deliverables: [], ...glimpse };
}

/** Starts to follow an issue, if Kiki does not yet. The next turn reads it in full. */
function trackIssue(ctx: CompanyContext, issue: Glimpse, known: Partial<WorkIssue> = {}): Promise<void> {
  const snapshot = snapshotOf(issue);
  return addWorkIssue(ctx, { issueId: issue.id, snapshot, treeIds: [issue.id], readAt: ctx.now(), ...known });
}

/**
 * Posts an issue's card for a person, who then follows it, once for each place. With `asked`, they gave or
 * proposed it, and may reply and ask. It only saves. Returns the card's key, for `{ threadOf }`.
 */
export function placeCard(
  ctx: CompanyContext,
  issue: Glimpse,
  { userId, place, asked }: { userId: string; place: CardPlace; asked?: { answerOnly: boolean } },
): Promise<string> {
  const where = place === "dm" ? userId : [place.channelId, place.threadTs];
  const key = `work:${issue.id}:${fingerprint(where, 8)}`;
  const about = { issueId: issue.id };
  const isPrivate = place === "dm" || isDirectChannel(place.channelId);
  return inTransaction(ctx, async (tx) => {
    await trackIssue(tx, issue, asked ? {} : { toldUntil: hasResult(snapshotOf(issue)) ? tx.now() : null });
    const row = (await changeWorkIssue(tx, issue.id, asked && { askedBy: userId, ...asked })) as WorkIssue;
    const known = (await cardsOf(tx, issue.id)).find((card) => card.key === key);
    const followerIds = [...new Set([...(known?.followerIds ?? []), userId])];
    const card = { key, issueId: issue.id, followerIds, dmOf: isPrivate ? userId : null, frame: null };
    await putCard(tx, card);
    const content = await cardMessage(tx, row, card);
    if (place === "dm") await answerByDm(tx, key, content, userId, about);
    await show(tx, key, content, place === "dm" ? { userId, about } : { ...place, orDm: userId, about });
    return key;
  });
}

/** Whether it is closed, with nothing left to wait for. A person may have said that its subtasks can stay open. */
export function hasResult(snapshot: Snapshot, acceptedDoubt?: string | null): boolean {
  const waits = openSubtasks(snapshot).length > 0 && !isAccepted(snapshot, "subtasks_open", acceptedDoubt);
  return snapshot.status === "cancelled" || (snapshot.status === "done" && !waits);
}

/**
 * Makes a flow's message in a channel the issue's card, or brings the flow's part of it up to
 * date. With `isTold`, it was closed long ago. Call it in a transaction.
 */
export async function frameCard(
  tx: CompanyContext,
  issue: Glimpse,
  { key, frame, isTold }: { key: string; frame: Frame; isTold: boolean },
): Promise<void> {
  const message = await findMessage(tx, key);
  const isRecalled = await recallCard(tx, key, message?.content.payload);
  await trackIssue(tx, issue, { toldUntil: isTold ? tx.now() : null });
  const row = (await changeWorkIssue(tx, issue.id)) as WorkIssue;
  const known = (await cardsOf(tx, issue.id)).find((card) => card.key === key);
  const joining = isRecalled ? [] : frame.involvedIds.filter((id) => !known?.frame?.involvedIds.includes(id));
  const followerIds = [...new Set([...(known?.followerIds ?? []), ...joining])];
  const card = { key, issueId: issue.id, followerIds, dmOf: null, frame };
  await putCard(tx, card);
  // After a lost database, Slack shows more than Kiki knows until it has read the issue.
  const isAhead = message && !row.snapshot.effort && (isRecalled || isTold);
  // All else that changes on it is drawn in its turn.
  const isSame = message && fingerprint(known?.frame ?? null) === fingerprint(frame);
  if (!isAhead && !isSame)
    await show(tx, key, await cardMessage(tx, row, card), { about: { issueId: issue.id } });
}

/** Takes up a card that only its metadata knows, and returns whether it did. Call it in a transaction. */
export async function recallCard(tx: CompanyContext, key: string, payload: unknown): Promise<boolean> {
  const state = cardStateIn(payload);
  if (!state || (await cardsOf(tx, state.work_issue)).some((card) => card.key === key)) return false;
  const { work_issue: issueId, identifier, title, status } = state;
  await trackIssue(
    tx,
    { id: issueId, identifier, title, status },
    {
      ...{ askedBy: state.asked_by, answerOnly: state.answer_only, acceptedDoubt: state.accepted_doubt },
      toldUntil: state.told_until ? new Date(state.told_until) : null,
    },
  );
  await noteSubject(tx, key, { issueId });
  const followerIds = state.followers.split(" ").filter(Boolean);
  await putCard(tx, { key, issueId, followerIds, dmOf: state.dm_of ?? null, frame: null });
  for (const question of unpackQuestions(state.asked, { issueId, card: key, about: identifier }))
    await addAwaited(tx, question);
  return true;
}

/** From the database if it can be, as a form must open within 3 s. */
export async function glimpseOf(ctx: CompanyContext, issueId: string): Promise<Glimpse> {
  const issue =
    (await readBoard(ctx)).get(issueId) ??
    (await findWorkIssue(ctx, issueId))?.snapshot ??
    (await getVisibleIssue(ctx.paperclip, ctx.company.id, issueId));
  if (!issue) return { id: issueId, identifier: "That issue", title: "", status: "gone" };
  const { id, identifier, title, status, priority, projectId } = issue;
  return { id, identifier, title, status, priority, projectId };
}

/** Saves a change together with the cards that show it. */
export function redraw(ctx: CompanyContext, issueId: string, change: Partial<WorkIssue> = {}): Promise<void> {
  return inTransaction(ctx, async (tx) => {
    const row = await changeWorkIssue(tx, issueId, { ...change, staleSince: null });
    if (!row) return;
    for (const card of await cardsOf(tx, issueId))
      await revise(tx, card.key, await cardMessage(tx, row, card));
  });
}

export async function workOf(ctx: CompanyContext, snapshot: Snapshot): Promise<Work> {
  const row = await findWorkIssue(ctx, snapshot.id);
  return {
    snapshot,
    askedBy: row?.askedBy ?? null,
    answerOnly: row?.answerOnly ?? false,
    waits: row?.waits ?? null,
    askerIds: askersIn(await questionsOn(ctx, snapshot.id)),
    proposal: await findProposal(ctx, snapshot.id),
  };
}

/** Those who have had no answer yet. */
export function askersIn(questions: AwaitedRow[]): string[] {
  return [...new Set(questions.filter(({ toldUntil }) => !toldUntil).map(({ userId }) => userId))];
}

type Card = Omit<WorkCard, "companyId">;

export async function viewerOf(
  ctx: CompanyContext,
  { key, issueId, dmOf, followerIds }: Card,
): Promise<Viewer> {
  return dmOf
    ? { card: key, right: await rightOfReader(ctx, dmOf, issueId), follows: followerIds.includes(dmOf) }
    : { card: key, right: "steer" };
}

async function cardMessage(ctx: CompanyContext, row: WorkIssue, card: Card): Promise<Content> {
  const { snapshot } = row;
  const { frame, key } = card;
  // A move changes the message, so that delivery looks anew at where it may stand.
  const project = ctx.company.projects.length > 0 && { in_project: snapshot.projectId ?? "" };
  const work = await workOf(ctx, snapshot);
  const questions = (await questionsOn(ctx, snapshot.id)).filter(({ place }) => isThreadOf(place, key));
  return {
    text: frame?.text ?? `${inline(snapshot.identifier)} ${inline(snapshot.title)}`,
    blocks: [
      ...((frame?.blocks as Block[] | undefined) ?? [section(issueHeading(ctx, snapshot))]),
      ...cardBody(ctx, work, { card: key }),
      ...buttonRows(ctx, work, await viewerOf(ctx, card), frame?.buttons as types.Button[] | undefined),
    ],
    payload: { ...frame?.payload, ...cardPayload(row, card, questions), ...project },
  };
}

export function isThreadOf(place: Place, key: string): boolean {
  return place !== "channel" && "threadOf" in place && place.threadOf === key;
}

export interface Followed {
  snapshot: Snapshot;
  /** One line of mrkdwn: where it stands, with "done" checked. */
  standing: string;
  /** False until it is closed and no subtask is open. */
  hasResult: boolean;
  /** Its card in Slack, once that is delivered. */
  url?: string;
}

/** What a person follows, newest first, closed issues too. It asks Paperclip nothing. */
export async function followedBy(ctx: CompanyContext, userId: string): Promise<Followed[]> {
  const cards = new Map((await placedCards(ctx, userId)).map((card) => [card.issue.issueId, card]));
  return [...cards.values()]
    .filter(({ issue }) => issue.snapshot.status !== "gone")
    .reverse()
    .map(({ issue, channelId, ts, threadTs }) => ({
      snapshot: issue.snapshot,
      standing: standingOf(issue),
      hasResult: hasResult(issue.snapshot, issue.acceptedDoubt),
      url:
        channelId && ts
          ? `${messageUrl(ctx.slack, channelId, ts)}${threadTs ? `?thread_ts=${threadTs}&cid=${channelId}` : ""}`
          : undefined,
    }));
}
