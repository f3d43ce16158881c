import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { createLog } from "../../src/base/log.ts";
import { DAY, HOUR, later } from "../../src/base/time.ts";
import { Board, type BoardIssue, scanBoard } from "../../src/board/board.ts";
import { reaperSettings } from "../../src/config/reaper-settings.ts";
import { boardIssueSchema } from "../../src/paperclip/board-rows.ts";
import { type AccountEntry, accountOf } from "../../src/reaper/account.ts";
import { assess, type IssueRecords } from "../../src/reaper/assess.ts";
import { CAUSES, problemOf } from "../../src/reaper/causes.ts";
import { type IssueFacts, readCompanyFacts, readIssueFacts } from "../../src/reaper/facts.ts";
import type { StallReading } from "../../src/reaper/reading.ts";
import type { Json } from "../sandbox/paperclip/request.ts";
import { ModelPaperclip } from "./model.ts";

const policy = reaperSettings.parse({});
const log = createLog({ level: "error", secrets: [] });
const START = new Date("2026-03-02T09:00Z");

function account(board: Board, now: Date, readings = new Map<string, StallReading>()) {
  const none = { snoozes: new Map(), names: new Map(), inStallNotices: new Set(""), requested: new Map() };
  return accountOf({ ...none, board, readings }, new Map(), policy.silentAfter, now);
}

const AGENTS = [
  {},
  { answer: "ok" },
  { answer: "fail" },
  { answer: "fail", failure: { errorCode: "claude_auth_required" } },
  { answer: "fail", failure: { errorCode: "provider_quota" } },
  { status: "paused" },
  { status: "terminated" },
  { runtimeConfig: { heartbeat: { enabled: true, intervalSec: 86_400 } } },
  { runtimeConfig: { heartbeat: { wakeOnDemand: false } } },
];

const asked = [{ id: "ask", kind: "question", status: "pending", createdAt: START }];
const PASTS: Record<string, (model: ModelPaperclip, issue: Json) => unknown> = {
  nothing: () => {},
  running: (model, issue) => model.run(issue, "nothing", { status: "running", finishedAt: null }),
  queued: (model, issue) =>
    model.run(issue, "nothing", { status: "queued", startedAt: null, finishedAt: null }),
  failed: (model, issue) => model.run(issue, "fail"),
  looped: (model, issue) => Array.from({ length: 10 }, () => model.run(issue, "ok")),
  stopped: (model, issue) =>
    model.run(issue, "nothing", { status: "cancelled", errorCode: "operator_interrupted" }),
  asked: (_, issue) => Object.assign(issue, { interactions: asked }),
  asleep: (_, issue) => Object.assign(issue, { monitorNextCheckAt: later(START, 2 * DAY) }),
  ignored: (_, issue) => Object.assign(issue, { labels: [{ name: "kiki-ignore" }] }),
  hidden: (_, issue) => Object.assign(issue, { hiddenAt: START }),
  dropped: (model, issue) => model.edit(issue, { assigneeAgentId: null }, { runId: "run" }),
  unassigned: (_, issue) => Object.assign(issue, { assigneeAgentId: null }),
  personal: (_, issue) => Object.assign(issue, { assigneeAgentId: null, assigneeUserId: "ann" }),
  selfBlocked: (model, issue) => model.edit(issue, { status: "blocked" }, { runId: "run" }),
};

const boards = fc.array(
  fc.record({
    agent: fc.oneof(fc.constant(0), fc.nat(AGENTS.length - 1)),
    status: fc.constantFrom(
      "todo",
      "todo",
      "in_progress",
      "in_progress",
      "in_review",
      "blocked",
      "backlog",
      "done",
      "cancelled",
    ),
    priority: fc.constantFrom("medium", "critical"),
    past: fc.oneof(fc.constant("nothing"), fc.constantFrom(...Object.keys(PASTS))),
    parent: fc.option(fc.nat(20), { freq: 2 }),
    blockers: fc.array(fc.nat(20), { maxLength: 2 }),
  }),
  { minLength: 2, maxLength: 9 },
);

/** What an issue waits for, straight from the rows. */
function awaited(board: Board, { id }: BoardIssue): string[] {
  const children = board.issues().filter(({ parentId }) => parentId === id);
  return [...(board.get(id)?.blockedBy.filter(({ status }) => status !== "done") ?? []), ...children].map(
    (one) => one.id,
  );
}

function checkChain(board: Board, { issue, root, move, circle }: AccountEntry): void {
  const reached = new Set([issue.id]);
  for (const id of reached) for (const next of awaited(board, board.get(id) ?? issue)) reached.add(next);
  expect([...reached]).toContain(root.id);
  expect(move.whose).not.toBe("issue");
  if (move.whose === "nobody" && move.stall.cause === "dead_end")
    expect(board.get(move.stall.blockerId ?? "")).toBeUndefined();
  for (const [index, member] of circle?.entries() ?? []) {
    expect(awaited(board, member)).toContain(circle?.[(index + 1) % circle.length]?.id);
    expect(move.whose === "nobody" && move.stall.detail).toContain(member.identifier);
  }
}

