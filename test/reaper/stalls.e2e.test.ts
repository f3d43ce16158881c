import { afterAll, beforeAll, describe, expect, inject, it } from "vitest";
import { eventually, eventuallyPasses } from "../sandbox/eventually.ts";
import { type RunningKiki, runKiki, startKiki } from "../sandbox/kiki-process.ts";
import type { AgentOptions } from "../sandbox/paperclip/agent.ts";
import { createCompany } from "../sandbox/paperclip/company.ts";
import type { Json } from "../sandbox/paperclip/request.ts";
import { startProxy } from "../sandbox/proxy.ts";
import { buttonsOf, type Message, shownText, startSlack } from "../sandbox/slack/index.ts";
import { testDatabaseUrl } from "../support/database.ts";
import { kikiComments } from "./bench.ts";

const paperclip = inject("paperclip");
const company = await createCompany(paperclip);
const slack = await startSlack({ triggerMs: 60_000 });
const [lead, second, member] = [slack.addUser({ name: "Lead" }), slack.addUser(), slack.addUser()];
const channel = slack.addChannel({ name: "agent-ops", members: [lead, second, member] });
const project = await company.createProject();
const patience = { timeout: 150_000, interval: 500 };
let kiki: RunningKiki;

async function assign(name: string, options: AgentOptions, { paused = false, issues = 1 } = {}) {
  const agent = await company.createAgent({ name, ...options });
  if (paused) await agent.pause();
  const all = [];
  for (let n = 1; n <= issues; n++) {
    const fields = { title: `Task ${n} of ${name}`, assigneeAgentId: agent.id };
    all.push(await company.createIssue({ ...fields, projectId: options.adapter ? project.id : undefined }));
    if (!paused && issues > 1 && n === 1)
      await eventually(async () => (await agent.recordedRuns()).length > 0, patience);
  }
  return { agent, issue: all[0], all };
}

const finishWhenNudged = { whenNudged: "finish" } as const;
const single = { heartbeat: { maxConcurrentRuns: 1 } };
const idle = await assign("Idler", { script: "idle-until-nudged" });
const commenter = await assign("Commenter", { script: { normally: "comment-only", ...finishWhenNudged } });
const crasher = await assign("Crasher", {
  adapter: "claude_local",
  script: { normally: "crash", ...finishWhenNudged },
});
const held = await assign("Breaker", { script: "crash" });
const hung = await assign(
  "Hanger",
  { adapter: "claude_local", script: "hang", runtimeConfig: single },
  { issues: 2 },
);
const hungProcess = await assign("Sleeper", { script: "hang" });
const paused = await assign("Napper", { script: "finish" }, { paused: true, issues: 3 });
const deaf = await assign("Hermit", {
  script: "finish",
  runtimeConfig: { heartbeat: { wakeOnDemand: false } },
});
const printer = await assign("Printer", { script: "print-forever" });
const asker = await assign("Asker", { script: { firstRun: [{ do: "ask", question: "Which one?" }] } });
const spare = await company.createAgent({ name: "Spare", script: "finish" });
const queued = hung.all[1];

const dmsAbout = ({ identifier }: Json, person = lead): Json[] =>
  person
    .dms()
    .filter((dm) => shownText(dm).includes(`${identifier} `) || shownText(dm).includes(`${identifier}*`));
const dmAbout = (issue: Json, person = lead) =>
  eventually(() => dmsAbout(issue, person).findLast((dm) => buttonsOf(dm).length > 0), patience);
const isDone = (issue: Json) =>
  eventually(async () => (await company.issue(issue.id)).status === "done", patience);

afterAll(async () => {
  await kiki?.kill();
  await Promise.all([company.dispose(), slack.stop()]);
});

describe("kiki scan", () => {
  it("names each of the stalls that Paperclip leaves, and only reads", async () => {
    // Paperclip waits minutes between its own three tries.
    await eventually(async () => {
      const runs = await company.runs(crasher.issue.id);
      if (runs.some(({ status }) => status === "scheduled_retry"))
        await company.request("POST", `/issues/${crasher.issue.id}/scheduled-retry/retry-now`, {});
      return runs.filter(({ status }) => status === "failed").length >= 3;
    }, patience);
    const proxy = await startProxy(paperclip.url);
    const args = [
      "scan",
      "--company",
      company.name.toLowerCase(),
      "--silent-after",
      "1s",
      "--hung-after",
      "8s",
    ];
    const env = { PAPERCLIP_URL: proxy.url };
    await eventuallyPasses(async () => {
      const { stalls, waiting } = JSON.parse((await runKiki([...args, "--json"], { env })).stdout);
      expect(Object.fromEntries(stalls.map(({ issue, cause }: Json) => [issue, cause]))).toEqual({
        // Paperclip parks an idle agent's issue after some minutes.
        [idle.issue.identifier]: expect.stringMatching(/silent|parked/),
        [commenter.issue.identifier]: "parked",
        [crasher.issue.identifier]: "silent",
        [held.issue.identifier]: "held",
        [hung.issue.identifier]: "hung",
        [queued.identifier]: "queued",
        [hungProcess.issue.identifier]: "hung",
        ...Object.fromEntries(
          [...paused.all, deaf.issue].map(({ identifier }) => [identifier, "agent_unavailable"]),
        ),
      });
      expect(waiting).toMatchObject([{ issue: asker.issue.identifier, on: "question" }]);
    }, patience);
    const { code, stdout } = await runKiki(args, { env });
    await proxy.stop();
    expect(code).toBe(0);
    expect(stdout).toMatch(/held for .*Process exited with code 1/);
    expect(stdout).toContain("Kiki would nudge the agent (1 of 3).");
    expect(new Set(proxy.requests.map(({ method }) => method))).toEqual(new Set(["GET"]));
  });

  it.for([
    [["--silent-after", "30"], {}, /^--silent-after: "30" is not a duration/],
    [["--company", "No such company"], {}, /^There is no company/],
    [[], { PAPERCLIP_API_KEY: "wrong" }, /PAPERCLIP_API_KEY: Paperclip refused/],
  ] as const)("explains what is wrong with %j %j", async ([args, env, message]) => {
    const result = await runKiki(["scan", ...args], { env: { PAPERCLIP_URL: paperclip.url, ...env } });
    expect(result).toMatchObject({ code: 1, stdout: "", stderr: expect.stringMatching(message) });
  });
});

