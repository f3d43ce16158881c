import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { MINUTE, SECOND } from "../../src/base/time.ts";
import { nextStep } from "../../src/steering/next-step.ts";
import type { Json } from "../sandbox/paperclip/request.ts";

const NOW = 1_800_000_000_000;
const SINCE = NOW - MINUTE;
const agents = [
  { id: "a", name: "Builder", status: "idle", adapterType: "claude_local" },
  { id: "b", name: "Spare", status: "idle", adapterType: "claude_local" },
  { id: "hook", name: "Hook", status: "idle", adapterType: "process" },
  { id: "nap", name: "Napper", status: "paused", adapterType: "claude_local" },
];

const run = (status: string, more = {}) => ({
  ...{ runId: "r", agentId: "a", status, createdAt: new Date(SINCE + 1) },
  startedAt: ["queued", "scheduled_retry"].includes(status) ? null : new Date(SINCE + 2),
  finishedAt: ["queued", "scheduled_retry", "running"].includes(status) ? null : new Date(NOW - SECOND),
  ...more,
});
const older = { createdAt: new Date(SINCE - 9), startedAt: new Date(SINCE - 8) };
const STAGE = { executionState: { status: "pending", currentParticipant: { agentId: "a" } } };
const RETRY = { scheduledRetry: { status: "scheduled_retry", scheduledRetryAt: new Date(NOW + MINUTE) } };
const HELD = { executionBlocker: { recoveryActionId: "hold", runId: "r" } };
const CLEARING = { executionBlocker: { recoveryActionId: null, runId: "r" } };

const ORDERS: Record<string, Json> = {
  nudge: { kind: "nudge", action: { do: "wake", say: "go on.", expect: { updatedAt: SINCE } } },
  reply: { kind: "reply", by: "U1", words: "Green.", action: { do: "wake", say: "a message." } },
  reassign: {
    kind: "reassign",
    by: "U1",
    action: { do: "wake", say: "yours.", move: { assigneeAgentId: "b" } },
  },
  cancel: { kind: "move", by: "U1", action: { do: "move", move: { status: "cancelled" } } },
  approve: {
    kind: "review",
    by: "U1",
    action: { do: "verdict", say: "ok.", move: { status: "done" }, expect: { statuses: ["in_review"] } },
  },
};

function step(name: string, state: Json, { issue, ...sight }: Json = {}, now = NOW): Json {
  const order = { issueId: "i", agentId: "a", words: null, at: new Date(NOW), state, ...ORDERS[name] };
  const shown = {
    ...{
      id: "i",
      status: "in_progress",
      assigneeAgentId: "a",
      assigneeUserId: null,
      updatedAt: new Date(SINCE),
    },
    ...{ blockedBy: [], conversationAgentId: null, executionBlocker: null, ...issue },
  };
  return nextStep(
    order,
    { issue: issue === null ? undefined : shown, agents, runs: [], accounts: "key_owners", ...sight },
    now,
  );
}

/** Such as "send comment", "enter behind_run" or "end started". */
function gist({ do: does, route, state }: Json): string {
  if (state?.is === "ended") return `end ${state.outcome.is}`;
  return [does, route ?? (does === "enter" ? state.is : [])].flat().join(" ");
}

