import { dueIssues, issuesToRecheck } from "../../db/reaper/due.ts";
import { firstDueNudges } from "../../db/reaper/watches.ts";
import { later, SECOND } from "../clock.ts";
import type { CompanyContext } from "../context.ts";
import { PaperclipError } from "../paperclip/error.ts";
import { nudgesLeft } from "./brakes.ts";
import { publishIncidents } from "./incidents/publish.ts";
import { postWarnings } from "./ladder/warning.ts";
import { inTurn } from "./lock.ts";
import { noteReachable, noteUnreachable } from "./outage.ts";
import { Round } from "./round.ts";
import { syncWatches } from "./sync.ts";
import { tellOfUnreadable } from "./unreadable.ts";

/** Issues whose details one sweep reads, at about ten requests each. */
const READ_BUDGET = 40;
/** A long first walk spends the same budget. */
const ROWS_PER_READ = 250;

export function sweep(ctx: CompanyContext, signal?: AbortSignal): Promise<void> {
  return inTurn(ctx, async () => {
    const walked = await syncWatches(ctx).catch(async (error) => {
      if (error instanceof PaperclipError) await noteUnreachable(ctx, error);
      throw error;
    });
    await noteReachable(ctx);
    const round = new Round(ctx, signal);
    await round.settlePending();

    const budget = Math.max(0, READ_BUDGET - Math.floor(walked / ROWS_PER_READ));
    const lately = later(ctx.now(), -2 * ctx.company.reaper.every - 10 * SECOND);
    const due = await dueIssues(ctx, ctx.now(), lately, budget);
    await round.read(due);
    await round.nudge((await firstDueNudges(ctx)).slice(0, Math.min(budget, await nudgesLeft(ctx))));
    await round.read(await issuesToRecheck(ctx, ctx.now(), budget - due.length));

    await postWarnings(ctx);
    await publishIncidents(ctx);
    await tellOfUnreadable(ctx);
  });
}
