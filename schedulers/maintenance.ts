import type { Job } from "./job.ts";

export const maintenanceJobs: Job[] = [];
