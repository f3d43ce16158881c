import { randomUUID } from "node:crypto";
import nock from "nock";
import { afterEach, describe, expect, it } from "vitest";
import type { NumberedKind } from "../../db/schema/orders.ts";
import { createLog } from "../../src/base/log.ts";
import { HOUR, MINUTE } from "../../src/base/time.ts";
import { Board } from "../../src/board/board.ts";
import { reaperSettings } from "../../src/config/reaper-settings.ts";
import { listAgents } from "../../src/paperclip/agents.ts";
import { boardIssueSchema } from "../../src/paperclip/board-rows.ts";
import { Paperclip } from "../../src/paperclip/client.ts";
import { withMarker } from "../../src/steering/markers.ts";
import { findWaste } from "../../src/waste/find.ts";
import { findUnowned } from "../../src/waste/unowned.ts";
import { type Allowance, keyOf, SeenWaste, type Survey, WASTE_KINDS } from "../../src/waste/waste.ts";

// The rules, on rows of the shapes that `waste.e2e.test.ts` meets on the real server.

// biome-ignore lint/suspicious/noExplicitAny: rows as Paperclip sends them
type Row = Record<string, any>;

const URL = "http://paperclip.test";
const ago = (ms: number) => new Date(Date.now() - ms).toISOString();
afterEach(() => nock.cleanAll());

function openWorld({ lacks }: { lacks?: RegExp } = {}) {
  const [agents, issues, runs] = [[], [], []] as [Row[], Row[], Row[]];
  const requests: string[] = [];
  const add = (rows: Row[], row: Row): Row => rows[rows.push({ id: randomUUID(), ...row }) - 1] as Row;
  const newest = () => runs.toSorted((a, b) => b.createdAt.localeCompare(a.createdAt));

  function answer(path: string, query: URLSearchParams): unknown {
    const [, , kind, id, part] = path.split("/");
    const [run, issue] = [runs, issues].map((rows) => rows.find((row) => row.id === id));
    if (kind === "health") return { status: "ok", deploymentMode: "local_trusted", version: "1" };
    if (part === "agents") return agents;
    if (part === "live-runs")
      return newest()
        .filter(({ status }) => status === "running")
        .map((one) => ({ ...one, issueId: one.contextSnapshot?.issueId }))
        .slice(0, 50);
    if (part === "heartbeat-runs")
      return newest()
        .filter(({ agentId }) => agentId === query.get("agentId"))
        .slice(0, Number(query.get("limit")));
    if (run && part === "log") return { content: "" };
    if (run) return part === "issues" ? (run.wroteOn ?? []).map((issueId: string) => ({ issueId })) : run;
    if (part === "comments") return issue?.comments ?? [];
    if (part === "activity") return issue?.log ?? [];
    return part === "cost-summary" ? { costCents: issue?.cents ?? 0, issueCount: 1 } : issue;
  }
  nock(URL)
    .persist()
    .get(/.*/)
    .reply((uri) => {
      const [path = "", query] = uri.split("?");
      if (!path.endsWith("/agents")) requests.push(path);
      return lacks?.test(path)
        ? [404, { error: "API route not found" }]
        : [200, answer(path, new URLSearchParams(query)) as object];
    });

  const paperclip = new Paperclip({ url: URL, log: createLog({ level: "error", secrets: [] }) });
  const kept = {
    memory: {},
    seen: new SeenWaste(),
    standing: new Set<string>(),
    allowances: new Map<string, Allowance>(),
  };
  const company = {
    id: "acme",
    reaper: reaperSettings.parse({}),
    spend: { warnPerIssue: 50 as number | false },
  };
  const world = {
    ...{ ...kept, requests, company },
    agent: (name: string, row: Row = {}) =>
      add(agents, { name, status: "idle", adapterType: "process", ...row }),
    run(agent: Row, row: Row = {}) {
      agent.lastHeartbeatAt = randomUUID();
      return add(runs, {
        agentId: agent.id,
        status: "succeeded",
        createdAt: ago(0),
        finishedAt: ago(0),
        ...row,
      });
    },
    issue: (row: Row = {}) =>
      add(issues, {
        identifier: `ACM-${issues.length + 1}`,
        status: "todo",
        createdAt: ago(0),
        updatedAt: ago(0),
        ...row,
      }),
    /** A person's issue, and `length` generations after it. Returns them all. */
    chain(filers: Row[], length: number, { every = MINUTE, byTimer = false } = {}) {
      const chain = [world.issue({ createdAt: ago((length + 1) * every) })];
      for (let made = 1; made <= length; made++) {
        const [source, filer] = [chain.at(-1) as Row, filers[made % filers.length] as Row];
        source.status = "done";
        const run = world.run(filer, byTimer ? {} : { contextSnapshot: { issueId: source.id } });
        const createdAt = ago((length - made) * every);
        chain.push(world.issue({ createdByAgentId: filer.id, originRunId: run.id, createdAt }));
        run.wroteOn = [chain.at(-1)?.id, source.id];
      }
      return chain;
    },
    async find() {
      const rows = issues.map((row) => boardIssueSchema.parse(row));
      kept.seen.take(rows, new Date());
      const survey = { ...kept, paperclip, company, now: () => new Date(), board: new Board(rows) };
      const withAgents = { ...survey, agents: await listAgents(paperclip, "acme") };
      const found = [];
      for (const kind of WASTE_KINDS) found.push(...(await findWaste(withAgents, kind)));
      kept.standing.clear();
      for (const waste of found) kept.standing.add(keyOf(waste));
      return found.map(({ summary }) => summary);
    },
  };
  return world;
}

