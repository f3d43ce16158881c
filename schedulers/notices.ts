import { SECOND } from "../src/base/time.ts";
import { deliverDueNotices } from "../src/notices/deliver.ts";
import type { Job } from "./job.ts";

export const noticeJobs: Job[] = [
  {
    name: "deliver-notices",
    task: "send notices",
    carriesNotices: true,
    every: () => 30 * SECOND,
    run: deliverDueNotices,
  },
];
