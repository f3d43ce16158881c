import { z } from "zod";
import { recordAudit } from "../../db/audit.ts";
import { readState, writeState } from "../../db/company-state.ts";
import { nudgesIn } from "../../db/reaper/nudges.ts";
import { notableWatches, type Watch } from "../../db/reaper/watches.ts";
import { plural, sentences } from "../base/text.ts";
import { formatSpan, HOUR, later } from "../base/time.ts";
import type { Board } from "../board/board.ts";
import { type CompanyContext, inTransaction } from "../context.ts";
import { highestPriority } from "../notices/held-up.ts";
import { type Notice, takeNotice } from "../notices/notices.ts";
import { section } from "../slack/blocks.ts";
import type { Press } from "../slack/controls.ts";
import { releaseButton } from "./controls.ts";
import { readPause } from "./pause.ts";

// The hourly limit on nudges, the notice of the stalls that wait for it, and a lead's way past it.

export const BACKLOG = "stall:backlog";

const STATE = "reaper-released-nudges";
/** Each raises the limit for an hour. */
const releasesSchema = z.array(z.object({ pressId: z.string(), count: z.number(), at: z.coerce.date() }));

async function currentReleases(ctx: CompanyContext): Promise<z.output<typeof releasesSchema>> {
  const since = later(ctx.now(), -HOUR);
  return ((await readState(ctx, STATE, releasesSchema)) ?? []).filter(({ at }) => at > since);
}

/** How many more nudges this hour allows. */
export async function nudgesLeft(ctx: CompanyContext): Promise<number> {
  return Math.max(0, await nudgeBalance(ctx));
}

/** Below zero where people's retries have gone past the limit. */
async function nudgeBalance(ctx: CompanyContext): Promise<number> {
  const to = ctx.now();
  const sent = (await nudgesIn(ctx, { from: later(to, -HOUR), to })).filter(
    ({ kind }) => kind !== "handover",
  );
  const released = (await currentReleases(ctx)).reduce((sum, { count }) => sum + count, 0);
  return ctx.company.reaper.maxNudgesPerHour + released - sent.length;
}

async function dueNudges(ctx: CompanyContext): Promise<Watch[]> {
  return (await notableWatches(ctx)).filter(({ nudgeDue }) => nudgeDue);
}

/** It begins when the limit holds a nudge back, and then `stands` until none waits. */
export async function backlogNotice(ctx: CompanyContext, board: Board, stands: boolean): Promise<Notice[]> {
  const due = await dueNudges(ctx);
  if (due.length === 0) return [];
  const heldBack = due.length - (await nudgesLeft(ctx));
  if (heldBack <= 0 && !stands) return [];

  const { id, reaper } = ctx.company;
  const { maxNudgesPerHour: limit, every } = reaper;
  const issues = due.flatMap(({ issueId }) =>
    [board.get(issueId) ?? [], board.waitingBehind(issueId)].flat(),
  );
  const waits = plural(due.length, "stalled issue waits", "stalled issues wait");
  const notice = {
    ...({ key: BACKLOG, kind: "stall", audience: "leads" } as const),
    priority: highestPriority(issues),
    since: ctx.now(),
  };
  const pace = `Each agent gets one every ${formatSpan(every)} at most, the most urgent first.`;
  const afterwards = "Kiki will tell you of those that stay stuck. `/kiki status` lists them.";
  if (heldBack <= 0) {
    const blocks = [section(sentences("The hourly limit has room for them all.", pace, afterwards))];
    return [{ ...notice, waitsFor: "outcome", headline: `${waits} for a nudge`, blocks }];
  }
  const words = `Kiki sends at most ${plural(limit, "nudge")} an hour, as each starts a run that costs tokens. ${pace}`;
  return [
    {
      ...notice,
      headline: `${waits} up to ${Math.ceil(heldBack / limit)} h for a nudge`,
      blocks: [section(sentences(words, afterwards))],
      buttons: [
        ...(heldBack > limit ? [releaseButton.button(id, `Allow ${limit} more`, { count: limit })] : []),
        releaseButton.button(id, `Allow all ${due.length}`, { count: heldBack }),
      ],
    },
  ];
}

/** Never more than wait now, so that a second press leaves no allowance lying about. */
export function releaseNudges({
  id,
  ctx,
  userId,
  value,
  noticeKey,
}: Press<{ count: number }>): Promise<string> {
  return ctx.locks.exclusive(`${STATE}:${ctx.company.id}`, async () => {
    const releases = await currentReleases(ctx);
    if (releases.some(({ pressId }) => pressId === id)) return "Kiki has allowed those nudges.";
    const balance = await nudgeBalance(ctx);
    const count = Math.min(value.count, (await dueNudges(ctx)).length - Math.max(0, balance));
    if (count <= 0) return "No nudge waits for the limit any more, so nothing was changed.";
    const more = plural(count, "more nudge");
    await inTransaction(ctx, async (tx) => {
      const release = { pressId: id, count: count + Math.max(0, -balance), at: tx.now() };
      await writeState(tx, STATE, [...releases, release]);
      await recordAudit(tx, { actor: userId, action: "reaper.released", detail: `Allowed ${more}.` });
      await takeNotice(tx, noticeKey, userId);
    });
    return sentences(
      `Kiki may send ${more} in the next hour, the most urgent first.`,
      (await readPause(ctx)) && "They wait for `/kiki resume`.",
    );
  });
}
