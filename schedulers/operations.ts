import { pruneHistory } from "../db/pruning.ts";
import { DAY, MINUTE } from "../src/base/time.ts";
import type { CompanyContext } from "../src/context.ts";
import { type Vitals, watchHealth } from "../src/operations/watch-health.ts";
import type { Job } from "./job.ts";

const HEALTH_JOB = "watch-health";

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
    name: HEALTH_JOB,
    task: "check its own health",
    carriesNotices: true,
    every: ({ reaper }) => Math.min(reaper.every, MINUTE),
    async run(ctx, _, turn) {
      // A run that gets as far as telling of its own failures has ended them.
      const others = (await turn.problems()).filter(({ name }) => name !== HEALTH_JOB);
      await watchHealth(ctx, await vitalsFor(ctx), others);
    },
  };
}
