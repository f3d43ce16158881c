import { MINUTE } from "../src/base/time.ts";
import { watchRoutines } from "../src/routines/watch.ts";
import type { Job } from "./job.ts";

export const routineJobs: Job[] = [
  {
    name: "watch-routines",
    task: "watch routines and timers",
    every: ({ reaper }) => Math.min(reaper.every, MINUTE),
    run: watchRoutines,
  },
];
