import { SECOND } from "../src/clock.ts";
import type { Job } from "./job.ts";

export const messageJobs: Job[] = [
  { name: "deliver-messages", every: () => SECOND, run: async (ctx) => ctx.wakeCourier() },
];