describe("before it is sent", () => {
  it.for<[string, string, Json, string]>([
    ["nudge", "an idle issue", {}, "send comment"],
    [
      "nudge",
      "an issue that changed since it was decided",
      { issue: { updatedAt: new Date(NOW) } },
      "end not_sent",
    ],
    ["nudge", "a live run", { runs: [run("running")] }, "end not_needed"],
    ["nudge", "a pending review stage", { issue: STAGE }, "send wake"],
    ["nudge", "a pending question", { hasQuestion: true }, "send wake"],
    ["nudge", "a scheduled retry", { issue: RETRY }, "send retry_now"],
    [
      "nudge",
      "an open blocker",
      { issue: { blockedBy: [{ identifier: "A-2", status: "todo" }] } },
      "end not_needed",
    ],
    [
      "nudge",
      "another user's parked issue",
      { issue: { status: "blocked" }, accounts: "shared" },
      "send unpark",
    ],
    ["nudge", "another user's failed run", { runs: [run("failed")], accounts: "personal" }, "send rerun"],
    ["nudge", "another user's silent issue", { accounts: "shared" }, "send comment"],
    ["nudge", "the same, on personal accounts", { accounts: "personal" }, "end refused"],
    [
      "nudge",
      "a hold that needs a statement",
      { issue: { ...HELD, assigneeAgentId: "hook" } },
      "end not_sent",
    ],
    [
      "reassign",
      "a run without a process yet",
      { runs: [run("running")], stages: { r: "starting" } },
      "wait",
    ],
    ["reassign", "a run with one", { runs: [run("running")], stages: { r: "stoppable" } }, "send comment"],
    ["reply", "an idle issue", {}, "send comment"],
    ["reply", "a live run", { runs: [run("running")] }, "enter behind_run"],
    ["reply", "a queued run", { runs: [run("queued")] }, "enter behind_run"],
    ["reply", "a run that is being cleared up", { issue: CLEARING, runs: [run("cancelled")] }, "wait"],
    ["reply", "a finished issue", { issue: { status: "done" } }, "end closed_first"],
    ["reply", "an issue in the backlog", { issue: { status: "backlog" } }, "end not_sent"],
    ["reply", "a deleted issue", { issue: null }, "end not_sent"],
    ["reply", "a chat", { issue: { originKind: "chat_channel" } }, "end not_sent"],
    ["reply", "a pending review stage", { issue: STAGE }, "send wake"],
    ["reply", "a pending question", { hasQuestion: true }, "send wake"],
    ["reassign", "a live run", { runs: [run("running")] }, "send comment"],
    ["reassign", "another user's issue", { accounts: "personal" }, "send move"],
    ["reassign", "a pending question", { hasQuestion: true }, "send move"],
    ["reassign", "a pending review stage", { issue: STAGE }, "end not_sent"],
    ["reassign", "an agent that is gone", { agents: agents.slice(0, 1) }, "end not_sent"],
    ["cancel", "a live run", { runs: [run("running")] }, "send move"],
    ["cancel", "an issue that is cancelled already", { issue: { status: "cancelled" } }, "end applied"],
    ["cancel", "a finished issue", { issue: { status: "done" } }, "end not_sent"],
    ["approve", "its stage", { issue: { ...STAGE, status: "in_review" } }, "send comment"],
    ["approve", "a review that is over", {}, "end not_sent"],
  ])("a %s meets %s", ([name, , sight, expected]) => {
    expect(gist(step(name, { is: "queued" }, sight))).toBe(expected);
  });

  it("offers to interrupt only a run that can go on after a stop", () => {
    const behind = (agentId: string) =>
      step("reply", { is: "queued" }, { runs: [run("running", { agentId })] }).state;
    expect([behind("a").canInterrupt, behind("hook").canInterrupt]).toEqual([true, false]);
  });

  it.for([
    ["starting", 0, "wait"],
    ["starting", 11 * SECOND, "stop"],
    ["stoppable", 0, "stop"],
    ["over", 0, "send comment"],
  ] as const)("interrupts a run that is %s after %i ms", ([stage, age, expected]) => {
    expect(
      gist(
        step(
          "reply",
          { is: "interrupting", seenAt: NOW - age },
          { stages: { r: stage }, runs: [run(stage === "over" ? "cancelled" : "running")] },
        ),
      ),
    ).toBe(expected);
  });
});

const read = { status: "in_progress", assigneeAgentId: "a", assigneeUserId: null };
const sending = (route: string, more = {}) => ({
  is: "sending",
  route,
  since: SINCE,
  mayLandUntil: NOW + 1,
  read,
  ...more,
});
const edit = (from: Json, to: Json, more = {}) => ({
  ...{ id: "edit", by: "person", kind: "edit", at: new Date(NOW), from, to, withComment: true },
  status: from.status && { from: from.status, to: to.status },
  ...more,
});
const commented = (...events: Json[]) => ({
  commentId: "c",
  events: [...events, { id: "logged", by: "person", kind: "comment", commentId: "c", from: {}, to: {} }],
});

