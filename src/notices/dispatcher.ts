import { Loop } from "../base/loop.ts";
import { elapsed, MINUTE } from "../base/time.ts";
import type { CompanyContext } from "../context.ts";
import { deliverDueNotices } from "./deliver.ts";

/** Runs delivery when a flow has saved something, and when the last plan said. The job is only a net under it. */
export function createDispatcher(ctx: CompanyContext): Loop {
  async function turn(): Promise<number> {
    const dueAt = await deliverDueNotices(ctx);
    // A turn each minute also keeps this process's roster fresh. One that is overdue lets other work in first.
    return dueAt ? Math.min(Math.max(1, elapsed(ctx.now(), dueAt)), MINUTE) : MINUTE;
  }
  // The job meets the same failure, and reports it if it lasts.
  return new Loop(turn, (err) => ctx.log.debug({ err }, "Could not deliver notices"));
}