type World = ReturnType<typeof openWorld>;

function timer(world: World, name: string, count: number, row: Row = {}, heartbeat: Row = {}) {
  const agent = world.agent(name, {
    runtimeConfig: { heartbeat: { enabled: true, intervalSec: 60, ...heartbeat } },
  });
  const runs = Array.from({ length: count }, (_, n) =>
    world.run(agent, { invocationSource: "timer", createdAt: ago((n + 1) * MINUTE), ...row }),
  );
  return { agent, runs };
}

function running(world: World, name: string, since: number, row: Row = {}) {
  const times = { createdAt: ago(since), startedAt: ago(since), finishedAt: null, lastOutputAt: ago(0) };
  return world.run(world.agent(name, { status: "running" }), { status: "running", ...times, ...row });
}

describe("a chain", () => {
  const KEEPS = ["Ada keeps filing new work, with no end in sight"];
  const byPerson = {
    id: "1",
    action: "issue.comment_added",
    actorType: "user",
    actorId: "u",
    createdAt: ago(0),
  };
  /** As Kiki leaves it, newest first: a note, and a comment that also moved the issue. */
  const orderOf = (kind: NumberedKind): Row => ({
    comments: [
      { id: "c", body: withMarker("go on.", { kind, number: 1 }), authorUserId: "u", createdAt: ago(0) },
    ],
    log: [
      { ...byPerson, details: { commentId: "c" } },
      { ...byPerson, action: "issue.updated", details: { status: "todo", source: "comment" } },
      { ...byPerson, action: "issue.document_created", details: { key: "kiki" } },
    ],
  });
  it.for<[string, (world: World, ada: Row) => unknown, string[]]>([
    [
      "that Kiki nudged is found",
      (world, ada) => Object.assign(world.chain([ada], 15)[9] as Row, orderOf("nudge")),
      KEEPS,
    ],
    [
      "with a reply from Slack is not",
      (world, ada) => Object.assign(world.chain([ada], 15)[9] as Row, orderOf("reply")),
      [],
    ],
    ["of 10 generations is found", (world, ada) => world.chain([ada], 10), KEEPS],
    ["of 105 is found once", (world, ada) => world.chain([ada], 105), KEEPS],
    ["of a timer's runs is found", (world, ada) => world.chain([ada], 10, { byTimer: true }), KEEPS],
    ["of 9 is not", (world, ada) => world.chain([ada], 9), []],
    ["that takes over 6 hours is not", (world, ada) => world.chain([ada], 30, { every: HOUR }), []],
    [
      "with a person between is not",
      (world, ada) => Object.assign(world.chain([ada], 15)[9] as Row, { log: [byPerson] }),
      [],
    ],
    [
      "that a person cancelled is over",
      (world, ada) => Object.assign(world.chain([ada], 12)[12] as Row, { status: "cancelled" }),
      [],
    ],
    [
      "that ended long ago is over",
      (world, ada) =>
        Object.assign(world.chain([ada], 12)[12] as Row, { status: "done", updatedAt: ago(2 * HOUR) }),
      [],
    ],
    [
      "of a paused agent is over",
      (world, ada) => world.chain([Object.assign(ada, { status: "paused" })], 12),
      [],
    ],
  ])("%s", async ([, plant, expected]) => {
    const world = openWorld();
    plant(world, world.agent("Ada"));
    expect(await world.find()).toEqual(expected);
  });

  it("of two agents is one, and can be intended", async () => {
    const world = openWorld();
    world.chain([world.agent("Ada", { id: "a" }), world.agent("Bo", { id: "b" })], 11);
    expect(await world.find()).toEqual(["Ada and Bo keep filing new work, with no end in sight"]);
    world.allowances.set("waste:chain:a", { upTo: Infinity, at: new Date(), by: "U1" });
    expect(await world.find()).toEqual([]);
  });
});

