import { rm } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import postgres from "postgres";
import { afterAll, describe, expect, inject, it, vi } from "vitest";
import { HOUR } from "../../src/base/time.ts";
import { eventually } from "../sandbox/eventually.ts";
import { startKiki } from "../sandbox/kiki-process.ts";
import { createCompany } from "../sandbox/paperclip/company.ts";
import { delegate, type Step } from "../sandbox/paperclip/script.ts";
import { buttonsOf, type Message, type Person, shownText, startSlack } from "../sandbox/slack/index.ts";
import { fileTheNext, plantTimerRuns, TIMER } from "./plant.ts";

vi.setConfig({ maxConcurrency: 8 });

const PATIENTLY = { timeout: 240_000, interval: 500 };
const paperclip = inject("paperclip");
const sql = postgres(paperclip.databaseUrl ?? "", { max: 2 });
const slack = await startSlack({ triggerMs: 60_000 });

/** Each has a company and people of its own, so a test can say that nobody else was disturbed. */
async function openTeam(name: string) {
  const [lead, approver] = ["Lead", "Approver"].map((role) =>
    slack.addUser({ name: `${role} of ${name}`, tz: "UTC" }),
  ) as [Person, Person];
  const channel = slack.addChannel({ name, members: [lead, approver] });
  const company = await createCompany(paperclip);
  const among = (messages: () => Message[], text: RegExp) =>
    eventually(
      () => {
        const found = messages().findLast((message) => text.test(shownText(message)));
        if (!found) throw new Error(messages().map(shownText).join("\n--\n"));
        return found;
      },
      { ...PATIENTLY, what: String(text) },
    );
  return {
    ...{ lead, approver, channel, company },
    dm: (text: RegExp, person = lead) => among(() => person.dms(), text),
    posted: (text: RegExp) => among(() => channel.messages(), text),
    asking: (person = lead) => person.dms().filter((dm) => buttonsOf(dm).length > 0),
    command: async (line: string, person = lead) => (await person.command(line, channel)).reply(/./),
  };
}

const teams = await Promise.all(["timers", "chains", "runs", "money", "people"].map(openTeam));
type Team = (typeof teams)[number];
const [timers, chains, runs, money, people] = teams as [Team, Team, Team, Team, Team];
const kiki = await startKiki({
  config: {
    companies: teams.map(({ company, channel, lead, approver }) => ({
      ...{ company: company.name, channel: channel.id, leads: [lead.id], approvers: [approver.id] },
      reaper: { every: "3s", silentAfter: company === people.company ? "10s" : "30m" },
      ...{ requests: { every: "3s" }, digest: false, signals: false },
    })),
  },
  env: { ...slack.env, PAPERCLIP_URL: paperclip.url },
});
afterAll(async () => {
  await kiki.stop();
  await Promise.all([slack.stop(), sql.end(), ...teams.map(({ company }) => company.dispose())]);
  expect(slack.refusals.filter(({ error }) => error !== "users_not_found")).toEqual([]);
});

async function timerAgent(name: string, count: number, wroteOn?: string) {
  const { company } = timers;
  const agent = await company.createAgent({ name, runtimeConfig: { heartbeat: TIMER, note: "keep me" } });
  await plantTimerRuns(sql, { companyId: company.id, agentId: agent.id, count, wroteOn });
  return agent;
}

function book(
  { company }: Team,
  dollars: number,
  on: { agentId: string; issueId?: string; projectId?: string },
) {
  return company.spend(dollars, on);
}

