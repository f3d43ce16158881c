import pLimit from "p-limit";
import { type AwaitedRow, dueAwaited, markSourcesChanged } from "../../db/awaited-words.ts";
import { dueMessages } from "../../db/messages.ts";
import { changeWorkIssue, issuesToRead, markTreesChanged, staleIssueIds } from "../../db/work.ts";
import { MINUTE } from "../base/time.ts";
import { takeChanges } from "../board/poll.ts";
import type { CompanyContext } from "../context.ts";
import { sendQuestion } from "./ask.ts";
import { redraw } from "./cards.ts";
import { relayAnswer, relayWords } from "./hear-back.ts";
import { recoverCards } from "./recover.ts";
import { refreshIssue } from "./refresh.ts";
import { updateWaits } from "./waits.ts";

// One turn of following work. Only what the board shows to have changed is read.

const READS_AT_ONCE = 4;
/** Slack allows 50. The rest is for notices, and for what people press. */
const EDITS_PER_MINUTE = 24;

interface Following {
  signal?: AbortSignal;
  /** Brings a proposal's own card up to date, which also shows its questions. */
  redrawProposal?: (ctx: CompanyContext, issueId: string) => Promise<unknown>;
}

/** An issue that cannot be read holds up no other. Its error is thrown at the end. */
export function followWork(ctx: CompanyContext, turn: Following = {}): Promise<void> {
  return ctx.locks.exclusive(`follow-work:${ctx.company.id}`, async () => {
    const failures: unknown[] = [];
    const forEach = <Item>(items: Item[], work: (item: Item) => Promise<unknown>): Promise<unknown> =>
      pLimit(READS_AT_ONCE).map(items, async (item) => {
        if (!turn.signal?.aborted) await work(item).catch((error) => failures.push(error));
      });

    await takeChanges(ctx, "work", async (changed) => {
      const ids = changed.map(({ id }) => id);
      await markTreesChanged(ctx, [...ids, ...changed.flatMap(({ parentId }) => parentId ?? [])], ctx.now());
      await markSourcesChanged(ctx, ids, ctx.now());
    });
    await forEach(await issuesToRead(ctx, ctx.now()), (issueId) => refreshIssue(ctx, issueId));
    await forEach(await dueAwaited(ctx, ctx.now()), (row) => advance(ctx, row, turn));
    await updateWaits(ctx);
    await drawStale(ctx);
    await recoverCards(ctx, turn.signal);
    if (failures.length > 0) throw failures[0];
  });
}

async function advance(ctx: CompanyContext, row: AwaitedRow, { redrawProposal }: Following): Promise<void> {
  const { key, issueId, question } = row;
  if (!question) return relayWords(ctx, row);
  const { task, subject } = question;
  const updateProposal = async (): Promise<unknown> =>
    issueId && subject === "proposal" && redrawProposal?.(ctx, issueId);
  const hasMoved = task
    ? await relayAnswer(ctx, row, { ...question, task }, updateProposal)
    : await sendQuestion(ctx, key);
  if (!hasMoved || !issueId) return;
  await changeWorkIssue(ctx, issueId, { staleSince: ctx.now() });
  await updateProposal();
}

/** Edits that wait already, such as those of notices, count against this turn's share. */
async function drawStale(ctx: CompanyContext): Promise<void> {
  const share = Math.ceil(EDITS_PER_MINUTE * Math.min(1, ctx.company.requests.every / MINUTE));
  const stale = await staleIssueIds(ctx, share);
  if (stale.length === 0) return;
  const waiting = (await dueMessages(ctx, ctx.now())).filter(({ ts }) => ts).length;
  for (const issueId of stale.slice(0, Math.max(0, EDITS_PER_MINUTE - waiting))) await redraw(ctx, issueId);
}
