import { SECOND } from "../src/base/time.ts";
import type { Job } from "./job.ts";

export const messageJobs: Job[] = [
  { name: "deliver-messages", every: () => SECOND, run: async (ctx) => ctx.wakeCourier() },
];