describe("while its write is in flight", () => {
  it("waits for as long as it may land, and only then counts it as lost", () => {
    expect([NOW, NOW + 1].map((now) => gist(step("reply", sending("comment"), {}, now)))).toEqual([
      "wait",
      "count_as_lost",
    ]);
  });

  it.for<[string, string, Json, Json, Json]>([
    ["reply", "nothing", read, edit({}, { assigneeAgentId: "a" }), undefined],
    ["reply", "Paperclip's own block", read, edit({ status: "blocked" }, { status: "todo" }), undefined],
    ["reply", "done", read, edit({ status: "done" }, { status: "todo" }), { status: "done" }],
    [
      "nudge",
      "a new assignee",
      read,
      edit({ assigneeAgentId: "b" }, { assigneeAgentId: "a" }),
      { assigneeAgentId: "b" },
    ],
    [
      "approve",
      "a cancellation",
      { status: "in_review" },
      edit({ status: "cancelled" }, { status: "done" }),
      { status: "cancelled" },
    ],
    [
      "approve",
      "a move back to todo",
      { status: "in_review" },
      edit({ status: "todo" }, { status: "done" }),
      { status: "todo" },
    ],
  ])("a %s that overwrote %s", ([name, , seen, event, restore]) => {
    expect(step(name, sending("comment", { read: seen }), commented(event)).state.race?.restore).toEqual(
      restore,
    );
  });
});

describe("once it has landed", () => {
  const landed = (age: number, more = {}) => ({
    is: "landed",
    since: SINCE,
    seenAt: NOW - age,
    tried: ["comment"],
    commentId: "c",
    ...more,
  });
  const own = { wakeCommentId: "c" };
  const LATE = 4 * SECOND;

  it.for<[string, Json, Json, string]>([
    ["its run has started", landed(0), { runs: [run("running", own)] }, "end started"],
    ["its run is only queued", landed(0), { runs: [run("queued", own)] }, "enter run_queued"],
    [
      "its run was cancelled unstarted",
      landed(LATE),
      { runs: [run("cancelled", { ...own, startedAt: null })] },
      "send wake",
    ],
    ["another run began in that moment", landed(0), { runs: [run("running")] }, "wait"],
    ["it is held behind that run", landed(0), { runs: [run("running")], isHeld: true }, "take_back"],
    [
      "it was given to a scheduled retry",
      landed(0),
      { issue: RETRY, runs: [run("scheduled_retry", own)] },
      "send retry_now",
    ],
    ["no run has come yet", landed(0), {}, "wait"],
    ["no run came", landed(LATE), { runs: [run("succeeded", older)] }, "send wake"],
    ["none came for the wake either", landed(LATE, { tried: ["comment", "wake"] }), {}, "end no_run"],
    [
      "the wake was skipped",
      landed(0, { tried: ["comment", "wake"], refusal: "No." }),
      {},
      "end run_refused",
    ],
    ["the issue is closed by now", landed(LATE), { issue: { status: "done" } }, "end applied"],
    ["an answer's own wake may yet come", landed(LATE, { tried: [], commentId: undefined }), {}, "wait"],
    [
      "the run that asked goes on",
      landed(MINUTE, { tried: [], commentId: undefined }),
      { runs: [run("running", older)] },
      "wait",
    ],
    [
      "a queued run stays queued",
      { is: "run_queued", since: SINCE, seenAt: NOW - 11 * MINUTE },
      { runs: [run("queued")] },
      "end applied",
    ],
    [
      "a queued run was cancelled",
      { is: "run_queued", since: SINCE, seenAt: NOW },
      { runs: [run("cancelled", { startedAt: null })] },
      "end no_run",
    ],
  ])("%s", ([, state, sight, expected]) => {
    expect(gist(step("reply", state, sight))).toBe(expected);
  });
});

