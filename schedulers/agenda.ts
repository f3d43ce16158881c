import { PostgresJobRepository } from "@agendajs/postgres-backend";
import { Agenda, type Job as AgendaJob } from "agenda";
import type { Store } from "../db/database.ts";
import type { Log } from "../src/base/log.ts";
import { pauseAfter } from "../src/base/pending-write.ts";
import { earliest, HOUR, later, MINUTE, SECOND } from "../src/base/time.ts";
import type { CompanyContext } from "../src/context.ts";
import {
  faultOf,
  type JobProblem,
  type Streak,
  streakSchema,
  withFailure,
} from "../src/operations/job-problems.ts";
import { isHeldBack } from "../src/operations/read-only.ts";
import type { Job, Turn } from "./job.ts";
import { type JobTable, OwnJobTable, SharedJobTable } from "./job-tables.ts";

// Agenda plans by this machine's clock, so nothing here uses `ctx.now()`, which is Paperclip's.

/** How long a killed process keeps a job from the others. A live one renews its lock. */
const LOCK_LIFETIME = 10 * SECOND;
/** Agenda looks ahead this far for turns, and starts each on a timer. A look has its cost even if it finds none. */
const LOOK_EVERY = { least: SECOND, most: 5 * SECOND };
/** A job that runs seldom is tried again before its next turn. */
const RETRY = { first: MINUTE, longest: HOUR };

export interface Scheduler {
  add(ctx: CompanyContext, jobs: readonly Job[]): Promise<void>;
  /** The jobs that were added until now set the pace. */
  start(): Promise<void>;
  /** A company's jobs that no process is getting done. */
  problems(companyId: string, now?: Date): Promise<JobProblem[]>;
  stop(): Promise<void>;
}

export async function createScheduler(store: Store, log: Log): Promise<Scheduler> {
  const { agenda, table } = await connectAgenda(store, log);
  let lookEvery = LOOK_EVERY.most;
  const stopping = new AbortController();
  const jobsOf = new Map<string, Map<string, Job>>();

  async function problems(companyId: string, now = new Date()): Promise<JobProblem[]> {
    const expected = [...(jobsOf.get(companyId) ?? [])];
    const jobs = await table.read(expected.map(([name]) => name));
    return expected.flatMap(([storedName, { name, task, carriesNotices = false }]) => {
      const stored = jobs.find((job) => job.name === storedName);
      const record = {
        ...stored,
        advancedAfter: stored?.progress ?? 0,
        streak: streakIn(stored?.failReason),
      };
      const fault = faultOf(record, now);
      return fault ? [{ ...fault, name, task, carriesNotices }] : [];
    });
  }

  async function run(ctx: CompanyContext, job: Job, stored: AgendaJob): Promise<void> {
    const { attrs } = stored;
    const began = Date.now();
    let advancedAfter = 0;
    const turn: Turn = {
      advanced() {
        advancedAfter = Date.now() - began;
      },
      // This turn has started, so others will. They are overdue only for a moment, as after a sleep.
      problems: async () => (await problems(ctx.company.id)).filter(({ isOverdue }) => !isOverdue),
      canReachPeople: async () => !(await turn.problems()).some(({ carriesNotices }) => carriesNotices),
    };
    const renewal = setInterval(() => stored.touch(advancedAfter).catch(() => {}), LOCK_LIFETIME / 4);
    try {
      // Agenda's lock can lapse under a job that still runs; this one cannot.
      await ctx.locks.ifFree(`job:${attrs.name}`, async () => {
        await job.run(ctx, stopping.signal, turn);
        attrs.failReason = undefined;
      });
    } catch (err) {
      if (stopping.signal.aborted || isHeldBack(err)) return;
      ctx.log.warn({ err, job: job.name }, "A job failed, and will run again");
      const now = new Date();
      const streak = withFailure(streakIn(attrs.failReason), err, now);
      attrs.failReason = JSON.stringify(streak);
      attrs.nextRunAt &&= earliest(attrs.nextRunAt, later(now, pauseAfter(streak.count, RETRY)));
    } finally {
      clearInterval(renewal);
    }
  }

  return {
    async add(ctx, jobs) {
      const added = new Map<string, Job>();
      for (const job of jobs) {
        const every = job.every(ctx.company);
        if (every === false) continue;
        const name = `${job.name}:${ctx.company.id}`;
        await agenda.every(every, name);
        await table.makeDue(name);
        agenda.define(name, (stored) => run(ctx, job, stored));
        lookEvery = Math.max(LOOK_EVERY.least, Math.min(lookEvery, every / 2));
        added.set(name, job);
      }
      jobsOf.set(ctx.company.id, added);
    },
    start: () => agenda.processEvery(lookEvery).start(),
    problems,
    async stop() {
      stopping.abort();
      await agenda.drain({ timeout: 3 * SECOND, closeConnection: false });
      await agenda.stop(false);
    },
  };
}

async function connectAgenda(
  { kind, locks, jobPool: pool }: Store,
  log: Log,
): Promise<{ agenda: Agenda; table: JobTable }> {
  // Replicas that boot at once would collide creating Agenda's table.
  await locks.exclusive("schema", () => new PostgresJobRepository({ pool }).connect());
  const table = new (kind === "embedded" ? OwnJobTable : SharedJobTable)({ pool, ensureSchema: false });
  // Left to Agenda, a failure of this would be an unhandled rejection.
  await table.connect();
  const agenda = new Agenda({
    backend: { name: "Kiki", repository: table, connect: async () => {}, disconnect: async () => {} },
    defaultLockLifetime: LOCK_LIFETIME,
    maxConcurrency: 1000,
  });
  // While the database is down, each job that is due fails each second.
  let quietUntil = 0;
  agenda.on("error", (err) => {
    if (Date.now() < quietUntil) return;
    quietUntil = Date.now() + MINUTE;
    log.warn({ err }, "The scheduler could not use the database");
  });
  await agenda.ready;
  return { agenda, table };
}

/** Kept as the job's `failReason`, so that replicas count together. Agenda's own words there are no streak. */
function streakIn(failReason: string | undefined): Streak | undefined {
  return failReason?.startsWith("{") ? streakSchema.parse(JSON.parse(failReason)) : undefined;
}
