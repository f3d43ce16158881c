import type { Company } from "../src/config/company.ts";
import type { CompanyContext } from "../src/context.ts";
import type { JobProblem } from "../src/operations/job-problems.ts";

/**
 * Runs for each company, at start and then at an interval, in one process at a time. It reports a
 * failure by throwing. One that lasts reaches the leads and `/healthz`.
 */
export interface Job {
  name: string;
  /** In a lead's words, to follow "Kiki cannot": "watch for stalls". */
  task: string;
  /** While this job fails, no notice can tell of that. */
  carriesNotices?: true;
  /** Milliseconds from start to start, or false if the company has no use for the job. */
  every(company: Company): number | false;
  /** `signal` says that Kiki is stopping. */
  run(ctx: CompanyContext, signal: AbortSignal, turn: Turn): Promise<unknown>;
}

/** One run of a job. */
export interface Turn {
  /** Says that long work is getting on. A run that is silent for an hour counts as hung. */
  advanced(): void;
  /** The company's jobs that hang or keep failing. */
  problems(): Promise<JobProblem[]>;
  /** False while one of those carries notices. */
  canReachPeople(): Promise<boolean>;
}
