import { attemptsSince } from "../../db/reaper/attempts.ts";
import { HOUR, later } from "../base/time.ts";
import type { CompanyContext } from "../context.ts";

/** How many more nudges this hour allows. */
export async function nudgesLeft(ctx: CompanyContext): Promise<number> {
  const sent = await attemptsSince(ctx, later(ctx.now(), -HOUR));
  const nudges = sent.filter(({ kind }) => kind !== "reassign" && kind !== "handover");
  return Math.max(0, ctx.company.reaper.maxNudgesPerHour - nudges.length);
}
