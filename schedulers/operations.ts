import { pruneHistory } from "../db/pruning.ts";
import { DAY, MINUTE } from "../src/base/time.ts";
import { watchKey } from "../src/operations/watch-key.ts";
import type { Job } from "./job.ts";

export const operationJobs: Job[] = [
  { name: "watch-key", every: () => MINUTE, run: watchKey },
  { name: "prune-history", every: () => DAY, run: (ctx) => pruneHistory(ctx, ctx.now()) },
];
