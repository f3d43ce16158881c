import { HOUR, SECOND } from "../src/base/time.ts";
import { maintainProjects } from "../src/maintenance/maintain.ts";
import type { Job } from "./job.ts";

export const maintenanceJobs: Job[] = [
  {
    name: "maintain-projects",
    task: "look after the maintenance reviews",
    // With nothing to maintain, a notice about a project that was taken off the list still has to end.
    every: ({ maintenance, proposals }) =>
      maintenance.length > 0 ? Math.min(proposals.every, 30 * SECOND) : HOUR,
    run: maintainProjects,
  },
];
