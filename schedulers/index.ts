import { directiveJobs } from "./directives.ts";
import { driftJobs } from "./drift.ts";
import { intakeJobs } from "./intake.ts";
import type { Job } from "./job.ts";
import { maintenanceJobs } from "./maintenance.ts";
import { messageJobs } from "./messages.ts";
import { noticeJobs } from "./notices.ts";
import { operationJobs } from "./operations.ts";
import { overviewJobs } from "./overview.ts";
import { proposalJobs } from "./proposals.ts";
import { reaperJobs } from "./reaper.ts";
import { requestJobs } from "./requests.ts";
import { routineJobs } from "./routines.ts";
import { steeringJobs } from "./steering.ts";
import { wasteJobs } from "./waste.ts";
import { workJobs } from "./work.ts";

export const JOBS: readonly Job[] = [
  ...messageJobs,
  ...noticeJobs,
  ...steeringJobs,
  ...proposalJobs,
  ...maintenanceJobs,
  ...reaperJobs,
  ...requestJobs,
  ...intakeJobs,
  ...routineJobs,
  ...workJobs,
  ...wasteJobs,
  ...driftJobs,
  ...directiveJobs,
  ...overviewJobs,
  ...operationJobs,
];
