import { describe, expect, it } from "vitest";
import { elapsed, MINUTE } from "../../src/base/time.ts";
import { retryAfresh } from "../../src/reaper/remedies/retry.ts";
import { retryAll } from "../../src/reaper/remedies/retry-all.ts";
import { readRecording } from "../paperclip/recorded/read.ts";
import type { Json } from "../sandbox/paperclip/request.ts";
import { shownText } from "../sandbox/slack/index.ts";
import { press } from "../support/press.ts";
import { timelines } from "./timeline.ts";

const timeline = await timelines();

/** Agents under one manager, each with an issue whose runs have failed as a real program's did. */
async function refusedAs(program: string, planted: string, names = ["Ada"]) {
  const t = await timeline();
  const { adapterType, run } = readRecording(program, planted);
  const failure = { errorCode: run.errorCode, error: run.error };
  const manager = t.board.addAgent({ name: "Boss", adapterType });
  const agents = names.map((name) =>
    t.board.addAgent({ name, adapterType, reportsTo: manager.id, answer: "fail", failure }),
  );
  const issues = agents.map((agent) => t.board.addIssue(agent));
  for (const issue of issues) t.board.run(issue, "fail");
  for (const agent of agents) agent.status = "error";
  const began = t.ctx.now();
  /** Kiki's comments, each as its issue and the minute at which it came. */
  const tries = () =>
    issues
      .flatMap(({ identifier, comments }) =>
        comments.map(({ createdAt }: Json) => [identifier, Math.round(elapsed(began, createdAt) / MINUTE)]),
      )
      .sort((a, b) => a[1] - b[1]);
  async function shown() {
    await t.deliver();
    return t.leads[0].dms().map(shownText);
  }
  return { ...t, agents, issues, tries, shown };
}

describe("a refusal that needs a person", () => {
  // biome-ignore format: one case to a line
  it.for<[string, string, RegExp]>([
    ["claude-acp", "expired-login", /Ada cannot sign in.*Renew the login/s],
    ["claude-cli", "no-credit", /no credit is left for Ada.*Add credit.*Credit balance is too low/s],
    ["codex-cli", "unknown-model", /set-up of Ada needs repair.*does not know its model/s],
    ["codex-cli", "program-missing", /set-up of Ada needs repair.*program is missing/s],
    ["codex-cli", "too-long", /conversation of Ada is too long.*another agent/s],
    ["claude-acp", "too-long", /can mean a conversation that has grown too long, a model that/],
  ])("of %s, %s, is told at once and never tried again", async ([program, planted, words]) => {
    const t = await refusedAs(program, planted);
    await t.after("2m");
    const [dm, ...others] = await t.shown();
    expect([dm, others]).toEqual([expect.stringMatching(words), []]);
    expect(dm).not.toMatch(/ACP agent|Kiki will/);
    await t.after("7h", 4);
    expect(t.board.writes).toEqual([]);
  });

  it("starts ten fresh conversations with one press, says so, and the others with the next", async () => {
    const names = Array.from({ length: 12 }, (_, n) => `Agent ${n}`);
    const t = await refusedAs("claude-acp", "too-long", names);
    await t.after("2m");
    const [{ key }] = await t.dms();
    for (const agent of t.agents) agent.answer = "finish";
    const open = () => t.issues.filter(({ status }) => status !== "done").length;
    const reply = await retryAfresh(press(t.ctx, t.leads[0], { incident: key }));
    await t.after("1m");
    expect([reply, open()]).toEqual([expect.stringContaining("for the other 2."), 2]);
    await retryAfresh(press(t.ctx, t.leads[0], { incident: key }));
    await t.after("1m");
    expect(open()).toBe(0);
  });

  it("ends for every issue with one Retry all, once it is repaired", async () => {
    const t = await refusedAs("claude-acp", "expired-login", ["Ada", "Bo", "Cy"]);
    await t.after("2m");
    const [{ key }] = await t.dms();
    for (const agent of t.agents) agent.answer = "finish";
    // As on the real server, the run comes a moment after the comment.
    const { run } = t.board;
    let begin = () => {};
    t.board.run = (...args) => (begin = () => void run.apply(t.board, args));
    await retryAll(press(t.ctx, t.leads[0], { incident: key }));
    t.board.run = run;
    await t.after("1s");
    begin();
    await t.after("1m", 3);
    expect(t.issues.map(({ status }) => status)).toEqual(["done", "done", "done"]);
  });
});

