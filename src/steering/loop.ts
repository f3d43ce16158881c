import pLimit from "p-limit";
import { dueLanes } from "../../db/orders.ts";
import { throwFirstFailure } from "../base/errors.ts";
import { Loop } from "../base/loop.ts";
import { SECOND } from "../base/time.ts";
import type { CompanyContext } from "../context.ts";
import { carryOut, laneLock } from "./carry-out.ts";

/** How soon to look again while a press or another process has the issue. */
const LOOK_AGAIN = SECOND / 2;
const ISSUES_AT_ONCE = 4;

/** Carries out one company's orders as they fall due, each issue's in a lane of its own. */
export function createSteering(ctx: CompanyContext): Loop {
  const loop = new Loop(startLanes, (err) => ctx.log.warn({ err }, "Could not carry out orders"));
  const limit = pLimit(ISSUES_AT_ONCE);

  async function startLanes(): Promise<number | undefined> {
    let soonest: number | undefined;
    for (const [lane, dueAt] of await dueLanes(ctx)) {
      const wait = dueAt - Number(ctx.now());
      if (wait > 0) soonest = Math.min(wait, soonest ?? wait);
      else
        loop.inLane(lane, () =>
          limit(async () => (!loop.signal.aborted && (await carryOutIfFree(ctx, lane)) ? 0 : LOOK_AGAIN)),
        );
    }
    return soonest;
  }

  return loop;
}

/** The job under the loop. It finds what another process left, and reports a failure that lasts. */
export async function carryOutDueOrders(ctx: CompanyContext): Promise<void> {
  const due = [...(await dueLanes(ctx))].filter(([, dueAt]) => dueAt <= Number(ctx.now()));
  const limit = pLimit(ISSUES_AT_ONCE);
  const outcomes = await Promise.allSettled(due.map(([lane]) => limit(() => carryOutIfFree(ctx, lane))));
  if (due.length > 0) ctx.wakeCourier();
  throwFirstFailure(outcomes);
}

function carryOutIfFree(ctx: CompanyContext, lane: string): Promise<boolean | undefined> {
  return ctx.locks.ifFree(laneLock(ctx, lane), () => carryOut(ctx, lane).then(() => true));
}
