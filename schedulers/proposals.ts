import type { Job } from "./job.ts";

export const proposalJobs: Job[] = [];
