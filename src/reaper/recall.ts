import { findOpenAlert } from "../../db/reaper/alerts.ts";
import { attemptsOn } from "../../db/reaper/attempts.ts";
import { marksOn } from "../../db/reaper/marks.ts";
import { snoozedUntil } from "../../db/reaper/snoozes.ts";
import { findOpenStall } from "../../db/reaper/stalls.ts";
import { findWatch } from "../../db/reaper/watches.ts";
import type { CompanyContext } from "../context.ts";
import { type Assessment, assess } from "./assess.ts";
import { type Board, readFacts } from "./facts.ts";
import { readOutage } from "./outage.ts";
import { readPause } from "./pause.ts";

/** Reads what is true now, in Paperclip and in the database, and decides. Writes nothing. */
export async function assessIssue(
  ctx: CompanyContext,
  board: Board,
  idOrIdentifier: string,
  retryAsked = false,
): Promise<Assessment | undefined> {
  const policy = ctx.company.reaper;
  const now = ctx.now();
  const facts = await readFacts(ctx.paperclip, board, idOrIdentifier, { now, hungAfter: policy.hungAfter });
  if (!facts) return undefined;
  const { id, assigneeAgentId } = facts.issue;
  const outage = await readOutage(ctx);
  const memory = {
    attempts: await attemptsOn(ctx, id),
    marks: await marksOn(ctx, id),
    watch: await findWatch(ctx, id),
    stall: await findOpenStall(ctx, id),
    alert: await findOpenAlert(ctx, id),
    snoozedUntil: await snoozedUntil(ctx, [id, assigneeAgentId ?? id]),
    paused: (await readPause(ctx)) !== undefined,
    outage: outage?.to && { from: outage.from, to: outage.to },
    retryAsked,
  };
  return assess(facts, memory, policy, now);
}
