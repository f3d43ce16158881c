import type { Job } from "./job.ts";

export const reaperJobs: Job[] = [];
