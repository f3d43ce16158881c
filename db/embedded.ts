import { existsSync, mkdirSync, renameSync, rmSync } from "node:fs";
import type { PGlite } from "@electric-sql/pglite";
import { migrate } from "drizzle-orm/pglite/migrator";
import { MINUTE } from "../src/base/time.ts";
import { stamp } from "./backup/files.ts";
import type { Backup } from "./backup/format.ts";
import { load } from "./backup/load.ts";
import { withCheckedCopy } from "./damage.ts";
import { type Database, MIGRATIONS, type Store } from "./database.ts";
import { databaseFolder, hasDatabase } from "./embedded-folder.ts";
import { lockFolder } from "./folder-lock.ts";
import { Locks } from "./locks.ts";
import { drizzleOn, poolOver, startPglite } from "./pglite.ts";

export const TIDY_EVERY = 5 * MINUTE;

export async function openEmbedded(dataFolder: string): Promise<Store> {
  const release = lockFolder(dataFolder);
  try {
    const folder = databaseFolder(dataFolder);
    if (await hasDatabase(dataFolder)) await withCheckedCopy(dataFolder, async () => {});
    else renameSync(await draftDatabase(folder), folder);
    const store = await storeOn(await startPglite(folder));
    return { ...store, close: () => store.close().finally(release) };
  } catch (error) {
    release();
    throw error;
  }
}

/** A database that is gone when it closes. */
export async function openInMemory(backup?: Backup): Promise<Store> {
  const client = await startPglite();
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
    return await withCheckedCopy(dataFolder, (copy) => read(drizzleOn(copy)));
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
    const draft = await draftDatabase(folder, backup);
    const aside = existsSync(folder) ? `${folder}.before-restore-${stamp(now)}` : undefined;
    if (aside) renameSync(folder, aside);
    renameSync(draft, folder);
    return aside;
  } finally {
    release();
  }
}

/** Made under another name, so that a kill in the middle leaves no half-made database. */
async function draftDatabase(folder: string, backup?: Backup): Promise<string> {
  const draft = `${folder}.new`;
  rmSync(draft, { recursive: true, force: true });
  mkdirSync(draft, { mode: 0o700 });
  const client = await startPglite(draft);
  try {
    if (backup) await load(drizzleOn(client), backup);
  } finally {
    await client.close();
  }
  return draft;
}

async function storeOn(client: PGlite): Promise<Store> {
  const db = drizzleOn(client);
  await migrate(db, MIGRATIONS);
  await client.exec("set search_path to kiki");
  // A failure here also fails the next backup, which reports it.
  const tidying = setInterval(() => tidy(db).catch(() => {}), TIDY_EVERY).unref();
  function close(): Promise<void> {
    clearInterval(tidying);
    return client.close();
  }
  return { kind: "embedded", db, jobPool: poolOver(client), locks: new Locks(), close };
}

/** PGlite has neither autovacuum nor a checkpointer, so dead rows and the WAL would grow for ever. */
export async function tidy(db: Database): Promise<void> {
  await db.execute("vacuum");
  await db.execute("checkpoint");
}
