import { existsSync, renameSync, rmSync } from "node:fs";
import type { PGlite } from "@electric-sql/pglite";
import { migrate } from "drizzle-orm/pglite/migrator";
import { MINUTE } from "../src/base/time.ts";
import { backupFolder, latestBackup, readBackup, stamp } from "./backup/files.ts";
import type { Backup } from "./backup/format.ts";
import { load } from "./backup/load.ts";
import { type Recovery, saveRecovery } from "./company-state.ts";
import { DamageError, withCheckedCopy } from "./damage.ts";
import { databaseFolder, lockFolder } from "./data-folder.ts";
import { type Database, MIGRATIONS, type Store } from "./database.ts";
import { Locks } from "./locks.ts";
import { drizzleOn, poolOver, readOnlyOn, releaseClosed, saveTo, startPglite } from "./pglite.ts";

const TIDY_EVERY = 5 * MINUTE;

type EmbeddedStore = Required<Store>;

/** Makes the database at the first start, and replaces one that is damaged or gone. */
export async function openEmbedded(dataFolder: string, knownDamage?: string): Promise<EmbeddedStore> {
  const release = lockFolder(dataFolder);
  try {
    const folder = databaseFolder(dataFolder);
    const damage = knownDamage ?? (await findDamage(dataFolder));
    if (damage) await recover(dataFolder, damage, new Date());
    else if (!existsSync(folder)) await replaceDatabase(folder);
    const store = await storeOn(await startPglite(folder));
    return { ...store, close: () => store.close().finally(release) };
  } catch (error) {
    release();
    throw error;
  }
}

/** A database that is gone when it closes. */
export async function openInMemory(backup?: Backup): Promise<EmbeddedStore> {
  const client = await startPglite();
  await releaseClosed();
  if (backup) await load(drizzleOn(client), backup);
  return storeOn(client);
}

/** Reads without changing or migrating anything. Undefined before the first start. */
export async function readEmbedded<T>(
  dataFolder: string,
  read: (db: Database) => Promise<T>,
): Promise<T | undefined> {
  if (!existsSync(dataFolder)) return undefined;
  const release = lockFolder(dataFolder);
  try {
    if (!(await hasDatabase(dataFolder))) return undefined;
    return await withCheckedCopy(dataFolder, (copy) => read(readOnlyOn(copy)));
  } finally {
    release();
  }
}

/** Never opens the present database, which may be damaged. Returns where that is now. */
export async function restoreEmbedded(
  dataFolder: string,
  backup: Backup,
  now: Date,
): Promise<string | undefined> {
  const release = lockFolder(dataFolder);
  try {
    const folder = databaseFolder(dataFolder);
    const aside = existsSync(folder) ? `${folder}.before-restore-${stamp(now)}` : undefined;
    await replaceDatabase(folder, { backup, aside });
    return aside;
  } finally {
    release();
  }
}

/** False before the first start. A database that is gone while its backups are there has been lost. */
async function hasDatabase(dataFolder: string): Promise<boolean> {
  if (existsSync(databaseFolder(dataFolder))) return true;
  if (!(await latestBackup(dataFolder))) return false;
  throw new DamageError(dataFolder, `is missing, though ${backupFolder(dataFolder)} holds backups of it`);
}

async function findDamage(dataFolder: string): Promise<string | undefined> {
  try {
    if (await hasDatabase(dataFolder)) await withCheckedCopy(dataFolder, async () => {});
    return undefined;
  } catch (error) {
    if (error instanceof DamageError) return error.state;
    throw error;
  }
}

/** The new database holds the record of this, so the leads hear of it even if Kiki dies next. */
async function recover(dataFolder: string, state: string, now: Date): Promise<void> {
  const folder = databaseFolder(dataFolder);
  const latest = await latestBackup(dataFolder);
  const backup = latest && (await readBackup(latest.file));
  const aside = existsSync(folder) ? `${folder}.damaged-${stamp(now)}` : undefined;
  const recovery = { at: now, state, backupTakenAt: backup && new Date(backup.takenAt), setAsideAs: aside };
  await replaceDatabase(folder, { backup, aside, recovery });
}

interface Replacement {
  backup?: Backup;
  /** Where the present folder goes. */
  aside?: string;
  recovery?: Recovery;
}

/** The new one is made under another name, so that a kill in the middle leaves no half-made database. */
async function replaceDatabase(folder: string, replacement: Replacement = {}): Promise<void> {
  const draft = `${folder}.new`;
  rmSync(draft, { recursive: true, force: true });
  await writeDraft(draft, replacement);
  await releaseClosed();
  if (replacement.aside) renameSync(folder, replacement.aside);
  renameSync(draft, folder);
}

async function writeDraft(draft: string, { backup, recovery }: Replacement): Promise<void> {
  const client = await startPglite();
  try {
    await releaseClosed();
    const db = drizzleOn(client);
    await (backup ? load(db, backup) : migrate(db, MIGRATIONS));
    if (recovery) await saveRecovery(db, recovery);
    await saveTo(client, draft);
  } finally {
    await client.close();
  }
}

export async function storeOn(client: PGlite): Promise<EmbeddedStore> {
  const db = drizzleOn(client);
  await migrate(db, MIGRATIONS);
  await client.exec("set search_path to kiki");
  // A failure here also fails the next backup, which reports it.
  const tidying = setInterval(() => tidy(db).catch(() => {}), TIDY_EVERY).unref();
  function close(): Promise<void> {
    clearInterval(tidying);
    return client.close();
  }
  const jobPool = poolOver(client);
  return { kind: "embedded", db, readOnly: readOnlyOn(client), jobPool, locks: new Locks(), close };
}

/** PGlite has neither autovacuum nor a checkpointer, so dead rows and the WAL would grow for ever. */
export async function tidy(db: Database): Promise<void> {
  await db.execute("vacuum");
  await db.execute("checkpoint");
}
