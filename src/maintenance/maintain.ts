import { z } from "zod";
import { readState, writeState } from "../../db/company-state.ts";
import { latestReview } from "../../db/maintenance.ts";
import { findMessage } from "../../db/messages.ts";
import { dueSlot } from "../base/schedule.ts";
import type { MaintenanceEntry } from "../config/company.ts";
import type { CompanyContext } from "../context.ts";
import { postOnce } from "../slack/outbox.ts";
import { inline } from "../slack/text.ts";
import { resolveRefusals } from "./refusal.ts";
import {
  adoptReviews,
  advanceReviews,
  holdInDatabase,
  startReview,
  withProjectLock,
} from "./start-review.ts";

const scheduleSchema = z.object({ schedule: z.string(), since: z.coerce.date() });

/** Follows each project's open review, and starts the one that is due. */
export async function maintainProjects(ctx: CompanyContext, signal?: AbortSignal): Promise<void> {
  const failures: unknown[] = [];
  for (const entry of ctx.company.maintenance) {
    signal?.throwIfAborted();
    await withProjectLock(ctx, entry, () => maintainProject(ctx, entry)).catch((err) => failures.push(err));
  }
  await resolveRefusals(ctx);
  // One project's failure holds up no other, and still counts.
  if (failures.length > 0) throw failures[0];
}

async function maintainProject(ctx: CompanyContext, entry: MaintenanceEntry): Promise<void> {
  const since = await scheduledSince(ctx, entry);
  await advanceReviews(ctx, entry);
  const latest = (await latestReview(ctx, entry.project.id))?.slot;
  const slot = dueSlot(
    entry.schedule,
    ctx.company.timezone,
    latest && latest > since ? latest : since,
    ctx.now(),
  );
  if (!slot) return;
  // One message for the whole wait, however many slots pass. Meanwhile it costs Paperclip nothing.
  const heldKey = `review-held:${entry.project.id}:${latest?.toISOString() ?? "first"}`;
  if ((await findMessage(ctx, heldKey)) && (await holdInDatabase(ctx, entry))) return;
  const start = await startReview(ctx, entry, slot);
  if (start.kind !== "held") return;
  const project = inline(entry.project.name);
  await postOnce(
    ctx,
    heldKey,
    `A review of *${project}* is due, but ${start.why}. Kiki starts it when that changes.`,
    { about: { projectId: entry.project.id } },
  );
}

/** Slots count from when Kiki first saw this schedule. After a lost database, from the last review. */
async function scheduledSince(ctx: CompanyContext, entry: MaintenanceEntry): Promise<Date> {
  const name = `maintenance.${entry.project.id}`;
  const schedule = `${entry.schedule} ${ctx.company.timezone}`;
  const stored = await readState(ctx, name, scheduleSchema);
  if (stored?.schedule === schedule) return stored.since;
  const now = ctx.now();
  if (!stored) await adoptReviews(ctx, entry);
  const since = (!stored && (await latestReview(ctx, entry.project.id))?.slot) || now;
  await writeState(ctx, name, { schedule, since });
  return since;
}
