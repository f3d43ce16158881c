import type { TestProject } from "vitest/node";
import { startPostgres } from "./postgres.ts";

declare module "vitest" {
  interface ProvidedContext {
    /** An admin URL for `createDatabase` when the suite runs on Postgres; unset when it runs on PGlite. */
    postgresUrl: string | undefined;
  }
}

export default async function setup(project: TestProject): Promise<(() => Promise<void>) | undefined> {
  const database = process.env.KIKI_TEST_DATABASE || "pglite";
  if (database !== "pglite" && database !== "postgres") {
    throw new Error(`KIKI_TEST_DATABASE is "${database}". Use "pglite" or "postgres".`);
  }
  const server = database === "postgres" ? await startPostgres() : undefined;
  project.provide("postgresUrl", server?.url);
  return server?.stop;
}
