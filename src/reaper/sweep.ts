import { countBacklog, dueIssues, issuesToRecheck, lastDueIssues } from "../../db/reaper/due.ts";
import { firstDueNudges } from "../../db/reaper/watches.ts";
import { later, SECOND } from "../base/time.ts";
import type { CompanyContext } from "../context.ts";
import { PaperclipError } from "../paperclip/error.ts";
import { publishIncidents } from "./incidents/publish.ts";
import { postWarnings } from "./ladder/warning.ts";
import { withReaperLock } from "./lock.ts";
import { noteReachable, noteUnreachable } from "./outage.ts";
import { Round } from "./round.ts";
import { syncWatches } from "./sync.ts";
import { tellOfUnreadable } from "./unreadable.ts";

/** Issues whose details one sweep reads, at about ten requests each. */
const READ_BUDGET = 40;
/** A long first walk spends the same budget. */
const ROWS_PER_READ = 250;

export function sweep(ctx: CompanyContext, signal?: AbortSignal): Promise<void> {
  return withReaperLock(ctx, async () => {
    const walked = await syncWatches(ctx).catch(async (error) => {
      if (error instanceof PaperclipError) await noteUnreachable(ctx, error);
      throw error;
    });
    await noteReachable(ctx);
    const round = new Round(ctx, signal);
    await round.settlePending();

    const budget = Math.max(0, READ_BUDGET - Math.floor(walked / ROWS_PER_READ));
    await tendDue(ctx, round, budget);

    await postWarnings(ctx);
    await publishIncidents(ctx);
    await tellOfUnreadable(ctx);
  });
}

/**
 * By priority and then age, unless more is waiting than one sweep can take. A new stall would then wait
 * for hours or weeks, so it goes ahead of the backlog, which keeps at least half of the reads.
 */
async function tendDue(ctx: CompanyContext, round: Round, budget: number): Promise<void> {
  const { every, silentAfter } = ctx.company.reaper;
  const now = ctx.now();
  const grace = 2 * every + 10 * SECOND;
  const isBehind = (await countBacklog(ctx, now)) > READ_BUDGET;
  const promptWithin = isBehind ? silentAfter + grace : undefined;
  const fresh = isBehind ? await lastDueIssues(ctx, later(now, -grace), now, Math.floor(budget / 2)) : [];
  const due = [...new Set([...fresh, ...(await dueIssues(ctx, now, budget))])].slice(0, budget);

  if (fresh.length > 0) {
    await round.read(fresh);
    const nudges = await firstDueNudges(ctx, promptWithin);
    await round.nudge(
      nudges.filter(({ issueId }) => fresh.includes(issueId)),
      budget,
    );
  }
  await round.read(due.slice(fresh.length));
  await round.nudge(await firstDueNudges(ctx, promptWithin), budget);
  await round.read(await issuesToRecheck(ctx, ctx.now(), budget - due.length));
}
