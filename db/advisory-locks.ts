import { setTimeout as sleep } from "node:timers/promises";
import type { ReservedSql, Sql } from "postgres";
import { SECOND } from "../src/base/time.ts";
import type { SharedLocks } from "./locks.ts";

/** Shared by every process that has the database open. A restore needs it alone. */
export const IN_USE = "kiki:in-use";

/** After a restart of the database nobody takes a new lock for this long, so that holders get theirs back. */
const GRACE = 4 * SECOND;
const CHECK_EVERY = SECOND / 2;

interface Session {
  sql: ReservedSql;
  graceIsOver: Promise<void>;
  /** Held on an earlier connection, and not yet on this one. */
  toRetake: Set<string>;
}

/**
 * Postgres's advisory locks end with their connection, which is right when a process dies, and wrong
 * when the database restarts under one that is still at work. So they are taken again on the next.
 */
export class AdvisoryLocks implements SharedLocks {
  private readonly held = new Set<string>();
  private readonly checks: NodeJS.Timeout;
  private current?: { pool: Sql; session: Promise<Session> };
  private wasConnected = false;
  private isChecking = false;
  private isClosed = false;

  constructor(private readonly openPool: () => Sql) {
    this.checks = setInterval(() => this.check(), CHECK_EVERY).unref();
  }

  async tryLock(name: string, unless: string): Promise<boolean> {
    return this.use(async ({ sql, graceIsOver }) => {
      await graceIsOver;
      const [row] = await sql`
        select case when pg_try_advisory_xact_lock_shared(hashtextextended(${`kiki:${unless}`}, 0))
          then pg_try_advisory_lock(hashtextextended(${`kiki:${name}`}, 0)) end as got`;
      const got = row?.got === true;
      if (got) this.held.add(name);
      return got;
    });
  }

  async unlock(name: string): Promise<void> {
    this.held.delete(name);
    if (!this.current) return;
    await this.use(async ({ sql, toRetake }) => {
      toRetake.delete(name);
      await sql`select pg_advisory_unlock(hashtextextended(${`kiki:${name}`}, 0))`;
    });
  }

  async close(): Promise<void> {
    this.isClosed = true;
    clearInterval(this.checks);
    await this.current?.pool.end({ timeout: 0 });
  }

  /** Finds a broken connection while nobody asks for a lock, and takes back what is held. */
  private async check(): Promise<void> {
    if (this.isChecking) return;
    this.isChecking = true;
    await this.use(async ({ sql, toRetake }) => {
      await sql`select 1`;
      for (const name of toRetake) if (await retake(sql, name)) toRetake.delete(name);
    }).catch(() => {});
    this.isChecking = false;
  }

  /** After any failure the connection is given up, as what it holds is no longer known. */
  private async use<T>(work: (session: Session) => Promise<T>): Promise<T> {
    if (this.isClosed) throw new Error("The database is closed");
    if (!this.current) {
      const pool = this.openPool();
      this.current = { pool, session: this.connect(pool) };
    }
    const used = this.current;
    try {
      return await work(await used.session);
    } catch (error) {
      if (this.current === used) this.current = undefined;
      await used.pool.end({ timeout: 0 });
      throw error;
    }
  }

  private async connect(pool: Sql): Promise<Session> {
    // A reserved connection is never replaced unnoticed.
    const sql = await pool.reserve();
    const [server] = await sql`
      select pg_advisory_lock_shared(hashtextextended(${IN_USE}, 0)),
        extract(epoch from now() - pg_postmaster_start_time())::float8 as uptime`;
    // A failover cuts every connection too, on a server that has long been up.
    const grace = this.wasConnected ? GRACE : GRACE - server?.uptime * SECOND;
    this.wasConnected = true;
    return { sql, graceIsOver: sleep(Math.max(0, grace)), toRetake: new Set(this.held) };
  }
}

async function retake(sql: ReservedSql, name: string): Promise<boolean> {
  const [row] = await sql`select pg_try_advisory_lock(hashtextextended(${`kiki:${name}`}, 0)) as got`;
  return row?.got === true;
}
