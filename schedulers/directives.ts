import { MINUTE, SECOND } from "../src/base/time.ts";
import { deliverDirectives } from "../src/directives/delivery/deliver.ts";
import { learnIfDue } from "../src/directives/learn.ts";
import type { Job } from "./job.ts";

export const directiveJobs: Job[] = [
  { name: "learn", every: ({ signals }) => signals && Math.min(signals.every, MINUTE), run: learnIfDue },
  // Runs without signals too: a profile can come from an export.
  { name: "directives", every: () => 3 * SECOND, run: deliverDirectives },
];
