import { pollRequests } from "../src/requests/poll.ts";
import type { Job } from "./job.ts";

export const requestJobs: Job[] = [
  {
    name: "poll-requests",
    task: "pass on what agents ask of people",
    every: (company) => company.requests.every,
    run: pollRequests,
  },
];
