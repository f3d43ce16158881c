import { drizzle } from "drizzle-orm/postgres-js";
import { migrate } from "drizzle-orm/postgres-js/migrator";
import pg from "pg";
import postgres, { type Sql } from "postgres";
import { SECOND } from "../src/clock.ts";
import { UserError } from "../src/errors.ts";
import { type Database, MIGRATIONS, type Store } from "./database.ts";
import { Locks, type SharedLocks } from "./locks.ts";

const CONNECTION = {
  onnotice: (): void => {},
  connect_timeout: 10,
  // The driver's own wait between reconnects grows to 20 s.
  backoff: (): number => 0.5,
};

/** Shared by every process that has the database open. A restore needs it alone. */
const IN_USE = "kiki:in-use";

export async function openPostgres(url: string): Promise<Store> {
  const queries = postgres(url, { ...CONNECTION, max: 8 });
  // Advisory locks belong to a session, so theirs is never recycled.
  const lockSession = postgres(url, { ...CONNECTION, max: 1, max_lifetime: null });
  const jobPool = new pg.Pool({
    connectionString: url,
    max: 2,
    options: "-c search_path=kiki",
    connectionTimeoutMillis: 10_000,
  });
  // An idle connection that breaks is replaced on the next query; unheard, it would end the process.
  jobPool.on("error", () => {});
  const db = drizzle(queries, { casing: "snake_case" });
  const locks = new Locks(advisoryLocks(lockSession));

  const claimUse = async (): Promise<unknown> =>
    lockSession`select pg_advisory_lock_shared(hashtextextended(${IN_USE}, 0))`;
  // A restart of the database drops the claim.
  const reclaiming = setInterval(() => claimUse().catch(() => {}), 2 * SECOND).unref();

  async function close(): Promise<void> {
    clearInterval(reclaiming);
    await Promise.all([queries.end({ timeout: 2 }), lockSession.end({ timeout: 2 }), jobPool.end()]);
  }

  try {
    await claimUse();
    await locks.exclusive("schema", () => migrate(db, MIGRATIONS));
  } catch (error) {
    await close();
    throw error;
  }
  return { kind: "postgres", db, locks, jobPool, close };
}

/** One connection, with nothing migrated. With `alone`, no Kiki has the database open or can open it meanwhile. */
export async function withPostgres<T>(
  url: string,
  use: (db: Database) => Promise<T>,
  { alone = false }: { alone?: boolean } = {},
): Promise<T> {
  const session = postgres(url, { ...CONNECTION, max: 1, max_lifetime: null });
  try {
    if (alone) {
      const [row] = await session`select pg_try_advisory_lock(hashtextextended(${IN_USE}, 0)) as got`;
      if (!row?.got)
        throw new UserError("A Kiki process is using this database. Stop every one, and try again.");
    }
    return await use(drizzle(session, { casing: "snake_case" }));
  } finally {
    await session.end({ timeout: 2 });
  }
}

function advisoryLocks(session: Sql): SharedLocks {
  return {
    async tryLock(name) {
      const [row] = await session`select pg_try_advisory_lock(hashtextextended(${`kiki:${name}`}, 0)) as got`;
      return row?.got === true;
    },
    async unlock(name) {
      await session`select pg_advisory_unlock(hashtextextended(${`kiki:${name}`}, 0))`;
    },
  };
}
