import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { runInNewContext } from "node:vm";
import { type Extensions, PGlite, type Transaction } from "@electric-sql/pglite";
import { drizzle, type PgliteDatabase } from "drizzle-orm/pglite";
import type { Pool } from "pg";
import { nextTurn } from "../src/base/event-loop.ts";

/** Kiki's tables are small, and the system caches their files anyway. */
const SMALL_CACHE = ["-c", "shared_buffers=8MB"];
const DATA_INSIDE = "/pglite/data";

/** Without a folder, the database is a new one in memory. */
export function startPglite(folder?: string, extensions?: Extensions): Promise<PGlite> {
  return PGlite.create({
    dataDir: folder,
    extensions,
    startParams: [...PGlite.defaultStartParams, ...SMALL_CACHE],
    initDbStartParams: SMALL_CACHE,
  });
}

/** A closed PGlite holds hundreds of megabytes until a full collection, which an idle process may never have. */
export async function releaseClosed(): Promise<void> {
  await nextTurn();
  // `--expose-gc` reaches only contexts that are made after it was set.
  runInNewContext("globalThis.gc?.()");
}

/** Writes a database that is in memory to a new folder. PGlite's own way, through a tar file, takes 170 MB more. */
export async function saveTo(client: PGlite, folder: string): Promise<void> {
  await client.exec("checkpoint");
  const files = client.Module.FS;
  function copy(from: string, to: string): void {
    if (files.isDir(files.stat(from).mode)) {
      mkdirSync(to, { mode: 0o700 });
      for (const name of files.readdir(from)) {
        if (name !== "." && name !== "..") copy(`${from}/${name}`, join(to, name));
      }
    } else writeFileSync(to, files.readFile(from), { mode: 0o600 });
  }
  copy(DATA_INSIDE, folder);
}

export function drizzleOn(client: PGlite): PgliteDatabase {
  return drizzle({ client, casing: "snake_case" });
}

/** There is only one connection, so each use gets a transaction in which Postgres refuses to write. */
export function readOnlyOn(client: PGlite): PgliteDatabase {
  function transaction<T>(read: (tx: Transaction) => Promise<T>): Promise<T> {
    return client.transaction(async (tx) => {
      await tx.exec("set transaction read only");
      return read(tx);
    });
  }
  const query: PGlite["query"] = (...statement) => transaction((tx) => tx.query(...statement));
  return drizzleOn({ query, transaction } as PGlite);
}

/** The part of `pg.Pool` that Agenda uses. */
export function poolOver(client: PGlite): Pool {
  async function query(text: string, values?: unknown[]): Promise<{ rows: unknown[]; rowCount: number }> {
    const result = values ? await client.query(text, values) : (await client.exec(text)).at(-1);
    return { rows: result?.rows ?? [], rowCount: result?.affectedRows || (result?.rows.length ?? 0) };
  }
  return { query, connect: async () => ({ query, release: () => {} }) } as unknown as Pool;
}