describe.concurrent("waste", { timeout: 600_000 }, () => {
  it("a timer that idles 40 times gets one notice, and Skip idle runs keeps its other settings", async () => {
    const { company, lead, dm } = timers;
    const work = await company.createIssue({ status: "done" });
    await timerAgent("Napper", 3);
    await timerAgent("Picker", 25, work.id);
    const idler = await timerAgent("Idler", 40);
    const before = await company.request("GET", `/agents/${idler.id}`);
    const notice = await dm(/Idler keeps waking up with nothing to do/);
    expect(shownText(notice)).toMatch(/Low[\s\S]*40 runs[\s\S]*\(400K tokens\)/);
    expect(lead.dms()).toEqual([notice]);
    expect(shownText(await timers.command("/kiki status"))).toContain("Idler keeps waking up");

    await lead.click(notice, "Skip idle runs");
    await dm(/set Idler to skip idle runs/);
    const after = await company.request("GET", `/agents/${idler.id}`);
    const heartbeat = { ...before.runtimeConfig.heartbeat, skipTimerWhenNoActionableWork: true };
    expect(after.runtimeConfig).toEqual({ ...before.runtimeConfig, note: "keep me", heartbeat });
    expect(after.adapterConfig).toEqual(before.adapterConfig);
    const beat = await company.request("POST", `/agents/${idler.id}/wakeup`, { source: "timer" });
    expect(beat.status).toBe("skipped");

    await timerAgent("Watchman", 20);
    await lead.click(await dm(/Watchman keeps waking up/), "That is intended");
    await timers.posted(/it is intended that Watchman/);
  });

  it("an agent that files its next issue without end gets one DM, and a wide plan none", async () => {
    const { company, lead, dm } = chains;
    const steps = Array.from({ length: 20 }, (_, index) => delegate(`Step ${index}`, null));
    const planner = await company.createAgent({
      name: "Planner",
      script: [...steps, { do: "status", status: "done" }],
    });
    const runaway = await company.createAgent({ name: "Runaway", script: fileTheNext });
    for (const { id } of [planner, runaway]) await company.createIssue({ assigneeAgentId: id });
    const notice = await dm(/Runaway keeps filing new work/);
    const filedBy = async ({ id }: { id: string }) =>
      (await company.issues()).filter(({ createdByAgentId }) => createdByAgentId === id).length;
    expect([await filedBy(planner), (await filedBy(runaway)) >= 10]).toEqual([20, true]);
    expect(lead.dms()).toEqual([notice]);
    expect(await company.request("GET", `/agents/${runaway.id}`)).toMatchObject({ pausedAt: null });

    await lead.click(notice, "Pause agent");
    await eventually(() => shownText(notice).includes("Runaway is paused."), PATIENTLY);
    expect(chains.asking()).toEqual([]);
  });

  it("a run that prints for six hours gets one DM, and stays stopped once a lead stops it", async () => {
    const { company, lead, dm } = runs;
    async function printer(name: string, hours: number) {
      const agent = await company.createAgent({ name, script: "print-forever" });
      const issue = await company.createIssue({ assigneeAgentId: agent.id });
      await eventually(async () => (await agent.recordedRuns()).length > 0, PATIENTLY);
      await sql`update heartbeat_runs set started_at = ${new Date(Date.now() - hours * HOUR)} where agent_id = ${agent.id}`;
      return issue;
    }
    const [young, kept, stopped] = await Promise.all([
      printer("Young", 1),
      printer("Kept", 4),
      printer("Old", 6.1),
    ]);
    const [keep, stop] = [
      await dm(/Kept has been running for over 3 ?h/),
      await dm(/Old has been running for over 6 ?h/),
    ];
    await eventually(() => /Working/.test(shownText(stop)), PATIENTLY);
    expect(lead.dms()).toHaveLength(2);

    await lead.click(keep, "Let it run");
    await dm(/You let it run. Kiki asks again if it still runs/);
    await lead.click(stop, "Stop run");
    await eventually(() => runs.asking().length === 0, PATIENTLY);
    const statuses = await Promise.all([young, kept, stopped].map(({ id }) => company.runs(id)));
    expect(statuses.map((all) => all.map(({ status }) => status))).toEqual([
      ["running"],
      ["running"],
      ["cancelled"],
    ]);
    expect(shownText(await runs.command(`/kiki status ${stopped.identifier}`))).toContain(
      "A person stopped its run",
    );
    await company.updateIssue(young.id, { status: "cancelled" });
  });

  it("an issue's own spend is told at the limit and at each doubling, and /kiki spend adds it up", async () => {
    const { company, lead, approver, dm } = money;
    const project = await company.createProject({ name: "Billing" });
    const agent = await company.createAgent({ name: "Spender", script: "hang" });
    const plan = await company.createIssue({
      title: "Plan",
      assigneeAgentId: agent.id,
      projectId: project.id,
    });
    const issue = await company.createIssue({
      title: "Migrate",
      assigneeAgentId: agent.id,
      parentId: plan.id,
    });
    const on = { agentId: agent.id, projectId: project.id };
    await book(money, 10, { ...on, issueId: plan.id });
    await book(money, 62, { ...on, issueId: issue.id });
    const first = await dm(/Migrate: it has cost \$62/);
    await book(money, 50, { ...on, issueId: issue.id });
    await eventually(
      () => lead.notifications().some(({ text }) => text.includes("has now passed $100")),
      PATIENTLY,
    );
    expect(money.asking()).toEqual([first]);
    await lead.click(first, "Let it run");
    await dm(/You let it run. Kiki asks again if it reaches \$200/);
    await book(money, 100, { ...on, issueId: issue.id });
    await lead.click(await dm(/Migrate: it has cost \$212/), "Stop run");
    await dm(/You stopped the run. Kiki asks again if it reaches \$400/);
    expect((await company.runs(issue.id)).map(({ status }) => status)).toEqual(["cancelled"]);

    const flat = await company.createAgent({
      name: "Flat",
      adapter: "claude_local",
      script: "finish",
      costUsd: 80,
    });
    await company.createIssue({ title: "Unbilled", assigneeAgentId: flat.id });
    const byAgent = () => company.request("GET", `/companies/${company.id}/costs/by-agent`);
    await eventually(async () => (await byAgent()).length === 2, PATIENTLY);
    const total = "$222 spent, and 1 run on a subscription (110 tokens)";
    for (const line of ["/kiki status", "/kiki report"])
      expect(shownText(await money.command(line))).toContain(total);
    expect(shownText(await lead.openHome())).toContain(total);
    const spend = await money.command("/kiki spend 7d", approver);
    for (const words of [
      total,
      "Spender: $222",
      "Billing: $222",
      "Migrate · $212",
      "Plan · $10",
      "Unbilled · 110 tokens",
    ])
      expect(shownText(spend)).toContain(words);
    expect(buttonsOf(await money.command("/kiki spend"))).toEqual([]);

    await approver.click(spend, "Set budget…");
    await eventually(() => JSON.stringify(approver.openModal ?? "").includes("Whose budget?"), PATIENTLY);
    await approver.submit({ scope: "Spender, a month", amount: "250" });
    const budgetOf = async () => (await company.request("GET", `/agents/${agent.id}`)).budgetMonthlyCents;
    await eventually(async () => (await budgetOf()) === 25_000, PATIENTLY);
    await company.createIssue({ status: "backlog" });
    const warning = await money.posted(/Spender has spent \$222 of its \$250 this month/);
    await approver.click(warning, "Raise budget…");
    expect(JSON.stringify(await approver.submit({ amount: "240" }))).toContain("more than the present $250");
    await approver.submit({ amount: "1,000" });
    await money.posted(/set the budget of Spender to \$1,000 a month/);
    expect([await budgetOf(), buttonsOf(warning), money.asking()]).toEqual([100_000, [], []]);
  });

  it("what an agent files for a person or for nobody reaches someone, and a person's own task nobody", async () => {
    const { company, lead, approver, dm } = people;
    const [{ principalId: userId }] = await sql`
      select principal_id as "principalId" from company_memberships
      where company_id = ${company.id} and principal_type = 'user'`;
    await company.createIssue({ title: "My own chore", assigneeUserId: userId });
    const script: Step[] = [
      { do: "propose", title: "Sign the contract", status: "todo", assigneeUserId: userId },
      { do: "propose", title: "Keys are leaking", priority: "critical" },
      { do: "propose", title: "Prod is down", priority: "critical", status: "todo" },
      { do: "propose", title: "Rename a variable" },
      { do: "status", status: "done" },
    ];
    const agent = await company.createAgent({ name: "Filer", script });
    await company.createIssue({ assigneeAgentId: agent.id });
    const task = await dm(/Sign the contract · Filer filed a task for/, approver);
    const leak = await dm(/Keys are leaking: nobody has it/, approver);
    const find = async (title: string) => (await company.issues()).find((issue) => issue.title === title);
    expect(buttonsOf(await dm(/Prod is down: nobody is assigned/, approver))).toContain("Assign…");
    expect([approver.dms().length, lead.dms()]).toEqual([3, []]);

    await approver.click(task, "Done");
    await eventually(async () => (await find("Sign the contract")).status === "done", PATIENTLY);
    await agent.setScript("finish");
    await approver.click(leak, "Start…");
    await eventually(() => JSON.stringify(approver.openModal ?? "").includes("Filer"), PATIENTLY);
    await approver.submit({ agent: /Filer/ });
    await eventually(() => buttonsOf(leak).length === 0, PATIENTLY);
    expect(await find("Keys are leaking")).toMatchObject({ assigneeAgentId: agent.id });
  });
});

