import pLimit from "p-limit";
import { afterAll, describe, expect, inject, it, vi } from "vitest";
import { eventually } from "../sandbox/eventually.ts";
import { startKiki } from "../sandbox/kiki-process.ts";
import * as minds from "../sandbox/model/minds.ts";
import type { Mind } from "../sandbox/model/server.ts";
import { createCompany } from "../sandbox/paperclip/company.ts";
import type { Json } from "../sandbox/paperclip/request.ts";
import { buttonsOf, type Message, shownText, startSlack } from "../sandbox/slack/index.ts";

// The makers' own programs, on Paperclip's default engine. Only the model and Slack are stand-ins.

const PATIENTLY = { timeout: 420_000, interval: 1000 };
const RULE = "We never deploy on Fridays.";
/** A run and the two retries that Paperclip gives it. */
const PAPERCLIPS_OWN_RUNS = 3;

// The tests mostly wait for Paperclip's retries and Kiki's timers, so all run at once.
vi.setConfig({ maxConcurrency: 14 });

const paperclip = inject("paperclip");
const slack = await startSlack({ triggerMs: 60_000 });
const teams = await Promise.all(
  (["claude", "codex"] as const).map(async (program) => {
    const lead = slack.addUser({ name: `Lead of ${program}`, tz: "UTC" });
    const channel = slack.addChannel({ name: program, members: [lead] });
    return { program, lead, channel, company: await createCompany(paperclip) };
  }),
);
const kiki = await startKiki({
  config: {
    companies: teams.map(({ company, channel, lead }) => ({
      company: company.name,
      channel: channel.id,
      leads: [lead.id],
      // A program can take long to print its first word on a busy machine.
      reaper: { every: "3s", silentAfter: "20s", hungAfter: "75s" },
      requests: { every: "3s" },
      digest: false,
    })),
  },
  env: { ...slack.env, PAPERCLIP_URL: paperclip.url },
});
afterAll(async () => {
  if (process.env.SHOW)
    for (const { lead } of teams)
      for (const dm of lead.dms()) for (const v of [...dm.edits, dm]) console.log(slack.render(v as Message));
  await kiki.stop();
  await Promise.all([slack.stop(), ...teams.map(({ company }) => company.dispose())]);
  expect(slack.refusals).toEqual([]);
});

describe.concurrent("a real program", { timeout: 900_000 }, () => {
  for (const team of teams) describe.concurrent(team.program, () => testsOf(team));
});

