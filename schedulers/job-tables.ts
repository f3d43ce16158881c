import { PostgresJobRepository } from "@agendajs/postgres-backend";
import type { JobParameters, JobRepository } from "agenda";

// At each look, Agenda asks the database for every job, and each run writes three times. That was most of
// what an idle Kiki did.

type Search = Parameters<JobRepository["getNextJobToRun"]>;

export interface JobTable extends JobRepository {
  /** Agenda keeps the time that an earlier start planned, even if the interval is now far shorter. */
  makeDue(name: string): Promise<void>;
  read(names: string[]): Promise<JobParameters[]>;
}

/** Replicas share their turns through Postgres. It is not asked for a job that is known not to be due. */
export class SharedJobTable extends PostgresJobRepository implements JobTable {
  /** Another replica can only have put a turn off, or else it runs the job itself. */
  private readonly notBefore = new Map<string, Date>();

  async makeDue(name: string): Promise<void> {
    await this.getPool().query("update agenda_jobs set next_run_at = $2 where name = $1", [name, new Date()]);
  }

  async read(names: string[]): Promise<JobParameters[]> {
    return (await this.queryJobs({ names, limit: names.length })).jobs;
  }

  override async getNextJobToRun(...search: Search): Promise<JobParameters | undefined> {
    const [name, dueBy] = search;
    const notBefore = this.notBefore.get(name);
    return notBefore && dueBy < notBefore ? undefined : super.getNextJobToRun(...search);
  }

  override async saveJobState(...save: Parameters<JobRepository["saveJobState"]>): Promise<void> {
    const [{ name, nextRunAt }] = save;
    this.notBefore.delete(name);
    await super.saveJobState(...save);
    if (nextRunAt) this.notBefore.set(name, nextRunAt);
  }
}

/** The embedded database has one owner, and each start runs every job. So its turns are kept in memory. */
export class OwnJobTable extends PostgresJobRepository implements JobTable {
  private readonly jobs = new Map<string, JobParameters>();

  async makeDue(name: string): Promise<void> {
    const [job] = (await this.queryJobs({ name })).jobs;
    if (job) this.jobs.set(name, { ...job, nextRunAt: new Date(), lockedAt: undefined });
  }

  async read(names: string[]): Promise<JobParameters[]> {
    return names.flatMap((name) => this.jobs.get(name) ?? []);
  }

  override async getNextJobToRun(...[name, dueBy, lapsedBy]: Search): Promise<JobParameters | undefined> {
    const job = this.jobs.get(name);
    const isFree = job?.lockedAt ? job.lockedAt <= lapsedBy : job?.nextRunAt && job.nextRunAt <= dueBy;
    if (!job || !isFree) return undefined;
    job.lockedAt = new Date();
    return { ...job };
  }

  override async saveJobState(job: JobParameters): Promise<void> {
    this.jobs.set(job.name, { ...job });
  }

  override unlockJob(job: JobParameters): Promise<void> {
    return this.saveJobState({ ...job, lockedAt: undefined });
  }
}
