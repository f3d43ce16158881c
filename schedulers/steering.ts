import { carryOutDueOrders } from "../src/steering/loop.ts";
import type { Job } from "./job.ts";

export const steeringJobs: Job[] = [
  {
    name: "carry-out-orders",
    task: "pass on replies, nudges and assignments",
    every: ({ requests }) => requests.every,
    run: carryOutDueOrders,
  },
];
