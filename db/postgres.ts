import { drizzle } from "drizzle-orm/postgres-js";
import { migrate } from "drizzle-orm/postgres-js/migrator";
import pg from "pg";
import postgres, { type Sql } from "postgres";
import { MIGRATIONS, type Store } from "./database.ts";
import { Locks, type SharedLocks } from "./locks.ts";

const CONNECTION = {
  onnotice: (): void => {},
  connect_timeout: 10,
  // The driver's own wait between reconnects grows to 20 s.
  backoff: (): number => 0.5,
};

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

  async function close(): Promise<void> {
    await Promise.all([queries.end({ timeout: 2 }), lockSession.end({ timeout: 2 }), jobPool.end()]);
  }

  try {
    await locks.exclusive("schema", () => migrate(db, MIGRATIONS));
  } catch (error) {
    await close();
    throw error;
  }
  return { kind: "postgres", db, locks, jobPool, close };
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
