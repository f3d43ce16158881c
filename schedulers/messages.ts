import { SECOND } from "../src/base/time.ts";
import { watchDelivery } from "../src/operations/watch-delivery.ts";
import type { Job } from "./job.ts";

export const messageJobs: Job[] = [
  {
    name: "deliver-messages",
    task: "send messages to Slack",
    carriesNotices: true,
    every: () => 30 * SECOND,
    async run(ctx) {
      // The courier keeps its own time. This finds what another process saved, and did not live to send.
      ctx.wakeCourier();
      await watchDelivery(ctx);
    },
  },
];
