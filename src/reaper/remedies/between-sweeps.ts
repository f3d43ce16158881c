import { stalledAmong } from "../../../db/reaper/watches.ts";
import type { BoardIssue } from "../../board/board.ts";
import { readBoard } from "../../board/mirror.ts";
import type { CompanyContext } from "../../context.ts";
import { withReaperLock } from "../pause.ts";
import { syncWatches } from "../schedule.ts";
import { markNoticesDue, updateStallNotices } from "../stall-notices.ts";

/** For what changes the reaper's own records. A write to Paperclip comes before it, so that no sweep delays that. */
export function betweenSweeps<T>(ctx: CompanyContext, work: () => Promise<T>): Promise<T> {
  return withReaperLock(ctx, async () => {
    markNoticesDue(ctx);
    try {
      return await work();
    } finally {
      const putOff = (err: unknown): void => ctx.log.warn({ err }, "The next sweep will update the notices");
      await syncWatches(ctx).catch(putOff);
      await updateStallNotices(ctx).catch(putOff);
    }
  });
}

export async function issuesOfAgent(
  ctx: CompanyContext,
  agentId: string,
): Promise<{ all: BoardIssue[]; stalled: BoardIssue[] }> {
  const all = (await readBoard(ctx)).issues().filter(({ assigneeAgentId }) => assigneeAgentId === agentId);
  const causes = await stalledAmong(
    ctx,
    all.map(({ id }) => id),
  );
  return { all, stalled: all.filter(({ id }) => causes.has(id)) };
}