describe("kiki start", () => {
  beforeAll(async () => {
    const reaper = { every: "1s", silentAfter: "20s", hungAfter: "20s" };
    const entry = {
      company: company.name,
      channel: channel.id,
      leads: [lead.id, second.id],
      digest: false,
      signals: false,
      reaper,
    };
    const env = { ...slack.env, PAPERCLIP_URL: paperclip.url };
    kiki = await startKiki({ config: { companies: [entry] }, env, databaseUrl: await testDatabaseUrl() });
  });

  it.concurrent.for([
    ["idles", idle],
    ["only comments", commenter],
    ["crashes under claude_local", crasher],
  ] as const)("gets an agent that %s moving with one nudge", async ([, { issue }]) => {
    await isDone(issue);
    expect(await kikiComments(company, issue)).toHaveLength(1);
    expect(dmsAbout(issue)).toEqual([]);
  });

  it.concurrent("sends one DM for a paused agent's three issues, and all three move after Resume agent", async () => {
    const dm = await dmAbout(paused.issue);
    await eventuallyPasses(() =>
      expect(shownText(dm)).toMatch(/Napper cannot run, which holds up 3 issues\*?\nNapper is paused/),
    );
    await (await member.click(dm, "Resume agent")).reply(/Only leads and approvers/);
    await (await lead.click(dm, "Resume agent")).reply(/Napper is resumed/);
    await Promise.all(paused.all.map(isDone));
    expect(new Set(paused.all.flatMap((issue) => dmsAbout(issue))).size).toBe(1);
    await eventuallyPasses(() =>
      expect(shownText(dmsAbout(paused.issue, second)[0])).toMatch(/resumed Napper/),
    );
    expect(buttonsOf(dmsAbout(paused.issue, second)[0])).toEqual([]);
  });

  it.concurrent("lists a queued run under the hung one, wakes neither, and Stop run and retry frees both", async () => {
    const dm = await dmAbout(hung.issue);
    await eventually(() => dmsAbout(queued)[0] === dm);
    const stale = structuredClone(dm);
    expect([...(await kikiComments(company, hung.issue)), ...(await kikiComments(company, queued))]).toEqual(
      [],
    );
    await hung.agent.setScript("finish");
    await (await lead.click(dm, "Stop run and retry")).reply(/The run is stopped/);
    await Promise.all(hung.all.map(isDone));
    await (await lead.click(stale, "Stop run and retry")).reply(/so nothing was stopped/);
    expect(dmsAbout(queued)).toHaveLength(1);
  });

  it.concurrent("moves held and unwakeable issues through the forms of their DMs", async () => {
    async function vouch({ agent, issue }: typeof held, message: Message) {
      await agent.setScript("finish");
      await lead.click(message, "Say what the run did…");
      await lead.modal();
      await lead.submit({ outcome: "not_performed", evidence: "Log is empty" });
      await isDone(issue);
    }
    await vouch(held, await dmAbout(held.issue));

    // Stopping a `process` run leaves a hold, which only a person may lift.
    const stop = await lead.click(await dmAbout(hungProcess.issue), "Stop run and retry");
    await vouch(hungProcess, await stop.reply(/until a person says what that run did/));

    await lead.click(await dmAbout(deaf.issue), "Reassign…");
    await eventually(() => JSON.stringify(lead.openModal ?? "").includes("Spare"));
    await lead.submit({ agent: spare.id });
    await isDone(deaf.issue);
    await eventuallyPasses(() =>
      expect(shownText(dmsAbout(deaf.issue, second)[0])).toMatch(/reassigned it to Spare/),
    );
  });

  it("left the healthy and the waiting alone, and tells the story", async () => {
    for (const { issue } of [printer, asker]) {
      expect(await kikiComments(company, issue)).toEqual([]);
      expect(dmsAbout(issue)).toEqual([]);
    }
    const ask = async (text: string) =>
      shownText(await (await member.command(`/kiki ${text}`, channel)).reply(/./));
    await eventuallyPasses(async () => {
      expect(await ask("status")).toMatch(
        new RegExp(`none stalled.*\\n.*Waiting on you.*\\n.*${asker.issue.identifier}.*a question`),
      );
    }, patience);
    expect(await ask(`status ${commenter.issue.identifier.toLowerCase()}`)).toMatch(
      /Seen as parked.*Nudged Commenter \(1 of 3\).*Restarted.*Recovered/s,
    );
    expect(await ask("report")).toMatch(/Recovered without a person\*?\n3 of 11/);
    await (await member.command(`/kiki retry ${asker.issue.identifier}`, channel)).reply(/Only leads/);
    await (await lead.command(`/kiki retry ${asker.issue.identifier}`, channel)).reply(
      /Not retried. It waits for the answer/,
    );
    expect(slack.refusals).toEqual([]);
  });
});
