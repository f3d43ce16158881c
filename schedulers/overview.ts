import { MINUTE } from "../src/base/time.ts";
import { postDigest } from "../src/overview/digest.ts";
import type { Job } from "./job.ts";

export const overviewJobs: Job[] = [
  {
    name: "post-digest",
    task: "post the daily digest",
    every: ({ digest }) => digest && MINUTE,
    run: postDigest,
  },
];
