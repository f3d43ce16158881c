import nock from "nock";
import { afterAll, afterEach, expect, it, onTestFinished, vi } from "vitest";
import { saveRecovery } from "../../db/company-state.ts";
import { createScheduler } from "../../schedulers/agenda.ts";
import type { Turn } from "../../schedulers/job.ts";
import { HOUR, later, MINUTE, SECOND } from "../../src/base/time.ts";
import { parseEnvironment } from "../../src/config/environment.ts";
import { raiseNotice } from "../../src/notices/notices.ts";
import { type Probes, serveHealth } from "../../src/operations/health.ts";
import type { JobProblem } from "../../src/operations/job-problems.ts";
import { tellOfRecovery } from "../../src/operations/start-notices.ts";
import { type Vitals, watchHealth } from "../../src/operations/watch-health.ts";
import { eventually } from "../sandbox/eventually.ts";
import { freePort } from "../sandbox/paperclip/free-port.ts";
import { shownText, startSlack } from "../sandbox/slack/index.ts";
import { NOCK_PAPERCLIP, testContext } from "../support/context.ts";
import { openTestStore } from "../support/database.ts";

const [store, slack] = await Promise.all([openTestStore(), startSlack()]);
afterAll(() => Promise.all([store.close(), slack.stop()]));
afterEach(() => {
  nock.cleanAll();
  slack.faults.clear();
  vi.useRealTimers();
});

async function watchedCompany() {
  const lead = slack.addUser();
  const settings = { channel: slack.addChannel({ members: [lead] }).id, leads: [lead.id] };
  const { ctx, deliver } = await testContext({ store, slack, settings });
  const paperclip = { hasCompany: true };
  nock(NOCK_PAPERCLIP)
    .persist()
    .get("/api/cli-auth/me")
    .reply(200, { isInstanceAdmin: true, companyIds: [], source: "local_implicit" })
    .get(`/api/companies/${ctx.company.id}`)
    .reply(() =>
      paperclip.hasCompany
        ? [200, { ...ctx.company, status: "active" }]
        : [404, { error: "Company not found" }],
    )
    .get("/api/health")
    .reply(200, { deploymentMode: "local_trusted" });

  const env = parseEnvironment({ KIKI_HEALTH_PORT: String(await freePort()) });
  const state: { jobs: JobProblem[]; probes?: Probes } = { jobs: [] };
  const probes: Probes = {
    companies: [ctx],
    waiting: new Set(),
    isConnected: () => true,
    jobProblems: async () => state.jobs,
  };
  state.probes = probes;
  const stop = await serveHealth(env, () => state.probes);
  onTestFinished(async () => void (await stop()));
  async function health() {
    const response = await fetch(`http://${env.KIKI_HEALTH_HOST}:${env.KIKI_HEALTH_PORT}/healthz`);
    return { status: response.status, ...((await response.json()) as { problems: string[] }) };
  }
  async function dms() {
    await deliver();
    return lead.dms().map((message) => shownText(message));
  }
  async function check(vitals: Vitals = {}) {
    await watchHealth(ctx, vitals, state.jobs);
    return dms();
  }
  return { ctx, env, paperclip, state, probes, health, check, dms };
}

const failing = (task: string, more: Partial<JobProblem> = {}): JobProblem => ({
  name: task,
  task,
  since: new Date(),
  reason: "<!channel> broke",
  carriesNotices: false,
  ...more,
});
const WELL = { status: 200, ok: true, problems: [] };

it("tells once of all the jobs that keep failing, fails /healthz with the reason, and says when it is over", async () => {
  const { state, health, check } = await watchedCompany();
  expect(await check()).toEqual([]);
  expect(await health()).toEqual(WELL);

  state.jobs = [failing("watch for stalls"), failing("look for proposals")];
  await check();
  expect(await check()).toEqual([
    expect.stringMatching(/all of its work.*watch for stalls.*broke.*proposals/s),
  ]);
  expect(await health()).toMatchObject({
    status: 503,
    problems: ["Acme: Kiki cannot watch for stalls: <!channel> broke", expect.stringContaining("proposals")],
  });

  state.jobs = [];
  expect(await check()).toEqual([expect.stringContaining("all of its work again")]);
  expect(await health()).toEqual(WELL);
});

it("tells of a deleted company, and not of the jobs that fail because of it", async () => {
  const { paperclip, state, health, check } = await watchedCompany();
  paperclip.hasCompany = false;
  state.jobs = [failing("watch for stalls", { service: "paperclip" })];
  expect(await check()).toEqual([expect.stringContaining("can no longer find Acme in Paperclip")]);
  expect((await health()).problems).toContain("Acme: Kiki can no longer find Acme in Paperclip");
});

