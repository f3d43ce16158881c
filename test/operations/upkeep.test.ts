import { afterAll, describe, expect, inject, it } from "vitest";
import { listAudit, recordAudit } from "../../db/audit.ts";
import { tidy } from "../../db/embedded.ts";
import { findMessage } from "../../db/messages.ts";
import { openPostgres, withPostgres } from "../../db/postgres.ts";
import { pruneHistory } from "../../db/pruning.ts";
import { DAY } from "../../src/base/time.ts";
import { auditCommand, auditLines } from "../../src/operations/audit.ts";
import { postOnce } from "../../src/slack/outbox.ts";
import { eventually } from "../sandbox/eventually.ts";
import { startSlack } from "../sandbox/slack/index.ts";
import { testContext } from "../support/context.ts";
import { openTestStore, testDatabaseUrl } from "../support/database.ts";

const [store, slack] = await Promise.all([openTestStore(), startSlack()]);
afterAll(() => Promise.all([store.close(), slack.stop()]));
const lead = slack.addUser();
const channel = slack.addChannel({ members: [lead] });
const newCompany = () => testContext({ store, slack, settings: { channel: channel.id, leads: [lead.id] } });
const entry = { issue: "ACM-1", actor: "kiki", action: "test" };

it("prunes a company's history after a year, and never a message's key", async () => {
  const [{ ctx, advance }, other] = [await newCompany(), await newCompany()];
  await postOnce(ctx, "card:1", "A card");
  for (const scope of [ctx, other.ctx]) await recordAudit(scope, { ...entry, detail: "old" });
  advance(2 * DAY);
  await recordAudit(ctx, { ...entry, detail: "younger" });
  advance(364 * DAY);
  await pruneHistory(ctx, ctx.now());
  expect(await listAudit(store.db, { companyId: ctx.company.id })).toMatchObject([{ detail: "younger" }]);
  expect(await listAudit(store.db, { companyId: other.ctx.company.id })).toHaveLength(1);
  expect(await findMessage(ctx, "card:1")).toBeDefined();
});

it("shows outside text in the audit trail as text, and only to its own company", async () => {
  const [{ ctx }, other] = [await newCompany(), await newCompany()];
  const detail = "<!channel>\n\u001b[2J\u009b\u2028";
  await recordAudit(ctx, { ...entry, issue: "ACM-9", actor: "<!here>", detail });
  const ask = async (scope: typeof ctx, args: string) =>
    JSON.stringify(await auditCommand.run({ ctx: scope, userId: lead.id, args }));
  expect(await ask(ctx, "ACM-9")).toContain("&lt;!here&gt; · &lt;!channel&gt; [2J");
  expect(await ask(other.ctx, "ACM-9")).toContain("no record");
  expect(await ask(ctx, "")).toContain("Name one issue");
  const [line = ""] = await auditLines(store.db, { issue: "ACM-9" });
  expect(line).toMatch(/^[ -~]+$/);
  expect(JSON.parse(line).detail).toBe(detail);
});

describe.runIf(store.kind === "embedded")("tidying the embedded database", () => {
  it("frees dead rows for reuse, and lets go of the WAL", async () => {
    const sql = async (text: string) => (await store.jobPool.query(text)).rows[0];
    await sql("create table churn as select n from generate_series(1, 1000) n");
    const sizes = [];
    for (let round = 0; round < 6; round++) {
      await sql("do $$ begin for i in 1..10 loop update churn set n = n + 1; end loop; end $$");
      await tidy(store.db);
      sizes.push(Number((await sql("select pg_relation_size('churn')::text as size")).size));
    }
    expect(sizes.at(-1)).toBeLessThan(1.5 * (sizes[0] ?? 0));
    const { behind } = await sql(
      "select (pg_current_wal_lsn() - redo_lsn)::int as behind from pg_control_checkpoint()",
    );
    expect(behind).toBeLessThan(100_000);
  });
});

describe.runIf(inject("postgresUrl"))("a restore on Postgres", () => {
  it("is refused while a Kiki has the database open, even after its connections were cut", async () => {
    const url = (await testDatabaseUrl()) as string;
    const alone = () =>
      withPostgres(url, async () => "alone", { alone: true }).catch((error) => error.message);
    const bot = await openPostgres(url);
    expect(await alone()).toContain("A Kiki process is using");
    await withPostgres(url, (db) =>
      db.execute(`select pg_terminate_backend(pid, 30000) from pg_stat_activity
        where datname = current_database() and pid <> pg_backend_pid()`),
    );
    await eventually(async () => (await alone()).includes("A Kiki process is using"));
    await bot.close();
    await eventually(async () => (await alone()) === "alone");
  });
});
