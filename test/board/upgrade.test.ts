import { PGlite } from "@electric-sql/pglite";
import { readMigrationFiles } from "drizzle-orm/migrator";
import { drizzle } from "drizzle-orm/pglite";
import { expect, it, onTestFinished } from "vitest";
import { writeState } from "../../db/company-state.ts";
import { MIGRATIONS } from "../../db/database.ts";
import { readMirrorState } from "../../src/board/mirror.ts";

const at = (hour: number) => new Date(Date.UTC(2026, 2, 1, hour, 0, 0, 123));

it("goes on from the earlier of format 1's cursors, and keeps its outage", async () => {
  const client = await PGlite.create();
  onTestFinished(() => client.close());
  const db = drizzle({ client, casing: "snake_case" });
  const scope = (id: string) => ({ db, company: { id } });
  const [first, ...later] = readMigrationFiles(MIGRATIONS).map(({ sql }) => sql.join(";"));
  await client.exec(`create schema if not exists kiki; ${first}`);

  await writeState(scope("both"), "reaper-cursor", { since: at(9), agents: {}, policy: "" });
  await writeState(scope("both"), "proposals.poll", { cursor: { since: +at(8) }, agentIds: [], unread: [] });
  await writeState(scope("both"), "reaper-outage", { from: at(1), to: at(2), misses: 3 });
  await writeState(scope("down"), "reaper-cursor", { since: at(9), agents: {}, policy: "" });
  await writeState(scope("down"), "reaper-outage", { from: at(10), misses: 3 });
  await writeState(scope("empty"), "reaper-cursor", { agents: {}, policy: "" });
  for (const migration of later) await client.exec(migration);

  expect(await readMirrorState(scope("both"))).toMatchObject({
    cursor: { since: at(8) },
    unobserved: [{ from: at(1), to: at(2) }],
  });
  expect(await readMirrorState(scope("down"))).toMatchObject({
    cursor: { since: at(9) },
    failure: { since: at(10) },
  });
  expect((await readMirrorState(scope("empty"))).cursor).toBeUndefined();
});
