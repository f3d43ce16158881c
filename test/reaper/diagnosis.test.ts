import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { createLog } from "../../src/base/log.ts";
import { HOUR, later, MINUTE } from "../../src/base/time.ts";
import { reaperSettings } from "../../src/config/reaper-settings.ts";
import { assess } from "../../src/reaper/assess.ts";
import { type IssueFacts, readCompanyFacts, readIssueFacts } from "../../src/reaper/facts.ts";
import type { Json } from "../sandbox/paperclip/request.ts";
import { ModelPaperclip } from "./model.ts";

const policy = reaperSettings.parse({});
const log = createLog({ level: "error", secrets: [] });

type Stage = (
  scene: { board: ModelPaperclip; now: Date } & Record<
    "agent" | "issue" | "pending" | "nudge" | "park" | "live" | "wait" | "slowly" | "fail",
    Json
  >,
) => unknown;

/** Stages an issue, and assesses it two hours later. */
async function staged(stage: Stage) {
  let time = Date.parse("2026-03-02T09:00Z");
  const board = new ModelPaperclip(log, "acme", () => new Date(++time));
  const agent = board.addAgent();
  const issue = board.addIssue(agent);
  const now = later(new Date(time), 2 * HOUR);
  const pending = [
    {
      id: "ask",
      kind: "question",
      type: "any",
      status: "pending",
      createdAt: issue.createdAt,
      updatedAt: issue.createdAt,
    },
  ];
  const nudge = (number = 1) => board.comment(issue, `Kiki: go on\n\n\`kiki:nudge:${number}\``).id;
  const park = () => {
    board.edit(issue, { status: "blocked" });
    issue.activity.at(-1).actorType = "system";
  };
  const live = (fields = {}, on = issue) =>
    board.run(on, "nothing", { status: "running", finishedAt: null, ...fields });
  const slowly = (times: number) =>
    repeat(times, () => {
      time += 4 * MINUTE;
      board.run(issue, "ok", { invocationSource: "timer" });
    });
  const fail = (errorCode: string, error = "It went wrong", fields = {}) =>
    board.run(issue, "fail", { errorCode, error, ...fields });
  stage({
    slowly,
    fail,
    board,
    agent,
    issue,
    now,
    pending,
    nudge,
    park,
    live,
    wait: (ms: number) => (time += ms),
  });
  const facts = await readIssueFacts(board, await readCompanyFacts(board, "acme"), issue.id, {
    now,
    hungAfter: policy.hungAfter,
  });
  return assess(facts as IssueFacts, { orders: [], notes: [] }, policy, now);
}

const repeat = (times: number, act: (_: unknown, n: number) => unknown) => Array.from({ length: times }, act);
const STOPPED = { status: "cancelled", errorCode: "cancelled", resultJson: { cancelledByActorType: "user" } };
const hold = { executionBlocker: { recoveryActionId: "action", runId: "run" } };