it("leaves an outage to the notice that another part raised, and only warns of a lesser trouble", async () => {
  const { ctx, state, health, check } = await watchedCompany();
  const notice = { kind: "trouble", audience: "leads", since: ctx.now() } as const;
  await raiseNotice(ctx, {
    ...notice,
    key: "trouble:small",
    priority: "medium",
    headline: "A &lt;nuisance&gt;",
  });
  expect(await health()).toEqual({ ...WELL, warnings: ["Acme: A <nuisance>"] });
  await raiseNotice(ctx, {
    ...notice,
    key: "trouble:paperclip-down",
    priority: "high",
    headline: "It is down",
  });
  state.jobs = [failing("watch for stalls", { service: "paperclip" })];
  expect((await check()).join()).not.toContain("stalls");
  expect((await health()).status).toBe(503);
});

it("fails /healthz while Slack refuses the bot token, and sends no stale DM after it", async () => {
  const { ctx, health, check } = await watchedCompany();
  const revoked = slack.faults.add("*", { error: "token_revoked" }, { times: Number.POSITIVE_INFINITY });
  await watchHealth(ctx, {}, []);
  expect(await health()).toMatchObject({ status: 503, problems: [expect.stringContaining("token_revoked")] });
  revoked.clear();
  expect(await check()).toEqual([]);
  expect(await health()).toEqual(WELL);
});

it("tells of a full disk as the one cause, and of a socket only once it stays closed", async () => {
  const { check } = await watchedCompany();
  const disk = { folder: "/data", freeBytes: 1e6, backupFailure: "ENOSPC" };
  const socket = { closedSince: new Date(), isTokenRefused: false };
  expect(await check({ disk, isToldElsewhere: async () => true })).toEqual([]);
  expect(await check({ disk, socket })).toEqual([expect.stringContaining("disk is almost full")]);
  expect(await check({ socket: { ...socket, closedSince: later(new Date(), -HOUR) } })).toEqual([
    expect.stringContaining("has room on its disk"),
    expect.stringContaining("buttons and /kiki do not work"),
  ]);
});

it("says once what a recovery may have lost", async () => {
  const { ctx, dms } = await watchedCompany();
  const at = new Date();
  await saveRecovery(store.db, {
    at,
    state: "is damaged (x)",
    backupTakenAt: later(at, -HOUR),
    setAsideAs: "/a",
  });
  for (const _ of ["start", "restart"]) {
    await tellOfRecovery(ctx);
    expect(await dms()).toEqual([expect.stringMatching(/its backup of.*audit trail.*kept in \/a/s)]);
  }
});

it("counts a job's failures, and holds the alarm while no notice can go out", async () => {
  const { ctx } = await watchedCompany();
  let [isBroken, runs] = [true, 0];
  let turn: Turn | undefined;
  async function run(_ctx: unknown, _signal: unknown, given: Turn) {
    [turn, runs] = [given, runs + 1];
    if (isBroken) throw new Error("boom");
  }
  const jobs = [{ name: "post", task: "post", carriesNotices: true as const, every: () => SECOND, run }];
  const scheduler = await createScheduler(store, ctx.log);
  onTestFinished(() => scheduler.stop());
  await scheduler.add(ctx, jobs);
  await scheduler.start();
  await eventually(() => runs >= 3);
  expect(await scheduler.problems(ctx.company.id)).toEqual([]);

  // As when the host has slept: the turn that Agenda had taken lapses, and must be taken again.
  vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + MINUTE, shouldAdvanceTime: true });
  await eventually(async () => (await scheduler.problems(ctx.company.id))[0]?.reason === "boom");
  await eventually(async () => (await turn?.canReachPeople()) === false);
  isBroken = false;
  await eventually(() => turn?.canReachPeople());
});

it("fails /healthz while starting, when the jobs have stopped, and when the database fails", async () => {
  const { ctx, env, state, probes, health } = await watchedCompany();
  state.probes = undefined;
  expect(env.KIKI_HEALTH_HOST).toBe("127.0.0.1");
  expect((await health()).status).toBe(503);
  await expect(serveHealth(env, () => probes)).rejects.toThrow(/KIKI_HEALTH_PORT: Kiki cannot listen/);

  const scheduler = await createScheduler(store, ctx.log);
  await scheduler.add(ctx, [{ name: "tick", task: "tick", every: () => SECOND, run: async () => {} }]);
  await scheduler.start();
  let ahead = 0;
  state.probes = { ...probes, jobProblems: (id) => scheduler.problems(id, later(new Date(), ahead)) };
  expect(await health()).toEqual(WELL);
  await scheduler.stop();
  ahead = 2 * MINUTE;
  expect((await health()).problems).toEqual([expect.stringMatching(/cannot tick: .*does not start/)]);
  await store.jobPool.query("drop table notices cascade");
  expect((await health()).problems).toEqual(["the database does not answer"]);
});
