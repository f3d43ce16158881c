import { drizzle, type PostgresJsDatabase } from "drizzle-orm/postgres-js";
import { migrate } from "drizzle-orm/postgres-js/migrator";
import pg from "pg";
import postgres from "postgres";
import { UserError } from "../src/base/errors.ts";
import { SECOND } from "../src/base/time.ts";
import { AdvisoryLocks, IN_USE } from "./advisory-locks.ts";
import { MIGRATIONS, type Store } from "./database.ts";
import { Locks } from "./locks.ts";
import { type Route, workingRoute } from "./postgres-tls.ts";

const CONNECTION = {
  onnotice: (): void => {},
  connect_timeout: 10,
  // The driver's own wait between reconnects grows to 20 s.
  backoff: (): number => 0.5,
};

/** Has the server drop a vanished process's connections, and their locks, in 25 s and not in two hours. */
const KEEPALIVE = {
  tcp_keepalives_idle: 10,
  tcp_keepalives_interval: 5,
  tcp_keepalives_count: 3,
  tcp_user_timeout: 25 * SECOND,
};

/** Without a `timeout`, a query to a server that has vanished would hold up its job for many minutes. */
export async function openPostgres(address: string, timeout = 30 * SECOND): Promise<Store> {
  const { url, ssl } = await workingRoute(address, connectOnce);
  const options = { ...CONNECTION, ssl, query_timeout: timeout / SECOND, connection: KEEPALIVE };
  const queries = postgres(url, { ...options, max: 6 });
  const advisoryLocks = new AdvisoryLocks(() => postgres(url, { ...options, max: 1, max_lifetime: null }));
  const jobPool = new pg.Pool({
    connectionString: url,
    // A copy, as `pg` hides the key in what it is given.
    ssl: ssl && { ...ssl },
    max: 2,
    options: "-c search_path=kiki",
    connectionTimeoutMillis: 10_000,
    query_timeout: timeout,
  });
  // A connection that breaks is replaced on the next query; unheard, it would end the process.
  // The pool hears only its idle ones, and Agenda does not listen to those that it takes out.
  jobPool.on("error", () => {}).on("connect", (client) => client.on("error", () => {}));
  const db = drizzle(queries, { casing: "snake_case" });
  const locks = new Locks(advisoryLocks);

  async function close(): Promise<void> {
    await Promise.all([queries.end({ timeout: 2 }), advisoryLocks.close(), jobPool.end()]);
  }

  try {
    // On a connection of its own, as a migration may take longer than any query should.
    await locks.exclusive("schema", () => withPostgres(address, (session) => migrate(session, MIGRATIONS)));
  } catch (error) {
    await close();
    throw error;
  }
  return { kind: "postgres", db, locks, jobPool, close };
}

async function connectOnce({ url, ssl }: Route): Promise<void> {
  const session = postgres(url, { ...CONNECTION, ssl, max: 1, query_timeout: CONNECTION.connect_timeout });
  await session`select 1`.finally(() => session.end({ timeout: 2 }));
}

/**
 * One connection, with nothing migrated. With `alone`, no Kiki has the database open or can open it
 * meanwhile. With `readOnly`, the server refuses every write.
 */
export async function withPostgres<T>(
  address: string,
  use: (db: PostgresJsDatabase) => Promise<T>,
  { alone = false, readOnly = false }: { alone?: boolean; readOnly?: boolean } = {},
): Promise<T> {
  const connection = readOnly ? { default_transaction_read_only: true } : {};
  const { url, ssl } = await workingRoute(address, connectOnce);
  const session = postgres(url, { ...CONNECTION, ssl, max: 1, max_lifetime: null, connection });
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
