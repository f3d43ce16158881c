import { numberedOrdersOn } from "../../../db/reaper/nudges.ts";
import { findWatch, updateWatch, type Watch, watchesAwaitingTrial } from "../../../db/reaper/watches.ts";
import { plural, sentences } from "../../base/text.ts";
import type { BoardIssue } from "../../board/board.ts";
import type { CompanyContext } from "../../context.ts";
import type { Press } from "../../slack/controls.ts";
import type { Target } from "../../steering/controls.ts";
import { issuesOf } from "../../steering/forms.ts";
import { recordRemedy } from "../../steering/timeline.ts";
import { isProvidersRefusal } from "../causes.ts";
import { nextOrderNumber } from "../ladder.ts";
import { readPause } from "../pause.ts";
import { readingIn } from "../reading.ts";
import { betweenSweeps } from "./between-sweeps.ts";
import { retry } from "./retry.ts";

// Retrying many issues. Where a provider refused them all, one is tried first and the rest only if it passes.

export async function retryAll(press: Press<Target>): Promise<string | undefined> {
  const { ctx, userId, value } = press;
  const stalled: { issue: BoardIssue; lastTried: number; isRefused: boolean }[] = [];
  for (const issue of await issuesOf(ctx, value)) {
    const watch = await findWatch(ctx, issue.id);
    const lastTried = Number((await numberedOrdersOn(ctx, issue.id)).at(-1)?.at ?? 0);
    if (watch?.cause) stalled.push({ issue, lastTried, isRefused: isProvidersRefusal(watch.cause) });
  }
  // Should one agent have a login of its own that is still expired, the next press tries another.
  const [first, ...rest] = stalled.sort(
    (a, b) => Number(b.isRefused) - Number(a.isRefused) || a.lastTried - b.lastTried,
  );
  if (!first) return "Nothing in that message is left to retry.";
  const { obstacle, reply } = await retry(press, first.issue);
  if (rest.length === 0) return obstacle ?? reply;
  await betweenSweeps(ctx, async () => {
    await updateWatch(ctx, first.issue.id, { dueAt: ctx.now() });
    for (const { issue } of rest) {
      await recordRemedy(ctx, userId, issue, "asked for a retry");
      await (first.isRefused
        ? updateWatch(ctx, issue.id, { retryAfter: first.issue.id })
        : askRetry(ctx, issue.id));
    }
  });
  const others =
    rest.length === 1
      ? "Kiki retries the other issue."
      : `Kiki retries the other ${plural(rest.length, "issue")}, a few each minute.`;
  return sentences(
    obstacle ?? reply,
    first.isRefused ? `If that works, ${others}` : others,
    await pauseCaveat(ctx),
  );
}

/** For a reply that promises something of the next sweeps. */
export async function pauseCaveat(ctx: CompanyContext): Promise<string | undefined> {
  return (await readPause(ctx)) && "Kiki is paused, so that waits for `/kiki resume`.";
}

/** The sweep sends it, under its brakes, and reads the issue first. */
async function askRetry(ctx: CompanyContext, issueId: string): Promise<void> {
  const retryAs = nextOrderNumber(await numberedOrdersOn(ctx, issueId));
  await updateWatch(ctx, issueId, { retryAs, retryAfter: null, dueAt: ctx.now(), rank: 0 });
}

/** Lets the rest follow a trial that has passed, and begins one where that is due. */
export async function advanceTrials(ctx: CompanyContext): Promise<void> {
  const watches = await watchesAwaitingTrial(ctx);
  for (const triedId of new Set(watches.flatMap(({ retryAfter }) => retryAfter ?? []))) {
    const tried = await findWatch(ctx, triedId);
    const trial = tried?.retryAs ? "open" : (readingIn(tried)?.trial ?? "passed");
    // Until it has been read again, the failure may be the one from before the trial.
    const isUnread = tried?.dueAt && tried.dueAt <= ctx.now();
    if (trial === "open" || (trial === "failed" && isUnread)) continue;
    for (const { issueId } of watches.filter(({ retryAfter }) => retryAfter === triedId))
      await (trial === "passed" ? askRetry(ctx, issueId) : updateWatch(ctx, issueId, { retryAfter: null }));
  }

  const openOf = (watch: Watch) => readingIn(watch)?.open;
  for (const root of new Set(watches.map((watch) => openOf(watch)?.stall.root))) {
    const sharing = watches.filter((watch) => openOf(watch)?.stall.root === root);
    const tryAt = (watch: Watch): number => Number(openOf(watch)?.tryAt ?? Infinity);
    const triable = sharing.filter((watch) => openOf(watch)?.tryAt);
    // The one that has rested longest, so that an issue with trouble of its own cannot hold the others back.
    const [first] = triable.toSorted((a, b) => tryAt(a) - tryAt(b));
    const isUnderWay = sharing.some(({ retryAs, retryAfter }) => retryAs || retryAfter);
    if (!first || isUnderWay || triable.some((watch) => tryAt(watch) > Number(ctx.now()))) continue;
    for (const { issueId } of sharing.filter((watch) => watch !== first))
      await updateWatch(ctx, issueId, { retryAfter: first.issueId });
    await askRetry(ctx, first.issueId);
  }
}