describe("after a lost race", () => {
  const undoing = {
    is: "undoing",
    race: { wrote: {}, restore: { status: "backlog" } },
    editId: "edit",
    since: SINCE,
    seenAt: NOW,
  };
  const events = [edit({}, {})];
  const back = { status: "backlog" };

  it.for<[string, Json, string]>([
    ["the status is still Kiki's", { events }, "put_back"],
    ["its run goes on", { events, issue: back, runs: [run("running")], stages: { r: "stoppable" } }, "stop"],
    [
      "its run has no process yet",
      { events, issue: back, runs: [run("running")], stages: { r: "starting" } },
      "wait",
    ],
    [
      "only an older run goes on",
      { events, issue: back, runs: [run("running", older)], stages: { r: "stoppable" } },
      "enter guarding",
    ],
    [
      "a person has moved it on",
      { events: [...events, edit(back, { status: "todo" }, { id: "later" })] },
      "end undone",
    ],
  ])("%s", ([, sight, expected]) => {
    expect(gist(step("nudge", undoing, sight))).toBe(expected);
  });
});

describe("whatever Paperclip shows", () => {
  const sights = fc.record({
    issue: fc
      .tuple(
        fc.constantFrom("backlog", "todo", "in_progress", "in_review", "blocked", "done", "cancelled"),
        fc.constantFrom("a", "hook", "nap"),
        fc.subarray<Json>([STAGE, RETRY, HELD, CLEARING]),
      )
      .map(([status, assigneeAgentId, more]) => Object.assign({ status, assigneeAgentId }, ...more)),
    runs: fc.array(
      fc
        .tuple(fc.constantFrom("queued", "running", "succeeded", "failed", "scheduled_retry"), fc.boolean())
        .map(([status, isOld]) => {
          const made = run(status);
          return isOld && made.startedAt ? { ...made, ...older } : made;
        }),
      { maxLength: 2 },
    ),
    hasQuestion: fc.boolean(),
    accounts: fc.constantFrom("key_owners", "shared", "personal"),
  });
  const unsent = fc.constantFrom<Json>({ is: "queued" }, { is: "behind_run", runId: "gone", seenAt: SINCE });
  const waiting = fc.record({
    is: fc.constant("landed"),
    since: fc.constant(SINCE),
    seenAt: fc.integer({ min: SINCE, max: NOW }),
    tried: fc.subarray(["comment", "wake", "retry_now"]),
  });
  const names = fc.constantFrom("nudge", "reply", "reassign");
  const holds = (check: (name: string, state: Json, sight: Json, next: Json) => void) =>
    fc.assert(
      fc.property(
        names,
        fc.oneof(unsent, waiting),
        sights,
        (name, state, sight) => void check(name, state, sight, step(name, state, sight)),
      ),
      { seed: 25, numRuns: 1000 },
    );

  it("nothing is sent to an issue that is closed or in the backlog", () =>
    holds((_name, _state, { issue }, next) => {
      if (["done", "cancelled", "backlog"].includes(issue.status)) expect(next.do).not.toBe("send");
    }));

  it("no comment meets a review stage or a question", () =>
    holds((_name, _state, { issue, hasQuestion }, next) => {
      if (issue.executionState || hasQuestion) expect(next.route).not.toBe("comment");
    }));

  it("only a new assignee is sent while a run is live, and no run is stopped unasked", () =>
    holds((name, _state, { runs }, next) => {
      expect(next.do).not.toBe("stop");
      const isLive = runs.some(({ status }: Json) => status === "queued" || status === "running");
      if (isLive && name !== "reassign" && next.do === "send") expect(next.route).toBe("retry_now");
    }));

  it("a nudge never moves a run off personal accounts", () =>
    holds((name, _state, { accounts }, next) => {
      if (name === "nudge" && accounts === "personal") expect(["comment", "wake"]).not.toContain(next.route);
    }));

  it("no route is taken twice", () =>
    holds((_name, { tried = [] }, _sight, next) => expect(tried).not.toContain(next.route)));

  it("started is said only of a run that has started since", () =>
    holds((_name, _state, { runs }, next) => {
      if (gist(next) === "end started")
        expect(runs.some(({ startedAt }: Json) => Number(startedAt) > SINCE)).toBe(true);
    }));
});
