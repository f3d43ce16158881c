import postgres from "postgres";
import { expect, inject, it } from "vitest";
import { startPostgres } from "./postgres.ts";

async function query(url: string, statement: string) {
  const sql = postgres(url, { max: 1 });
  return sql.unsafe(statement).finally(() => sql.end());
}

// The suite on PGlite must pass on a machine that has no Postgres.
it.runIf(inject("postgresUrl"))("keeps databases apart and across a restart", async ({ onTestFinished }) => {
  const server = await startPostgres();
  onTestFinished(server.stop);
  const [first, second] = [await server.createDatabase(), await server.createDatabase()];
  await query(first, "create table notes as select 'é' as body");

  await server.restart(() => expect(query(first, "select 1")).rejects.toThrow("ECONNREFUSED"));

  expect(await query(first, "select body from notes")).toEqual([{ body: "é" }]);
  await expect(query(second, "select body from notes")).rejects.toThrow("does not exist");
  await server.stop();
  await expect(query(first, "select 1")).rejects.toThrow("ECONNREFUSED");
});
