import { saveSnooze } from "../../../db/reaper/snoozes.ts";
import { DAY, later } from "../../base/time.ts";
import type { CompanyContext } from "../../context.ts";
import type { HeldWrite } from "../../paperclip/dry-run.ts";
import { HELD_BACK, type Plan } from "./plan.ts";

/** Puts a write to Paperclip in the plan, and returns why it was not sent. */
export async function holdBack(
  companies: readonly CompanyContext[],
  plan: Plan,
  write: HeldWrite,
): Promise<string> {
  await plan.note(write.key, write.describe);
  // An agent gets one nudge a sweep, so one that stays due would hide those of its other issues.
  if (write.comment?.body.includes("`kiki:nudge:")) {
    for (const ctx of companies) await saveSnooze(ctx, write.comment.issueId, later(ctx.now(), 365 * DAY));
  }
  return HELD_BACK;
}