function testsOf({ program, company, lead, channel }: (typeof teams)[number]) {
  /** A person has one form open at a time. */
  const inTurn = pLimit(1);

  /** An agent with a manager, to whom no work may go. */
  async function hire(name: string, mind: Mind, login?: "subscription") {
    const manager = await company.createAgent({ name: `Manager ${crypto.randomUUID().slice(0, 4)}` });
    const { id, model } = await company.hireRealAgent({ program, name, mind, login, reportsTo: manager.id });
    let issue: Json;
    const dms = () => lead.dms().filter((dm) => JSON.stringify(dm).includes(name));
    const runs = async () => (await company.runs(issue.id)).filter(({ startedAt }) => startedAt);
    return {
      id,
      model,
      dms,
      runs,
      async assign() {
        issue = await company.createIssue({ assigneeAgentId: id });
      },
      prompts: () => model.questions.filter(({ kind }) => kind === "prompt"),
      dmWith: (button: string) =>
        eventually(() => dms().find((dm) => buttonsOf(dm).includes(button)), {
          ...PATIENTLY,
          what: `a DM about ${name} with ${button}`,
        }),
      kikisComments: async (): Promise<string[]> =>
        (await company.comments(issue.id))
          .filter((one) => !one.authorAgentId && one.body.startsWith("Kiki"))
          .map(({ body }) => body),
      async finished() {
        const isOver = async () =>
          (await company.issue(issue.id)).status === "done" && (await runs()).at(-1).status === "succeeded";
        await eventually(isOver, { ...PATIENTLY, what: `${name} to finish` });
        expect([await manager.recordedRuns(), model.otherHosts]).toEqual([[], []]);
      },
    };
  }

  const fillIn = (message: Message, button: string, entries: Record<string, string>) =>
    inTurn(async () => {
      await lead.click(message, button);
      await lead.submit(entries);
    });

  async function addRule(rule: string, agentId: string) {
    const profile = await (await lead.command("/kiki profile", channel)).reply(/./);
    await fillIn(profile, "Add a rule…", { Rule: rule });
    const file = () => company.request("GET", `/agents/${agentId}/instructions-bundle/file?path=AGENTS.md`);
    await eventually(async () => (await file()).content.includes(rule), PATIENTLY);
  }

  const ended = (dm: Message) =>
    eventually(() => buttonsOf(dm).length === 0, { ...PATIENTLY, what: "the DM to end" });

  it("an agent gets the team's rule and finishes, and nobody is disturbed", async () => {
    const agent = await hire("Finisher", minds.finishes);
    await addRule(RULE, agent.id);
    await agent.assign();
    await agent.finished();
    expect(agent.prompts().map(({ all }) => all.includes(RULE))).toEqual([true]);
    expect([await agent.kikisComments(), agent.dms()]).toEqual([[], []]);
  });

  it("a reply and a new rule reach a blocked agent, in the conversation that it had", async () => {
    const [reply, rule] = ["Use the ledger's replica.", "Name a branch after its issue."];
    const agent = await hire("Asker", minds.idles);
    const blocks = minds.callPaperclip("PATCH", "/issues/{issueId}", {
      status: "blocked",
      unblockDescriptor: { owner: { agentId: "{agentId}" }, action: "Go on once there is access." },
      comment: "I have no access to the ledger.",
    });
    agent.model.mind = minds.finishesOnceTold(reply, minds.runs(blocks, "I am waiting for access."));
    await agent.assign();
    const dm = await agent.dmWith("Reply…");
    expect(shownText(dm)).toContain("I have no access to the ledger.");

    await addRule(rule, agent.id);
    await fillIn(dm, "Reply…", { note: reply });
    await agent.finished();
    const told = agent.prompts().filter(({ news }) => news.includes(reply));
    expect(told).toHaveLength(1);
    expect(told[0]?.all).toContain(rule);
    expect(told[0]?.all).toContain("I should start with the shell.");
    await ended(dm);
  });

  it("a nudge reaches an agent that has gone idle, and nobody is disturbed", async () => {
    const agent = await hire("Sleeper", minds.finishesOnceTold("kiki:nudge"));
    await agent.assign();
    await agent.finished();
    const nudges = await agent.kikisComments();
    expect(nudges).toHaveLength(1);
    expect(agent.prompts().at(-1)?.news).toContain(nudges[0]?.split("\n")[0]);
    expect(agent.dms()).toEqual([]);
  });

  it("a hung run's DM has the agent's last words, and its button gets the work done", async () => {
    const agent = await hire("Staller", minds.hangs);
    await agent.assign();
    const dm = await agent.dmWith("Stop run and retry");
    expect(shownText(dm)).toContain(minds.LAST_WORDS);
    expect(shownText(dm)).not.toMatch(/acpx|table is stale/);

    agent.model.mind = minds.finishes;
    await lead.click(dm, "Stop run and retry");
    await agent.finished();
    expect((await agent.runs()).map(({ status }) => status)).toEqual(["cancelled", "succeeded"]);
    await ended(dm);
  });

  it("a saved conversation that is too long is left behind with one press", async () => {
    const agent = await hire("Hoarder", minds.idles);
    const bulk = "A page of bulk, which the model cannot take in again.";
    // Its first run fills the conversation, and each run that resumes it is refused.
    agent.model.mind = ({ kind, all }) => {
      if (kind !== "prompt") return { words: "I have read it all." };
      return all.includes(bulk)
        ? { refusal: "too-long" }
        : { thought: bulk, words: "Reading.", command: "true" };
    };
    await agent.assign();
    const dm = await agent.dmWith("Start a fresh conversation");
    const { mind } = agent.model;
    agent.model.mind = (question) => (question.all.includes(bulk) ? mind : minds.finishes)(question);
    await lead.click(dm, "Start a fresh conversation");
    await agent.finished();
    await ended(dm);
  });

  it("an expired login is named to the lead, and Retry all goes on once it is renewed", async () => {
    const agent = await hire("Outsider", minds.refuses("expired-login"), "subscription");
    await agent.assign();
    const dm = await agent.dmWith("Retry all");
    expect(shownText(dm)).toMatch(/login.*expired|expired login/);
    expect(shownText(dm)).not.toMatch(/crash|ACP/);
    expect(await agent.kikisComments()).toEqual([]);

    agent.model.mind = minds.finishes;
    await lead.click(dm, "Retry all");
    await agent.finished();
    await ended(dm);
    expect(agent.dms()).toEqual([dm]);
  });

  it("a spent quota that outlasts Paperclip's retries is named, and the work resumes without a person", async () => {
    const agent = await hire("Spender", minds.refuses("usage-limit"), "subscription");
    await agent.assign();
    const dm = await agent.dmWith("Retry all");
    expect(shownText(dm)).toContain("usage limit");
    expect(shownText(dm)).not.toMatch(/crash|ACP/);

    const failures = async () => (await agent.runs()).filter(({ status }) => status === "failed").length;
    await eventually(async () => (await failures()) >= PAPERCLIPS_OWN_RUNS, PATIENTLY);
    agent.model.mind = minds.finishes;
    await agent.finished();
    const [trial] = await agent.kikisComments();
    expect(agent.prompts().at(-1)?.news).toContain(trial?.split("\n")[0]);
    await ended(dm);
    expect(agent.dms()).toEqual([dm]);
  });
}