describe("a refusal that may pass", () => {
  it("is not tried with an issue that has a blocker, which would hold the others back", async () => {
    const t = await refusedAs("codex-acp", "expired-login", ["Ada", "Bo"]);
    const [waiting, blocker] = t.issues as [Json, Json];
    waiting.blockers = [blocker];
    await t.after("2m");
    for (const agent of t.agents) agent.answer = "finish";
    await t.after("8m", 3);
    expect([t.asked(blocker), blocker.status]).toEqual([["retry"], "done"]);
  });

  it("is tried with one issue after another, ever more rarely, and the rest follow the one that works", async () => {
    const t = await refusedAs("codex-acp", "expired-login", ["Ada", "Bo", "Cy"]);
    await t.after("2m");
    expect(await t.shown()).toEqual([
      expect.stringMatching(
        /overloaded provider, a refused key or an expired login, or a model.*with one issue/s,
      ),
    ]);
    await t.after("8m", 16);
    expect(t.tries()).toEqual([
      ["ACM-1", 18],
      ["ACM-2", 42],
      ["ACM-3", 82],
    ]);
    expect((await t.dms()).flatMap(({ news }) => news).join()).not.toContain("needs you again");

    for (const agent of t.agents) agent.answer = "finish";
    await t.after("8m", 6);
    expect(t.issues.map(({ status, assigneeAgentId }) => [status, assigneeAgentId])).toEqual(
      t.agents.map(({ id }) => ["done", id]),
    );
    expect(await t.dms()).toMatchObject([{ open: false }]);
  });

  it("is still tried after more trials than a day has nudges, and given up after 8 days", async () => {
    const t = await refusedAs("claude-acp", "usage-limit");
    await t.after("2m");
    expect(await t.shown()).toEqual([
      expect.stringMatching(/usage limit, or ran out of credit.*Kiki will try again/s),
    ]);
    await t.after("20m", 7);
    await t.after("2h", 10);
    expect(t.tries().length).toBeGreaterThan(6);
    await t.after("8d", 3);
    const { length } = t.tries();
    await t.after("1d", 2);
    expect(t.tries()).toHaveLength(length);
    expect((await t.dms())[0]).toMatchObject({ open: true, text: expect.not.stringContaining("Kiki will") });
  });

  it("is tried soon again after a run that worked for hours before it was refused", async () => {
    const t = await refusedAs("claude-acp", "usage-limit");
    const [issue] = t.issues as [Json];
    const startedAt = t.ctx.now();
    t.skip("9h");
    t.board.run(issue, "fail", { createdAt: startedAt, startedAt });
    await t.after("9m", 3);
    expect(t.asked(issue)).toEqual(["retry"]);
  });

  it("is nobody's fault if it is an overload, and nobody's business unless it lasts", async () => {
    const t = await refusedAs("codex-cli", "overload");
    await t.after("9m", 6);
    expect([t.tries().length, await t.shown()]).toEqual([2, []]);
    await t.after("9m");
    expect(await t.shown()).toEqual([
      expect.stringMatching(/provider of Ada is overloaded.*no agent's fault/s),
    ]);
  });
});

describe("a crash", () => {
  const LEDGER = "Error: connect ECONNREFUSED ledger:5432";
  it.for<[string, string, Json, boolean]>([
    ["of its own", LEDGER, {}, true],
    ["of a full disk", "EDQUOT: disk quota exceeded, write", {}, false],
    ["of which the manager died too", LEDGER, { status: "error", errorReason: LEDGER }, false],
  ])("%s is handed to the manager or not", async ([, error, state, isHandedOver]) => {
    const t = await timeline({ limit: 1 });
    const manager = t.board.addAgent({ answer: "finish", ...state });
    const issue = t.board.addIssue(
      t.board.addAgent({ reportsTo: manager.id, answer: "fail", failure: { error } }),
    );
    t.board.run(issue, "fail");
    await t.after("31m", 3);
    expect(t.asked(issue)).toEqual(isHandedOver ? ["nudge", "handover"] : ["nudge"]);
  });
});

it("names a gateway's refused key, and quotes its error", async () => {
  const t = await timeline();
  const issue = t.board.addIssue(t.board.addAgent({ adapterType: "hermes_gateway", status: "error" }));
  const failure = { errorCode: "hermes_gateway_auth_failed", error: "Hermes gateway HTTP 401." };
  issue.executionBlocker = { recoveryActionId: "action", runId: t.board.run(issue, "fail", failure).runId };
  await t.after("2m");
  expect(await t.dms()).toMatchObject([
    { text: expect.stringMatching(/because of a refused key.*HTTP 401/) },
  ]);
});
