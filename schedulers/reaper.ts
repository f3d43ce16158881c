import { sweep } from "../src/reaper/sweep.ts";
import type { Job } from "./job.ts";

export const reaperJobs: Job[] = [
  { name: "reap", task: "watch for stalls", every: ({ reaper }) => reaper.every, run: sweep },
];