// biome-ignore format: one case to a line
const CAUSES: [string, Stage, string][] = [
  ["nothing at all", () => {}, "silent"],
  ["the backlog", ({ issue }) => (issue.status = "backlog"), "aside"],
  ["a chat", ({ issue }) => (issue.originKind = "chat_channel"), "aside"],
  ["the ignore label in another case", ({ issue }) => (issue.labels = [{ name: "Kiki-Ignore" }]), "aside"],
  ["a block by a person", ({ board, issue }) => board.edit(issue, { status: "blocked" }), "aside"],
  ["a block by an agent", ({ board, issue }) => board.edit(issue, { status: "blocked" }, { runId: "run" }), "person"],
  ["a block by Paperclip", ({ park }) => park(), "parked"],
  ...["done", "cancelled", "backlog"].map((status): [string, Stage, string] => [`a block by Paperclip over ${status}`, ({ board, issue, agent, park }) => { board.edit(issue, { status }, { runId: "run" }); park(); agent.status = "paused"; }, "overwritten"]),
  ["one that it did not log", ({ board, issue }) => { board.edit(issue, { status: "done" }); issue.status = "blocked"; }, "overwritten"],
  ["one over a review that it had not seen", ({ board, issue, park }) => { board.edit(issue, { status: "in_review" }); issue.status = "in_progress"; park(); }, "overwritten"],
  ["one of a review", ({ board, issue, park }) => { board.edit(issue, { status: "in_review" }); park(); }, "parked"],
  ["one of work that was reopened", ({ board, issue, park }) => { board.edit(issue, { status: "done" }); board.edit(issue, { status: "todo" }); park(); }, "parked"],
  ["a block of finished work by a person", ({ board, issue }) => { board.edit(issue, { status: "done" }); board.edit(issue, { status: "blocked" }); }, "aside"],
  ["a block by another issue", ({ issue, park }) => { park(); issue.blockers = [{ id: "other", status: "todo" }]; }, "issue"],
  ["a child at work", ({ board, agent, issue }) => board.addIssue(agent, { parentId: issue.id }), "issue"],
  ["a child in the backlog", ({ board, agent, issue }) => board.addIssue(agent, { parentId: issue.id, status: "backlog" }), "silent"],
  ["Paperclip's own child", ({ board, agent, issue }) => board.addIssue(agent, { parentId: issue.id, originKind: "stranded_issue_recovery" }), "silent"],
  ["a scheduled retry", ({ issue, now }) => (issue.scheduledRetry = { status: "scheduled_retry", scheduledRetryAt: later(now, HOUR) }), "clock"],
  ["a monitor that never fired", ({ issue, now }) => (issue.monitorNextCheckAt = later(now, -HOUR)), "silent"],
  ["a question to a paused agent's board", ({ issue, agent, pending }) => { issue.interactions = pending; agent.status = "paused"; }, "person"],
  ["an approval", ({ issue, pending }) => (issue.approvals = pending), "person"],
  ["a silent reviewing agent", ({ issue, agent }) => Object.assign(issue, { status: "in_review", executionState: { status: "pending", currentParticipant: { agentId: agent.id } } }), "silent"],
  ["a hire that is not approved", ({ agent }) => (agent.status = "pending_approval"), "person"],
  ["a hold on a paused agent's issue", ({ issue, agent }) => { Object.assign(issue, hold); agent.status = "paused"; }, "agent_unavailable"],
  ["an agent that works only on a timer", ({ agent }) => (agent.runtimeConfig = { heartbeat: { wakeOnDemand: false, enabled: true, intervalSec: 14_400 } }), "agent"],
  ["a hold", ({ issue, park }) => { park(); Object.assign(issue, hold); }, "held"],
  ["a long run that prints", ({ live, now }) => live({ lastOutputAt: later(now, -MINUTE) }), "agent"],
  ["a long run that does not", ({ live }) => live(), "hung"],
  ["another issue's live run that wrote here", ({ live }) => live({ contextIssueId: "other" }), "silent"],
  ["a queue behind a hung run", ({ board, agent, live }) => { live({}, board.addIssue(agent)); live({ status: "queued", startedAt: null }); }, "queued"],
  ["an old retry that has just fallen due", ({ issue, live, now }) => { live({ status: "queued", startedAt: null, retryOfRunId: "failed" }); issue.scheduledRetry = { status: "queued", scheduledRetryAt: now }; }, "agent"],
  ["a run that has only just been queued, while another hangs", ({ board, agent, live, now }) => { live({}, board.addIssue(agent)); live({ status: "queued", startedAt: null, createdAt: now }); }, "agent"],
  ["a queue behind a working run", ({ board, agent, live, now }) => { live({ lastOutputAt: now }, board.addIssue(agent)); live({ status: "queued", startedAt: null }); }, "agent"],
  ["19 runs that only comment", ({ slowly }) => slowly(19), "silent"],
  ["20 of them", ({ slowly }) => slowly(20), "looping"],
  ["19 in a rush with a document among them", ({ board, issue }) => repeat(19, (_, n) => board.run(issue, n === 9 ? "document" : "ok")), "silent"],
  ["20 that nudges caused", ({ board, issue, nudge }) => repeat(20, (_, n) => board.run(issue, "ok", { wakeCommentId: nudge(n + 1) })), "silent"],
  ["a loop that one nudge set off", ({ board, issue, nudge }) => { nudge(); repeat(30, () => board.run(issue, "ok")); }, "looping"],
  ["10 runs in half an hour, on a blocked issue", ({ board, issue }) => { board.edit(issue, { status: "blocked" }); repeat(10, () => board.run(issue, "ok")); }, "looping"],
  ["two agents that hand it back and forth", ({ board, issue, agent }) => { const pair = [board.addAgent(), agent]; repeat(10, (_, n) => board.edit(issue, { assigneeAgentId: pair[n % 2].id, status: n % 2 ? "todo" : "in_review" }, { runId: board.run(issue, "ok").runId })); }, "looping"],
  ["10 runs that hand it on, ten minutes apart", ({ board, issue, agent, wait }) => { const pair = [board.addAgent(), agent]; repeat(10, (_, n) => { wait(10 * MINUTE); board.edit(issue, { assigneeAgentId: pair[n % 2].id }, { runId: board.run(issue, "ok").runId }); }); }, "looping"],
  ["9 of them, ten minutes apart", ({ board, issue, agent, wait }) => { const pair = [board.addAgent(), agent]; repeat(9, (_, n) => { wait(10 * MINUTE); board.edit(issue, { assigneeAgentId: pair[n % 2].id }, { runId: board.run(issue, "ok").runId }); }); }, "agent"],
  ["a loop under a person's name", ({ board, issue }) => repeat(10, () => { board.run(issue, "ok"); Object.assign(issue.comments.at(-1), { authorAgentId: null, createdByRunId: null, authorUserId: "board" }); }), "looping"],
  ["a person who answers between runs", ({ board, issue }) => repeat(12, () => { board.comment(issue, "And then?"); board.run(issue, "ok"); }), "silent"],
  ["a run that a person stopped", ({ board, issue }) => board.run(issue, "nothing", STOPPED), "aside"],
  ["one that was interrupted", ({ board, issue }) => board.run(issue, "nothing", { status: "cancelled", errorCode: "operator_interrupted" }), "aside"],
  ["a stop that leaves a hold", ({ board, issue, park }) => { board.run(issue, "nothing", STOPPED); park(); Object.assign(issue, hold); }, "aside"],
  ["a stop, and a later run", ({ board, issue }) => { board.run(issue, "nothing", STOPPED); board.run(issue, "nothing"); }, "silent"],
  ["a stop by a pause of its parent, since lifted", ({ board, issue }) => { board.run(issue, "nothing", STOPPED); board.record(issue, "tree_hold_released", {}); }, "silent"],
  ["a hold that a comment lifts", ({ issue, agent, park }) => { park(); Object.assign(issue, hold); agent.adapterType = "claude_local"; }, "parked"],
  ["one that a comment did not lift", ({ issue, agent, park, nudge, board }) => { issue.executionBlocker = { recoveryActionId: "action", runId: board.run(issue, "fail").runId }; park(); agent.adapterType = "claude_local"; nudge(); }, "held"],
  ["an expired login", ({ fail }) => fail("gemini_auth_required"), "login"],
  ["one whose retry never came", ({ fail, issue }) => { fail("claude_auth_required"); issue.scheduledRetry = { status: "scheduled_retry", scheduledRetryAt: issue.updatedAt }; }, "login"],
  ["a set-up that is incomplete", ({ fail }) => fail("configuration_incomplete"), "login"],
  ["a quota until tomorrow", ({ fail, issue, now }) => { fail("provider_quota", "Limit", { resultJson: { retryNotBefore: later(now, 20 * HOUR) } }); issue.monitorNextCheckAt = later(now, 20 * HOUR); }, "quota"],
  ["a quota that only the error's text names", ({ fail }) => fail("acpx_turn_failed", "You've hit your limit · resets 4am (Europe/Berlin)"), "quota"],
  ["a quota that resets in minutes", ({ fail, wait, now }) => { wait(115 * MINUTE); fail("provider_quota", "Limit", { resultJson: { retryNotBefore: later(now, 20 * MINUTE) } }); }, "clock"],
  ["a crash", ({ fail }) => fail("adapter_failed"), "crashing"],
  ["a monitor that failures keep renewing", ({ fail, wait, issue, now }) => { repeat(7, () => { wait(17 * MINUTE); fail("adapter_failed"); }); issue.monitorNextCheckAt = later(now, 15 * MINUTE); }, "crashing"],
  ["a parent whose own run hangs", ({ board, agent, issue, live }) => { board.addIssue(agent, { parentId: issue.id }); live(); }, "hung"],
  ["a parent that asks", ({ board, agent, issue, pending }) => { board.addIssue(agent, { parentId: issue.id }); issue.interactions = pending; }, "person"],
  ["a question to another agent", ({ issue, pending }) => (issue.interactions = [{ ...pending[0], addresseeAgentId: "other" }]), "unknown"],
  ["an agent between the beats of its timer", ({ agent }) => (agent.runtimeConfig = { heartbeat: { enabled: true, intervalSec: 14_400 } }), "agent"],
  ["another switch that turns wakes off", ({ agent }) => (agent.runtimeConfig = { heartbeat: { wakeOnAssignment: false } }), "agent_unavailable"],
  ["a terminated manager", ({ agent }) => (agent.orgChainHealth = { status: "invalid_org_chain" }), "agent_unavailable"],
  ["a block whose blockers are done", ({ board, issue, wait }) => { board.edit(issue, { status: "blocked" }); wait(MINUTE); board.record(issue, "blockers_resolved_wake_emitted", {}); }, "parked"],
];

