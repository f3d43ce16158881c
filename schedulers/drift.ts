import { compareWithPaperclip } from "../src/drift/compare.ts";
import { watchForRestore } from "../src/drift/restore.ts";
import type { Job } from "./job.ts";

export const driftJobs: Job[] = [
  {
    name: "heal-drift",
    task: "check its records against Paperclip",
    every: ({ reaper, requests }) => Math.min(reaper.every, requests.every),
    async run(ctx) {
      await watchForRestore(ctx);
      await compareWithPaperclip(ctx);
    },
  },
];
