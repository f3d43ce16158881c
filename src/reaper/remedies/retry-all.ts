import { findLatestNotice } from "../../../db/notices.ts";
import { attemptsOn } from "../../../db/reaper/attempts.ts";
import {
  findWatch,
  stalledAmong,
  updateWatch,
  type Watch,
  watchesAwaitingTrial,
} from "../../../db/reaper/watches.ts";
import { plural, sentences } from "../../base/text.ts";
import type { BoardIssue } from "../../board/board.ts";
import { readBoard } from "../../board/mirror.ts";
import type { CompanyContext } from "../../context.ts";
import type { Press } from "../../slack/controls.ts";
import { issueLink } from "../../slack/issue-link.ts";
import { isProvidersRefusal } from "../causes.ts";
import type { StallTarget } from "../controls.ts";
import { nextAttemptNumber } from "../ladder.ts";
import { readPause } from "../pause.ts";
import { readingIn } from "../reading.ts";
import { recordRemedy } from "../timeline.ts";
import { placeOrder, withRemedy } from "./restart.ts";

// Retrying many issues. Where a provider refused them all, one is tried first and the rest only if it passes.

/** The open issues that a button is for. */
export async function issuesOf(ctx: CompanyContext, target: StallTarget): Promise<BoardIssue[]> {
  const board = await readBoard(ctx);
  if ("issueId" in target) return [board.get(target.issueId) ?? []].flat();
  // A DM that has not refreshed may name a notice that has since gone on under another key, or in another DM.
  const notice = await findLatestNotice(ctx, target.incident);
  const stalled = notice?.endedAt && (await stalledAmong(ctx, notice.issueIds));
  const ids = notice?.issueIds.filter((id) => !stalled || stalled.has(id)) ?? [];
  return ids.flatMap((id) => board.get(id) ?? []);
}

export async function issuesOfAgent(
  ctx: CompanyContext,
  agentId: string,
): Promise<{ all: BoardIssue[]; stalled: BoardIssue[] }> {
  const all = (await readBoard(ctx)).issues().filter(({ assigneeAgentId }) => assigneeAgentId === agentId);
  const causes = await stalledAmong(
    ctx,
    all.map(({ id }) => id),
  );
  return { all, stalled: all.filter(({ id }) => causes.has(id)) };
}

export function retryAll({ id, ctx, userId, value }: Press<StallTarget>): Promise<string> {
  return withRemedy(ctx, async () => {
    const stalled = [];
    for (const issue of await issuesOf(ctx, value)) {
      const watch = await findWatch(ctx, issue.id);
      const lastTried = Number((await attemptsOn(ctx, issue.id)).at(-1)?.at ?? 0);
      if (watch?.cause) stalled.push({ issue, lastTried, isRefused: isProvidersRefusal(watch.cause) });
    }
    // Should one agent have a login of its own that is still expired, the next press tries another.
    const [first, ...rest] = stalled.sort(
      (a, b) => Number(b.isRefused) - Number(a.isRefused) || a.lastTried - b.lastTried,
    );
    if (!first) return "Nothing in that message is left to retry.";
    const tried = await placeOrder(ctx, { key: id, issueId: first.issue.id, kind: "retry", by: userId });
    for (const { issue } of rest) {
      await recordRemedy(ctx, userId, issue, "asked for a retry");
      await (first.isRefused
        ? updateWatch(ctx, issue.id, { retryAfter: first.issue.id })
        : askRetry(ctx, issue.id));
    }
    const others =
      rest.length === 1
        ? "Kiki retries the other issue."
        : `Kiki retries the other ${plural(rest.length, "issue")}, a few each minute.`;
    return sentences(
      `${issueLink(ctx, first.issue.identifier)}: ${tried.words}`,
      rest.length > 0 && (first.isRefused ? `If that works, ${others}` : others),
      rest.length > 0 && (await pauseCaveat(ctx)),
    );
  });
}

/** For a reply that promises something of the next sweeps. */
export async function pauseCaveat(ctx: CompanyContext): Promise<string | undefined> {
  return (await readPause(ctx)) && "Kiki is paused, so that waits for `/kiki resume`.";
}

/** The sweep sends it, under its brakes, and reads the issue first. */
export async function askRetry(ctx: CompanyContext, issueId: string): Promise<void> {
  const retryAs = nextAttemptNumber(await attemptsOn(ctx, issueId));
  await updateWatch(ctx, issueId, { retryAs, retryAfter: null, dueAt: ctx.now(), rank: 0 });
}

/** Lets the rest follow a trial that has passed, and begins one where that is due. */
export async function advanceTrials(ctx: CompanyContext): Promise<void> {
  const watches = await watchesAwaitingTrial(ctx);
  for (const triedId of new Set(watches.flatMap(({ retryAfter }) => retryAfter ?? []))) {
    const tried = await findWatch(ctx, triedId);
    const trial = tried?.retryAs ? "open" : (readingIn(tried)?.trial ?? "passed");
    if (trial === "open") continue;
    for (const { issueId } of watches.filter(({ retryAfter }) => retryAfter === triedId))
      await (trial === "passed" ? askRetry(ctx, issueId) : updateWatch(ctx, issueId, { retryAfter: null }));
  }

  const openOf = (watch: Watch) => readingIn(watch)?.open;
  for (const root of new Set(watches.map((watch) => openOf(watch)?.stall.root))) {
    const sharing = watches.filter((watch) => openOf(watch)?.stall.root === root);
    const isDue = (watch: Watch): boolean =>
      !watch.retryAs && !watch.retryAfter && Number(openOf(watch)?.tryAt) <= Number(ctx.now());
    // The one that has rested longest, so that an issue with trouble of its own cannot hold the others back.
    const [first, ...rest] = sharing.toSorted((a, b) => Number(openOf(a)?.tryAt) - Number(openOf(b)?.tryAt));
    if (!first || !sharing.every(isDue)) continue;
    for (const { issueId } of rest) await updateWatch(ctx, issueId, { retryAfter: first.issueId });
    await askRetry(ctx, first.issueId);
  }
}
