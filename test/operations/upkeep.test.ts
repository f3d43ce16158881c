import { afterAll, describe, expect, inject, it } from "vitest";
import { listAudit, recordAudit } from "../../db/audit.ts";
import { tidy } from "../../db/embedded.ts";
import { findMessage } from "../../db/messages.ts";
import { openPostgres, withPostgres } from "../../db/postgres.ts";
import { pruneHistory } from "../../db/pruning.ts";
import { startScheduler } from "../../schedulers/agenda.ts";
import { DAY, later, MINUTE, SECOND } from "../../src/base/time.ts";
import { parseEnvironment } from "../../src/config/environment.ts";
import { auditCommand } from "../../src/operations/audit-command.ts";
import { auditLines } from "../../src/operations/audit-lines.ts";
import { type Probes, serveHealth } from "../../src/operations/health.ts";
import { postOnce } from "../../src/slack/outbox.ts";
import { eventually } from "../sandbox/eventually.ts";
import { freePort } from "../sandbox/paperclip/free-port.ts";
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

it("fails /healthz while starting, when the jobs have stopped, and when the database fails", async (t) => {
  const { ctx } = await newCompany();
  const env = parseEnvironment({ KIKI_HEALTH_PORT: String(await freePort()) });
  let probes: Probes | undefined;
  t.onTestFinished(async () => void (await stop()));
  const stop = await serveHealth(env, () => probes);
  const health = () => fetch(`http://${env.KIKI_HEALTH_HOST}:${env.KIKI_HEALTH_PORT}/healthz`);
  expect(env.KIKI_HEALTH_HOST).toBe("127.0.0.1");
  expect((await health()).status).toBe(503);
  await expect(serveHealth(env, () => probes)).rejects.toThrow(/KIKI_HEALTH_PORT: Kiki cannot listen/);

  const scheduler = await startScheduler(store, ctx.log);
  await scheduler.add(ctx, [{ name: "tick", every: () => SECOND, run: async () => {} }]);
  let ahead = 0;
  probes = {
    isConnected: () => true,
    deadJobs: async () =>
      (await scheduler.problems(ctx.company.id, later(new Date(), ahead))).map(({ name }) => name),
  };
  await eventually(async () => (await health()).ok);
  await scheduler.stop();
  ahead = MINUTE;
  expect(await (await health()).json()).toEqual({
    ok: false,
    problems: [expect.stringMatching(/job tick/)],
  });
  await store.jobPool.query("drop table agenda_jobs");
  expect(await (await health()).json()).toEqual({ ok: false, problems: ["the database does not answer"] });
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