it("a timer is idle from 20 runs in a day that worked and served nothing", async () => {
  const world = openWorld();
  timer(world, "Idle", 20);
  timer(world, "Nearly", 19);
  timer(world, "Yesterday", 30, { createdAt: ago(25 * HOUR) });
  timer(world, "Failing", 30, { status: "failed" });
  timer(world, "Useful", 30, { wroteOn: ["an issue"] });
  timer(world, "By hand", 30, { invocationSource: "on_demand" });
  timer(world, "Off", 30, {}, { enabled: false });
  timer(world, "Skipping", 30, {}, { skipTimerWhenNoActionableWork: true });
  expect(await world.find()).toEqual(["Idle keeps waking up with nothing to do"]);
});

it("a release that ignores Skip idle runs is found out by the runs since the press", async () => {
  const world = openWorld();
  const { agent } = timer(world, "Deaf", 30, {}, { skipTimerWhenNoActionableWork: true });
  const pressed = (ms: number) =>
    world.allowances.set(`waste:skip:${agent.id}`, { upTo: 0, at: new Date(ago(ms)), by: "U1" });
  pressed(10 * MINUTE);
  expect(await world.find()).toEqual([]);
  pressed(HOUR);
  expect(await world.find()).toHaveLength(1);
});

it("a long run is found behind 50 newer ones, and a hung one is left to the reaper", async () => {
  const world = openWorld();
  running(world, "Long", 7 * HOUR);
  running(world, "Hung", 7 * HOUR, {
    lastOutputAt: ago(2 * HOUR),
    contextSnapshot: { issueId: world.issue().id },
  });
  for (let n = 0; n < 50; n++) running(world, "Young", HOUR);
  expect(await world.find()).toEqual(["Long has been running for over 6 h"]);
});

it.for<[number, number | false, number, string[]]>([
  [4999, 50, 0, []],
  [5000, 50, 0, ["it has cost $50"]],
  [9999, 50, 10_000, []],
  [91_200, 50, 10_000, ["it has cost $912"]],
  [91_200, false, 0, []],
])("%i cents, with warnPerIssue %s and let run up to %i", async ([cents, warnPerIssue, upTo, expected]) => {
  const world = openWorld();
  world.company.spend.warnPerIssue = warnPerIssue;
  const { id } = world.issue({ cents, assigneeAgentId: world.agent("Ada", { spentMonthlyCents: cents }).id });
  world.allowances.set(`waste:costly:${id}`, { upTo, at: new Date(), by: "U1" });
  expect(await world.find()).toEqual(expected);
});

it("an issue that one run made costly and closed is found once", async () => {
  const world = openWorld();
  const ada = world.agent("Ada");
  await world.find();
  const issue = world.issue({ companyId: "acme", status: "done", cents: 91_200, assigneeAgentId: ada.id });
  world.run(ada, { usageJson: { costUsd: 912 }, contextSnapshot: { issueId: issue.id } });
  ada.spentMonthlyCents = 91_200;
  expect(await world.find()).toEqual(["it has cost $912"]);
  world.standing.clear();
  expect(await world.find()).toEqual([]);
});

function plantThree(world: World) {
  world.chain([world.agent("Ada")], 12);
  world.issue({ cents: 6000, assigneeAgentId: world.agent("Bo", { spentMonthlyCents: 6000 }).id });
  return timer(world, "Cy", 40);
}

it("nothing is read again while nothing changes, and little for one more run", async () => {
  const world = openWorld();
  const { agent } = plantThree(world);
  const first = await world.find();
  world.requests.length = 0;
  expect([await world.find(), first.length, world.requests]).toEqual([first, 3, []]);
  world.run(agent, { invocationSource: "timer" });
  await world.find();
  expect(world.requests).toHaveLength(2);
});

it.for([
  [/cost-summary/, /has cost/],
  [/heartbeat-runs\/.*\/issues/, /waking up/],
] as const)("a release without %s loses only that", async ([lacks, lost]) => {
  const world = openWorld({ lacks });
  plantThree(world);
  const found = await world.find();
  expect([found.length, found.filter((summary) => lost.test(summary))]).toEqual([2, []]);
});

it("remembers a critical issue that nobody has for as long as it finds it, with or without a notice", async () => {
  const world = openWorld();
  const filed = { status: "backlog", priority: "critical", createdByAgentId: world.agent("Ada").id };
  const issue = boardIssueSchema.parse(world.issue(filed));
  world.seen.filed.set(issue.id, issue, { ttl: MINUTE });
  const survey = { ...world, agents: [] } as unknown as Survey;

  expect(await findUnowned(survey)).toMatchObject([{ summary: "nobody has it" }]);
  expect(world.seen.filed.getRemainingTTL(issue.id)).toBeGreaterThan(HOUR);
});
