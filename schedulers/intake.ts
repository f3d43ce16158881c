import { finishDrafts } from "../src/intake/give.ts";
import type { Job } from "./job.ts";

export const intakeJobs: Job[] = [
  {
    name: "finish-drafts",
    task: "pass on the work that people have given",
    every: ({ requests }) => requests.every,
    run: finishDrafts,
  },
];
