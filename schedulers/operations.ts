import { pruneHistory } from "../db/pruning.ts";
import { DAY, MINUTE } from "../src/base/time.ts";
import type { CompanyContext } from "../src/context.ts";
import { type Vitals, watchHealth } from "../src/operations/watch-health.ts";
import type { Job } from "./job.ts";

export const operationJobs: Job[] = [
  {
    name: "prune-history",
    task: "clear out its old records",
    every: () => DAY,
    run: (ctx) => pruneHistory(ctx, ctx.now()),
  },
];

export function healthJob(vitalsFor: (ctx: CompanyContext) => Promise<Vitals>): Job {
  return {
    name: "watch-health",
    task: "check its own health",
    carriesNotices: true,
    every: ({ reaper }) => Math.min(reaper.every, MINUTE),
    run: async (ctx, _, turn) => watchHealth(ctx, await vitalsFor(ctx), await turn.problems()),
  };
}
