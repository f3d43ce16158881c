import { MINUTE, SECOND } from "../src/base/time.ts";
import { deliverDirectives } from "../src/directives/delivery/deliver.ts";
import { learnIfDue } from "../src/directives/learn.ts";
import { followReading } from "../src/directives/reader/reading.ts";
import type { Job } from "./job.ts";

export const directiveJobs: Job[] = [
  {
    name: "learn",
    task: "learn from Slack",
    every: ({ signals }) => signals && Math.min(signals.every, MINUTE),
    run: (ctx, signal, turn) => learnIfDue(ctx, { signal, onProgress: () => turn.advanced() }),
  },
  // These two run without signals too: a digest may be left to delete, and a profile can come from an export.
  { name: "reader", task: "collect the reader's answer", every: () => MINUTE, run: followReading },
  {
    name: "directives",
    task: "write the agents' directives",
    every: () => 10 * SECOND,
    run: deliverDirectives,
  },
];
