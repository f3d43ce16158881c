import type { Company } from "../src/config/company.ts";
import type { CompanyContext } from "../src/context.ts";

/** Runs for each company, at start and then at an interval, in one process at a time. */
export interface Job {
  name: string;
  /** Milliseconds from start to start, or false if the company has no use for the job. */
  every(company: Company): number | false;
  /** `signal` says that Kiki is stopping. */
  run(ctx: CompanyContext, signal: AbortSignal): Promise<unknown>;
}
