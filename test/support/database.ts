import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { PGlite } from "@electric-sql/pglite";
import { inject } from "vitest";
import writeFileAtomic from "write-file-atomic";
import type { Store } from "../../db/database.ts";
import { storeOn } from "../../db/embedded.ts";
import { startPglite } from "../../db/pglite.ts";
import { openPostgres } from "../../db/postgres.ts";
import { createDatabase } from "../sandbox/postgres.ts";

/** A new database's URL when the suite runs on Postgres, and undefined when it runs embedded. */
export async function testDatabaseUrl(): Promise<string | undefined> {
  const adminUrl = inject("postgresUrl");
  return adminUrl && createDatabase(adminUrl);
}

/** Takes most of a second, so open one per file and give each test a company of its own. */
export async function openTestStore(): Promise<Store> {
  const url = await testDatabaseUrl();
  return url ? openPostgres(url) : storeOn(await emptyPglite());
}

/** Loading a copy takes a fifth of the time that making one does. */
async function emptyPglite(): Promise<PGlite> {
  const file = inject("emptyDatabaseFile");
  if (existsSync(file)) return PGlite.create({ loadDataDir: new Blob([await readFile(file)]) });
  const client = await startPglite();
  await writeFileAtomic(file, Buffer.from(await (await client.dumpDataDir("none")).arrayBuffer()));
  return client;
}
