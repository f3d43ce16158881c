import { join } from "node:path";
import { readMigrationFiles } from "drizzle-orm/migrator";
import { errorText, UserError } from "../src/base/errors.ts";
import { type Environment, variableError } from "../src/config/environment.ts";
import { migrationLevel } from "./backup/catalog.ts";
import { dump } from "./backup/dump.ts";
import { backupFolder, stamp, writeBackup } from "./backup/files.ts";
import { type Backup, verifyBackup } from "./backup/format.ts";
import { load } from "./backup/load.ts";
import type { Database, Store } from "./database.ts";
import { MIGRATIONS, sqlState } from "./database.ts";

// SQLSTATE: a refused login, an unknown database, missing rights.
const WRONG_ADDRESS = /^(?:28|3D|42501)/;

/** Only the driver in use is loaded: each costs memory. `damage` is what is known to be wrong with the embedded one. */
export async function openStore(env: Environment, damage?: string): Promise<Store> {
  if (!env.DATABASE_URL) return (await import("./embedded.ts")).openEmbedded(env.KIKI_DATA_DIR, damage);
  try {
    return await (await import("./postgres.ts")).openPostgres(env.DATABASE_URL);
  } catch (error) {
    throw WRONG_ADDRESS.test(sqlState(error)) ? refusal(error) : error;
  }
}

/** Reads without creating, migrating or changing anything. Undefined where Kiki has never run. */
export async function readStore<T>(
  env: Environment,
  read: (db: Database) => Promise<T>,
): Promise<T | undefined> {
  const readIfUsed = async (db: Database): Promise<T | undefined> =>
    (await migrationLevel(db)) === undefined ? undefined : read(db);
  if (!env.DATABASE_URL) return (await import("./embedded.ts")).readEmbedded(env.KIKI_DATA_DIR, readIfUsed);
  return (await import("./postgres.ts"))
    .withPostgres(env.DATABASE_URL, readIfUsed, { readOnly: true })
    .catch(explain);
}

/** As `readStore`, but in this release's tables. An older database is migrated as a copy in memory, and a missing one reads as empty. */
export async function readMigrated<T>(env: Environment, read: (db: Database) => Promise<T>): Promise<T> {
  const latest = readMigrationFiles(MIGRATIONS).at(-1)?.folderMillis ?? 0;
  const found = await readStore(env, async (db) =>
    ((await migrationLevel(db)) ?? 0) >= latest
      ? { output: await read(db) }
      : { old: await dump(db, new Date()) },
  );
  if (found && "output" in found) return found.output as T;
  const { openInMemory } = await import("./embedded.ts");
  const copy = await openInMemory(found?.old && (await verifyBackup("The database's copy", found.old)));
  return read(copy.readOnly).finally(copy.close);
}

/** Returns where what the database held before is kept, if it held anything. */
export async function restoreStore(env: Environment, backup: Backup, now: Date): Promise<string | undefined> {
  if (!env.DATABASE_URL)
    return (await import("./embedded.ts")).restoreEmbedded(env.KIKI_DATA_DIR, backup, now);

  async function replace(db: Database): Promise<string | undefined> {
    const before = await dump(db, now);
    const aside = join(backupFolder(env.KIKI_DATA_DIR), `before-restore-${stamp(now)}.backup.gz`);
    if (before) await writeBackup(aside, before);
    await load(db, backup);
    return before && aside;
  }
  return (await import("./postgres.ts"))
    .withPostgres(env.DATABASE_URL, replace, { alone: true })
    .catch(explain);
}

function refusal(error: unknown): UserError {
  return variableError(
    "DATABASE_URL",
    `Postgres refused it (${errorText(error)}). Check the user, the password and the database, and that the user may create the schema "kiki".`,
  );
}

/** For a command, which unlike the bot does not wait for the database to come back. */
function explain(error: unknown): never {
  if (error instanceof UserError || !sqlState(error)) throw error;
  if (WRONG_ADDRESS.test(sqlState(error))) throw refusal(error);
  throw variableError(
    "DATABASE_URL",
    `Postgres could not be used (${errorText(error)}). Check the address, and that the server runs.`,
  );
}
