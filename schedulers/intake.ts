import { SECOND } from "../src/base/time.ts";
import { finishDrafts } from "../src/intake/give.ts";
import { checkCatchingUp } from "../src/intake/missed.ts";
import type { Job } from "./job.ts";

export const intakeJobs: Job[] = [
  {
    name: "finish-drafts",
    task: "pass on the work that people have given",
    every: ({ requests }) => requests.every,
    run: finishDrafts,
  },
  {
    name: "check-typed-messages",
    task: "deal with all that is typed to it",
    every: () => 30 * SECOND,
    run: checkCatchingUp,
  },
];
