import type { PgDatabase, PgQueryResultHKT } from "drizzle-orm/pg-core";
import type { Pool } from "pg";
import { packageFile } from "../src/base/package-file.ts";
import type { Locks } from "./locks.ts";

/** Either driver, or a transaction. Raw results differ between them, so stay in the query builder. */
export type Database = PgDatabase<PgQueryResultHKT>;

/** A database with a company to act for. A `CompanyContext` is one. */
export interface CompanyScope {
  db: Database;
  company: { id: string };
}

/** An open, migrated database. */
export interface Store {
  kind: "embedded" | "postgres";
  /** Only on the embedded database, which commands reach through the bot: `db`, unable to write. */
  readOnly?: Database;
  db: Database;
  locks: Locks;
  /** For Agenda, which speaks `pg`. Its tables land in the schema `kiki`. */
  jobPool: Pool;
  close(): Promise<void>;
}

export const MIGRATIONS = {
  migrationsFolder: packageFile("db/migrations"),
  migrationsSchema: "kiki",
  migrationsTable: "migrations",
};

/** The code that Postgres or the network gave a failure, under whatever wraps it. */
export function sqlState(error: unknown): string {
  if (!(error instanceof Error)) return "";
  return "code" in error ? String(error.code) : sqlState(error.cause);
}
