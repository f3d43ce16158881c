import { existsSync, mkdirSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { PGlite } from "@electric-sql/pglite";
import { drizzle } from "drizzle-orm/pglite";
import { migrate } from "drizzle-orm/pglite/migrator";
import type { Pool } from "pg";
import { MIGRATIONS, type Store } from "./database.ts";
import { lockFolder } from "./folder-lock.ts";
import { Locks } from "./locks.ts";

export async function openEmbedded(dataFolder: string): Promise<Store> {
  const release = lockFolder(dataFolder);
  try {
    const folder = join(dataFolder, "database");
    if (!existsSync(folder)) await createDatabase(folder);
    const store = await storeOn(await PGlite.create(folder));
    return { ...store, close: () => store.close().finally(release) };
  } catch (error) {
    release();
    throw error;
  }
}

/** A database that is gone when it closes. */
export async function openInMemory(): Promise<Store> {
  return storeOn(await PGlite.create());
}

/** Made under another name, so that a kill in the middle leaves no half-made database. */
async function createDatabase(folder: string): Promise<void> {
  const draft = `${folder}.new`;
  rmSync(draft, { recursive: true, force: true });
  mkdirSync(draft, { mode: 0o700 });
  await (await PGlite.create(draft)).close();
  renameSync(draft, folder);
}

async function storeOn(client: PGlite): Promise<Store> {
  const db = drizzle(client, { casing: "snake_case" });
  await migrate(db, MIGRATIONS);
  await client.exec("set search_path to kiki");
  return { kind: "embedded", db, locks: new Locks(), jobPool: poolOver(client), close: () => client.close() };
}

/** The part of `pg.Pool` that Agenda uses. */
function poolOver(client: PGlite): Pool {
  async function query(text: string, values?: unknown[]): Promise<{ rows: unknown[]; rowCount: number }> {
    const result = values ? await client.query(text, values) : (await client.exec(text)).at(-1);
    return { rows: result?.rows ?? [], rowCount: result?.affectedRows || (result?.rows.length ?? 0) };
  }
  return { query, connect: async () => ({ query, release: () => {} }) } as unknown as Pool;
}