// biome-ignore format: one case to a line
const AFTER_A_NUDGE: [string, Stage, boolean][] = [
  ["OK in the nudge's run", ({ board, issue }) => board.run(issue, "ok"), false],
  ["OK in Paperclip's follow-up", ({ board, issue }) => repeat(3, () => board.run(issue, "ok")), false],
  ["OK in a run of the wake fallback", ({ board, issue }) => board.run(issue, "ok", { invocationSource: "on_demand" }), false],
  ["a local agent's OK under a user's name", ({ board, issue }) => { board.run(issue, "ok"); Object.assign(issue.comments.at(-1), { authorAgentId: null, authorUserId: "board" }); }, false],
  ["the error of a failed run, posted as a comment", ({ board, issue, wait }) => { board.run(issue, "nothing"); wait(MINUTE); board.run(issue, "ok", { invocationSource: "timer", status: "failed" }); }, false],
  ["Paperclip moving it back to review", ({ board, issue }) => { board.edit(issue, { status: "in_review" }); issue.activity.at(-1).actorType = "system"; }, false],
  ["a checkout", ({ board, issue }) => board.record(issue, "checked_out", {}, "run"), false],
  ["Paperclip's summary", ({ board, issue }) => board.record(issue, "document_created", { key: "continuation-summary" }, "run"), false],
  ["Kiki's note", ({ board, issue }) => board.record(issue, "document_created", { key: "kiki" }), false],
  ["a person opening the issue", ({ board, issue }) => board.record(issue, "read_marked", {}), false],
  ["a comment from a timer's run", ({ board, issue, wait }) => { board.run(issue, "nothing"); wait(MINUTE); board.run(issue, "ok", { invocationSource: "timer" }); }, true],
  ["a comment from a monitor's run", ({ board, issue, wait }) => { board.run(issue, "nothing"); wait(MINUTE); board.record(issue, "monitor_triggered", {}); board.run(issue, "ok"); }, true],
  ["a document", ({ board, issue }) => board.run(issue, "document"), true],
  ["an attachment", ({ board, issue }) => board.record(issue, "attachment_added", {}, "run"), true],
  ["a child issue", ({ board, agent, issue }) => board.addIssue(agent, { parentId: issue.id, status: "backlog", createdByAgentId: agent.id }), true],
  ["a person's edit", ({ board, issue }) => board.edit(issue, { priority: "high" }), true],
];

describe("the diagnosis", () => {
  it.for(CAUSES)("of %s", async ([, stage, expected]) => {
    const { move } = (await staged(stage)).reading;
    expect(move.whose === "nobody" ? move.stall.cause : move.whose).toBe(expected);
  });

  it("never nudges past a pending question, whatever else is true", async () => {
    const stages = fc.shuffledSubarray(
      CAUSES.map(([, stage]) => stage),
      { maxLength: 4 },
    );
    const property = fc.asyncProperty(stages, async (chosen) => {
      const { step } = await staged((scene) => {
        for (const stage of chosen) stage(scene);
        scene.issue.interactions = scene.pending;
      });
      expect(["wait", "tell"]).toContain(step.kind);
    });
    await fc.assert(property, { seed: 3, numRuns: 100 });
  });

  it.for(AFTER_A_NUDGE)("takes %s for progress or not", async ([, stage, isProgress]) => {
    const { count } = await staged((scene) => {
      scene.nudge();
      stage(scene);
    });
    expect(count.nudges).toHaveLength(isProgress ? 0 : 1);
  });
});