it("kiki scan finds the same from Paperclip alone", { timeout: 300_000 }, async () => {
  const scan = async ({ company }: Team) =>
    JSON.parse((await kiki.run(["scan", "--json", "--company", company.name])).stdout);
  const [ofTimers, ofMoney] = await Promise.all([scan(timers), scan(money)]);
  expect(ofTimers.waste).toMatchObject([{ kind: "idle", agent: "Watchman" }]);
  expect(ofMoney).toMatchObject({
    ...{ stalls: [], waiting: [], problems: [], waste: [{ kind: "costly", agent: "Spender" }] },
    spend: [{ cents: 22_200, onSubscription: { runs: 1, tokens: 110 } }],
  });
});

it("what was allowed outlives a lost database, and That is intended can be undone", {
  timeout: 400_000,
}, async () => {
  await kiki.stop();
  await rm(join(kiki.cwd, "data"), { recursive: true });
  await kiki.restart();
  await timerAgent("Latecomer", 20);
  const late = await timers.dm(/Latecomer keeps waking up/);
  // The other companies' turns may come a little later.
  await sleep(3000);
  expect([
    timers.asking().filter((dm) => !buttonsOf(dm).includes("Undo")),
    runs.asking(),
    money.asking(),
  ]).toEqual([[late], [], []]);

  await timers.lead.click(await timers.command("/kiki spend"), "Undo");
  await eventually(
    () => timers.asking().some((dm) => /Watchman keeps waking up/.test(shownText(dm))),
    PATIENTLY,
  );
  await timers.posted(/intended that Watchman[\s\S]*That was undone/);
});
