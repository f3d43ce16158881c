import { redrawProposal } from "../src/proposals/questions.ts";
import { followWork } from "../src/work/poll.ts";
import type { Job } from "./job.ts";

export const workJobs: Job[] = [
  {
    name: "follow-work",
    task: "keep cards current and tell of results",
    every: ({ requests }) => requests.every,
    run: (ctx, signal) => followWork(ctx, { signal, redrawProposal }),
  },
];
