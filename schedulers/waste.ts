import { watchWaste } from "../src/waste/watch.ts";
import type { Job } from "./job.ts";

export const wasteJobs: Job[] = [
  {
    name: "watch-waste",
    task: "watch for idle timers, endless chains, long runs and costly issues",
    every: ({ reaper }) => reaper.every,
    run: watchWaste,
  },
];
