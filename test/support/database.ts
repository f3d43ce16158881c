import { inject } from "vitest";
import type { Store } from "../../db/database.ts";
import { openInMemory } from "../../db/embedded.ts";
import { openPostgres } from "../../db/postgres.ts";
import { createDatabase } from "../sandbox/postgres.ts";

/** A new database's URL when the suite runs on Postgres, and undefined when it runs embedded. */
export async function testDatabaseUrl(): Promise<string | undefined> {
  const adminUrl = inject("postgresUrl");
  return adminUrl && createDatabase(adminUrl);
}

/** Takes seconds, so open one per file and give each test a company of its own. */
export async function openTestStore(): Promise<Store> {
  const url = await testDatabaseUrl();
  return url ? openPostgres(url) : openInMemory();
}
