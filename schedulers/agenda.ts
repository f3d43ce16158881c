import { PostgresBackend } from "@agendajs/postgres-backend";
import { Agenda, type Job as AgendaJob } from "agenda";
import type { Store } from "../db/database.ts";
import type { Log } from "../src/base/log.ts";
import { MINUTE, SECOND } from "../src/base/time.ts";
import type { CompanyContext } from "../src/context.ts";
import type { Job } from "./job.ts";
import { isAlive } from "./liveness.ts";

/** How long a killed process keeps a job from the others. A live one renews its lock. */
const LOCK_LIFETIME = 10 * SECOND;

export interface Scheduler {
  add(ctx: CompanyContext, jobs: readonly Job[]): Promise<void>;
  /** The jobs that no process is getting done. */
  deadJobs(now: Date): Promise<string[]>;
  stop(): Promise<void>;
}

export async function startScheduler(store: Store, log: Log): Promise<Scheduler> {
  const pool = store.jobPool;
  // Replicas that boot at once would collide creating Agenda's table.
  await store.locks.exclusive("schema", () =>
    new PostgresBackend({ pool, disableNotifications: true }).repository.connect(),
  );
  // The embedded database has one owner, so any lock in it is a dead process's.
  if (store.kind === "embedded") await pool.query("update agenda_jobs set locked_at = null");

  const backend = new PostgresBackend({ pool, disableNotifications: true, ensureSchema: false });
  const agenda = new Agenda({
    backend,
    processEvery: SECOND,
    defaultLockLifetime: LOCK_LIFETIME,
    maxConcurrency: 1000,
  });
  // While the database is down, each job fails each second.
  let quietUntil = 0;
  agenda.on("error", (err) => {
    if (Date.now() < quietUntil) return;
    quietUntil = Date.now() + MINUTE;
    log.warn({ err }, "The scheduler could not use the database");
  });
  await agenda.start();
  const stopping = new AbortController();
  const intervals = new Map<string, number>();

  async function run(ctx: CompanyContext, job: Job, turn: AgendaJob): Promise<void> {
    const renewal = setInterval(() => turn.touch().catch(() => {}), LOCK_LIFETIME / 4);
    try {
      // Agenda's lock can lapse under a job that still runs; this one cannot.
      await ctx.locks.ifFree(`job:${turn.attrs.name}`, () => job.run(ctx, stopping.signal));
    } catch (err) {
      if (!stopping.signal.aborted) ctx.log.warn({ err, job: job.name }, "A job failed, and will run again");
    } finally {
      clearInterval(renewal);
    }
  }

  return {
    async add(ctx, jobs) {
      for (const job of jobs) {
        const every = job.every(ctx.company);
        if (every === false) continue;
        const name = `${job.name}:${ctx.company.id}`;
        await agenda.every(every, name);
        // Agenda keeps the time that an earlier start planned, even if the interval is now far shorter.
        await pool.query("update agenda_jobs set next_run_at = $2 where name = $1", [name, ctx.now()]);
        agenda.define(name, (turn) => run(ctx, job, turn));
        intervals.set(name, every);
      }
    },
    async deadJobs(now) {
      const expected = [...intervals];
      const { jobs } = await agenda.queryJobs({
        names: expected.map(([name]) => name),
        limit: expected.length,
      });
      return expected
        .filter(([name, every]) => !jobs.some((job) => job.name === name && isAlive(job, every, now)))
        .map(([name]) => name);
    },
    async stop() {
      stopping.abort();
      await agenda.drain({ timeout: 3 * SECOND, closeConnection: false });
      await agenda.stop(false);
    },
  };
}
