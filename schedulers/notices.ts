import { DAY, MINUTE, SECOND } from "../src/base/time.ts";
import type { CompanyContext } from "../src/context.ts";
import { Alarm, alarmStep } from "../src/notices/alarm.ts";
import { rehomeNotices } from "../src/notices/belonging.ts";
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
  {
    name: "rehome-notices",
    task: "hand a notice to the owners of its issue's new project",
    every: ({ projects, requests }) => projects.length > 0 && requests.every,
    run: rehomeNotices,
  },
];

export function alarmJob(companies: readonly CompanyContext[]): Job {
  const alarm = new Alarm(companies);
  return {
    name: "move-alarm",
    task: "put off the message that says it is missing",
    // With the alarm turned off, one from an earlier start is still to be taken down.
    every: ({ notices: { missingAfter } }) =>
      missingAfter ? Math.min(alarmStep(missingAfter), MINUTE) : DAY,
    run: (ctx, _, turn) => alarm.keepAhead(ctx, turn.canReachPeople),
  };
}
