import { PGlite } from "@electric-sql/pglite";
import { readMigrationFiles } from "drizzle-orm/migrator";
import { expect, it, onTestFinished } from "vitest";
import { MIGRATIONS } from "../../db/database.ts";

it("keeps format 1's pending changes as pending writes, and a review that was being created", async () => {
  const client = await PGlite.create();
  onTestFinished(() => client.close());
  const [first, ...later] = readMigrationFiles(MIGRATIONS).map(({ sql }) => sql.join(";"));
  await client.exec(`create schema if not exists kiki; ${first}`);
  const decide = {
    kind: "decide",
    round: 0,
    choice: "rejected",
    textHash: "h",
    userId: "U1",
    reason: "undo it",
  };
  const race = { round: 1, wrote: { assigneeAgentId: null }, restore: { assigneeAgentId: "a" } };
  for (const [id, intent] of [{ ...decide, attemptedAt: 1000 }, { ...race, kind: "undo" }, null].entries()) {
    await client.query(
      `insert into kiki.proposals (company_id, issue_id, identifier, title, summary, text_hash, text_changed, paths,
         migration, priority, author_name, proposed_at, status, gone, stalled, read_at, round, edited_since_decision,
         place, told, reminded_unassigned, intent)
       values ('c', $1, '', '', '', '', false, '[]', false, '', '', now(), 'backlog', false, false, now(), 0, false,
         'card', '{}', false, $2)`,
      [String(id), intent],
    );
  }
  await client.exec(
    "insert into kiki.reviews (company_id, project_id, slot, attempted_at) values ('c', 'p', now(), to_timestamp(2))",
  );
  for (const migration of later) await client.exec(migration);

  expect((await client.query("select intent from kiki.proposals order by issue_id")).rows).toEqual([
    { intent: { ...decide, write: { failures: 0, mayLandUntil: 24_000 } } },
    { intent: { ...race, kind: "restore", write: { failures: 0 } } },
    { intent: null },
  ]);
  expect((await client.query("select project_id from kiki.reviews")).rows).toEqual([{ project_id: "p" }]);
});
