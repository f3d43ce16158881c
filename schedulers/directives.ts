import type { Job } from "./job.ts";

export const directiveJobs: Job[] = [];
