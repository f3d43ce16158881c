import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { createLog } from "../../src/base/log.ts";
import { HOUR, later, MINUTE } from "../../src/base/time.ts";
import { reaperSettings } from "../../src/config/reaper-settings.ts";
import { assess } from "../../src/reaper/assess.ts";
import { type Facts, readBoard, readFacts } from "../../src/reaper/facts.ts";
import type { Json } from "../sandbox/paperclip/request.ts";
import { ModelPaperclip } from "./model.ts";

const policy = reaperSettings.parse({});
const log = createLog({ level: "error", secrets: [] });

type Stage = (
  scene: { board: ModelPaperclip; now: Date } & Record<
    "agent" | "issue" | "pending" | "nudge" | "park" | "live" | "wait",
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
  const pending = [{ status: "pending", createdAt: issue.createdAt }];
  const nudge = (number = 1) => board.comment(issue, `Kiki: go on\n\n\`kiki:nudge:${number}\``).id;
  const park = () => {
    board.edit(issue, { status: "blocked" });
    issue.activity.at(-1).actorType = "system";
  };
  const live = (fields = {}, on = issue) =>
    board.run(on, "nothing", { status: "running", finishedAt: null, ...fields });
  stage({ board, agent, issue, now, pending, nudge, park, live, wait: (ms: number) => (time += ms) });
  const facts = await readFacts(board, await readBoard(board, "acme"), issue.id, {
    now,
    hungAfter: policy.hungAfter,
  });
  return assess(facts as Facts, { attempts: [], marks: [] }, policy, now);
}

const repeat = (times: number, act: (_: unknown, n: number) => unknown) => Array.from({ length: times }, act);
const hold = { executionBlocker: { recoveryActionId: "action", runId: "run" } };

// biome-ignore format: one case to a line
const CAUSES: [string, Stage, string][] = [
  ["nothing at all", () => {}, "silent"],
  ["the backlog", ({ issue }) => (issue.status = "backlog"), "unwatched"],
  ["a chat", ({ issue }) => (issue.originKind = "chat_channel"), "unwatched"],
  ["the ignore label in another case", ({ issue }) => (issue.labels = [{ name: "Kiki-Ignore" }]), "excused"],
  ["a block by a person", ({ board, issue }) => board.edit(issue, { status: "blocked" }), "excused"],
  ["a block by an agent", ({ board, issue }) => board.edit(issue, { status: "blocked" }, { runId: "run" }), "waiting"],
  ["a block by Paperclip", ({ park }) => park(), "parked"],
  ["a block by another issue", ({ issue, park }) => { park(); issue.blockedBy = [{ status: "todo" }]; }, "resting"],
  ["a child at work", ({ board, agent, issue }) => board.addIssue(agent, { parentId: issue.id }), "resting"],
  ["a child in the backlog", ({ board, agent, issue }) => board.addIssue(agent, { parentId: issue.id, status: "backlog" }), "silent"],
  ["Paperclip's own child", ({ board, agent, issue }) => board.addIssue(agent, { parentId: issue.id, originKind: "stranded_issue_recovery" }), "silent"],
  ["a scheduled retry", ({ issue, now }) => (issue.scheduledRetry = { status: "scheduled_retry", scheduledRetryAt: later(now, HOUR) }), "resting"],
  ["a monitor that never fired", ({ issue, now }) => (issue.monitorNextCheckAt = later(now, -HOUR)), "silent"],
  ["a question to a paused agent's board", ({ issue, agent, pending }) => { issue.interactions = pending; agent.status = "paused"; }, "waiting"],
  ["an approval", ({ issue, pending }) => (issue.approvals = pending), "waiting"],
  ["a silent reviewing agent", ({ issue }) => Object.assign(issue, { status: "in_review", executionState: { status: "pending", currentParticipant: { type: "agent" } } }), "silent"],
  ["a hire that is not approved", ({ agent }) => (agent.status = "pending_approval"), "agent_unavailable"],
  ["a hold on a paused agent's issue", ({ issue, agent }) => { Object.assign(issue, hold); agent.status = "paused"; }, "agent_unavailable"],
  ["an agent that works only on a timer", ({ agent }) => (agent.runtimeConfig = { heartbeat: { wakeOnDemand: false, enabled: true, intervalSec: 14_400 } }), "quiet"],
  ["a hold", ({ issue, park }) => { park(); Object.assign(issue, hold); }, "held"],
  ["a long run that prints", ({ live, now }) => live({ lastOutputAt: later(now, -MINUTE) }), "running"],
  ["a long run that does not", ({ live }) => live(), "hung"],
  ["another issue's live run that wrote here", ({ live }) => live({ contextIssueId: "other" }), "silent"],
  ["a queue behind a hung run", ({ board, agent, live }) => { live({}, board.addIssue(agent)); live({ status: "queued", startedAt: null }); }, "queued"],
  ["a queue behind a working run", ({ board, agent, live, now }) => { live({ lastOutputAt: now }, board.addIssue(agent)); live({ status: "queued", startedAt: null }); }, "running"],
  ["19 runs that only comment", ({ board, issue }) => repeat(19, () => board.run(issue, "ok", { invocationSource: "timer" })), "silent"],
  ["20 of them", ({ board, issue }) => repeat(20, () => board.run(issue, "ok", { invocationSource: "timer" })), "looping"],
  ["20 with a document among them", ({ board, issue }) => repeat(20, (_, n) => board.run(issue, n === 9 ? "document" : "ok")), "silent"],
  ["20 that nudges caused", ({ board, issue, nudge }) => repeat(20, (_, n) => board.run(issue, "ok", { wakeCommentId: nudge(n + 1) })), "silent"],
  ["a loop that one nudge set off", ({ board, issue, nudge }) => { nudge(); repeat(30, () => board.run(issue, "ok")); }, "looping"],
];

// biome-ignore format: one case to a line
const AFTER_A_NUDGE: [string, Stage, boolean][] = [
  ["OK in the nudge's run", ({ board, issue }) => board.run(issue, "ok"), false],
  ["OK in Paperclip's follow-up", ({ board, issue }) => repeat(3, () => board.run(issue, "ok")), false],
  ["OK in a run of the wake fallback", ({ board, issue }) => board.run(issue, "ok", { invocationSource: "on_demand" }), false],
  ["a local agent's OK under a user's name", ({ board, issue }) => { board.run(issue, "ok"); Object.assign(issue.comments.at(-1), { authorAgentId: null, authorUserId: "board" }); }, false],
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
    const { diagnosis } = await staged(stage);
    expect(diagnosis.kind === "stall" ? diagnosis.cause : diagnosis.kind).toBe(expected);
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
      expect(step.kind).toBe("wait");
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