it("gives every open issue one next move, and in time brings all that is not set aside to a person", async () => {
  const causes = new Set<string>();
  const property = fc.asyncProperty(boards, async (drawn) => {
    let time = Number(START);
    const model = new ModelPaperclip(log, "acme", () => new Date(++time));
    const agents = AGENTS.map((fields) => model.addAgent(fields));
    const issues = drawn.map(({ agent, status, priority }) =>
      model.addIssue(agents[agent] as Json, { status, priority }),
    );
    for (const [index, { past, parent, blockers }] of drawn.entries()) {
      const issue = issues[index] as Json;
      // Paperclip keeps parents a tree, and lets nothing block itself.
      if (parent !== null && index > 0) issue.parentId = issues[parent % index]?.id;
      issue.blockers = [...new Set(blockers.map((n) => issues[n % issues.length]))].filter(
        (one) => one !== issue,
      );
      PASTS[past]?.(model, issue);
    }

    const company = await readCompanyFacts(model, "acme");
    const records = new Map<string, IssueRecords>();
    const readings = new Map<string, StallReading>();
    let entries: AccountEntry[] = [];
    for (const step of [HOUR, 2 * DAY, ...Array(policy.limit + 2).fill(DAY + HOUR)]) {
      time += step;
      const now = new Date(time);
      const board = await scanBoard(model, "acme");
      for (const { id, assigneeAgentId } of board.issues()) {
        const known = records.get(id) ?? { orders: [], notes: [] };
        const facts = (await readIssueFacts(model, company, id, {
          now,
          hungAfter: policy.hungAfter,
        })) as IssueFacts;
        const { reading, step: next, count } = assess(facts, known, policy, now);
        const issue = issues.find((one) => one.id === id) as Json;
        if (next.kind === "nudge") {
          const wakeCommentId = model.comment(
            issue,
            `Kiki: go\n\n\`kiki:${next.as}:${count.nextNumber}\``,
          ).id;
          model.run(issue, agents.find((agent) => agent.id === assigneeAgentId)?.answer, { wakeCommentId });
          expect([issue.interactions, issue.labels, board.blockersOf(id)]).toEqual([[], undefined, []]);
        }
        if (next.kind === "escalate")
          known.notes.push({ kind: "escalated", ref: count.ref, at: now } as Json);
        records.set(id, { ...known, watch: { reading } as Json });
        readings.set(id, reading);
      }
      const found = account(board, now, readings);
      entries = found.entries;
      expect(entries.map(({ issue }) => issue.id).sort()).toEqual(
        board
          .issues()
          .map(({ id }) => id)
          .sort(),
      );
      expect(Object.values(found.counts).reduce((sum, count) => sum + count)).toBe(entries.length);
      for (const entry of entries) checkChain(board, entry);
      for (const { move } of entries) {
        if (move.whose !== "nobody") continue;
        causes.add(move.stall.cause);
        const words = `${CAUSES[move.stall.cause].summary(move.stall)} ${problemOf(move.stall)}`;
        expect(words).not.toMatch(/undefined|reaper|parked|held|probe|signal|cooldown/i);
      }
    }

    for (const { move, root } of entries) {
      const { tellAt, reading } = entries.find(({ issue }) => issue === root) as AccountEntry;
      const isTold = move.whose === "nobody" && (tellAt ? Number(tellAt) <= time : reading?.open?.told);
      // The requests flow asks for a person's own task, and has tests of its own.
      expect(
        isTold || move.whose === "aside" || (move.whose === "person" && move.on === "task"),
      ).toBeTruthy();
    }
  });
  await fc.assert(property, { seed: 11, numRuns: Number(process.env.KIKI_PROPERTY_RUNS ?? 150) });
  expect([...causes]).toEqual(
    expect.arrayContaining(["dead_end", "deadlock", "unassigned", "looping", "login", "unknown"]),
  );
}, 110_000);

describe("a chain", () => {
  function chain(length: number, end: object): Board {
    const row = (n: number, fields: object) =>
      boardIssueSchema.parse({
        ...{ id: `i${n}`, identifier: `ACM-${n}`, status: "blocked", assigneeAgentId: "agent" },
        ...{ createdAt: START.toISOString(), updatedAt: START.toISOString(), ...fields },
      });
    const links = Array.from({ length }, (_, n) =>
      row(n, { blockedBy: [{ id: `i${n + 1}`, status: "todo" }] }),
    );
    return new Board([...links, row(length, end)]);
  }

  it.for([1000, 20_000])("of %d blockers ends at its root, and waits quietly for healthy work", (length) => {
    const { counts, entries } = account(chain(length, { status: "in_progress" }), START);
    expect(counts).toMatchObject({ moving: length + 1, stalled: 0 });
    expect(entries[0]).toMatchObject({ issue: { id: `i${length}` }, behind: length });
  });

  it("of 1,000 that closes on itself is one deadlock, in a message of ordinary size", () => {
    const { counts, entries } = account(chain(1000, { blockedBy: [{ id: "i0", status: "todo" }] }), START);
    const roots = entries.filter(({ issue, root }) => issue === root);
    expect([counts.stalled, roots.length]).toEqual([1001, 1]);
    expect(roots[0]?.move).toMatchObject({
      stall: { detail: expect.stringMatching(/^.{1,400}through 1001 issues/) },
    });
  });
});
