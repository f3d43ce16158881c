import type { Job } from "./job.ts";

export const operationJobs: Job[] = [];
