import { SECOND } from "../src/base/time.ts";
import { maintainProjects } from "../src/maintenance/maintain.ts";
import type { Job } from "./job.ts";

export const maintenanceJobs: Job[] = [
  {
    name: "maintain-projects",
    every: ({ maintenance, proposals }) => maintenance.length > 0 && Math.min(proposals.every, 30 * SECOND),
    run: maintainProjects,
  },
];
