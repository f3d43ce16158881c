import { PGlite } from "@electric-sql/pglite";
import { readMigrationFiles } from "drizzle-orm/migrator";
import { drizzle } from "drizzle-orm/pglite";
import { expect, it, onTestFinished } from "vitest";
import { writeState } from "../../db/company-state.ts";
import { MIGRATIONS } from "../../db/database.ts";
import { copiesOf, listStanding } from "../../db/notices.ts";

const stop = [{ type: "actions", elements: [{ action_id: "stop" }] }];

/** The group key of each kind of DM, and what format 1 saved while it was open, and once it was over. */
const DMS: [string, object, object][] = [
  [
    "stall:agent:hung:",
    { text: "Hung", payload: { open: true } },
    { text: "Over", payload: { open: false } },
  ],
  ["paperclip-down:", { text: "*Paperclip is down for Acme*: …\nUntil…" }, { text: "Paperclip was down" }],
  ["unreadable:", { text: "*Kiki keeps failing to read 1 issue*" }, { text: "Kiki could not read some" }],
  ["key-expiring:", { text: "*Kiki's Paperclip key expires*" }, { text: "*Resolved:*" }],
  [
    "instructions:contested:",
    { text: "*Kiki cannot keep*" },
    { text: "Resolved", payload: { closed: true } },
  ],
  ["skipped:issue:", { text: "Skipped", blocks: stop }, { text: "Returned", blocks: [] }],
];

it("makes a notice of each of format 1's DMs that is still open, with its issues and who has had it", async () => {
  const client = await PGlite.create();
  onTestFinished(() => client.close());
  const scope = { db: drizzle({ client, casing: "snake_case" }), company: { id: "acme" } };
  const [first, ...later] = readMigrationFiles(MIGRATIONS).map(({ sql }) => sql.join(";"));
  await client.exec(`create schema if not exists kiki; ${first}`);
  for (const [prefix, ...contents] of DMS) {
    for (const [index, content] of contents.entries()) {
      // Ben's waits for the end of the quiet hours.
      await client.query(
        `insert into kiki.messages (company_id, key, group_key, user_id, ts, content, content_hash, created_at)
         select 'acme', $1 || '@' || lead, $1, lead, ts, $2, '', now()
         from (values ('ana', '1.0'), ('ben', null)) as leads (lead, ts)`,
        [prefix + index, content],
      );
    }
  }
  await writeState(scope, "key-notice", "key-expiring:0");
  await client.exec(
    `insert into kiki.alerts (company_id, issue_id, agent_id, topic, ref, view, raised_at, incident, closed_at)
     select 'acme', issue, 'agent', 'hung', '', '{}', now(), 'stall:agent:hung:0', closed_at
     from (values ('stuck', null), ('recovered', now())) as issues (issue, closed_at)`,
  );
  for (const migration of later) await client.exec(migration);

  const standing = await listStanding(scope, {});
  expect(standing.map(({ key }) => key).sort()).toEqual(DMS.map(([prefix]) => `${prefix}0`).sort());
  expect(await listStanding(scope, { issueId: "stuck" })).toMatchObject([
    { kind: "stall", issueIds: ["stuck"] },
  ]);
  expect(await copiesOf(scope, "stall:agent:hung:0")).toMatchObject([
    { userId: "ana", messageKey: "stall:agent:hung:0@ana", shownAt: expect.any(Date) },
    { userId: "ben", shownAt: null },
  ]);
});
