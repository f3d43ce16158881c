import { z } from "zod";
import { readState, writeState } from "../../db/company-state.ts";
import { dailyAt, dueSlot } from "../base/schedule.ts";
import { type CompanyContext, inTransaction } from "../context.ts";
import { postOnce } from "../slack/outbox.ts";
import { digestOf } from "./digest-message.ts";

const COVERED_UNTIL = "digest.coveredUntil";

/** Posts the day's digest once its time has come. After downtime, one digest covers all that was missed. */
export async function postDigest(ctx: CompanyContext): Promise<void> {
  const { digest, timezone } = ctx.company;
  if (!digest) return;
  const to = ctx.now();
  const from = await readState(ctx, COVERED_UNTIL, z.coerce.date());
  if (!from) return writeState(ctx, COVERED_UNTIL, to);
  const slot = dueSlot(dailyAt(digest), timezone, from, to);
  if (!slot) return;
  const message = await digestOf(ctx, { from, to });
  await inTransaction(ctx, async (tx) => {
    if (message) await postOnce(tx, `digest:${slot.toISOString()}`, message);
    await writeState(tx, COVERED_UNTIL, to);
  });
}
