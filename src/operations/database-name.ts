import type { Environment } from "../config/environment.ts";

/** For messages: without the user and the password. */
export function databaseName(env: Environment): string {
  if (!env.DATABASE_URL) return `the embedded database in ${env.KIKI_DATA_DIR}`;
  const { host, pathname } = new URL(env.DATABASE_URL);
  return `Postgres at ${host}${pathname}`;
}
