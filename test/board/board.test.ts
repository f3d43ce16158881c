import { expect, it } from "vitest";
import { MINUTE } from "../../src/base/time.ts";
import { Board } from "../../src/board/board.ts";
import { afterObserving } from "../../src/board/coverage.ts";
import { boardIssueSchema } from "../../src/paperclip/board-rows.ts";
import { lostRace } from "../../src/steering/lost-race.ts";

const at = "2026-03-01T09:00:00.000Z";
const issue = (id: string, fields: object = {}) =>
  boardIssueSchema.parse({ id, identifier: id, status: "todo", createdAt: at, updatedAt: at, ...fields });
const blockedBy = (id: string, status = "todo") => ({ blockedBy: [{ id, status }] });
const behind = (board: Board, id: string) => board.waitingBehind(id).map((waiting) => waiting.id);

it("does without the fields that it does not need, and reads what it has stored", () => {
  const odd = issue("A", { priority: null, title: null, labels: null, activeRun: 7, startedAt: "soon" });
  expect(odd).toMatchObject({ priority: "medium", title: "", labels: [], activeRun: null, startedAt: null });
  const full = issue("B", { ...blockedBy("A"), activeRecoveryAction: { kind: "stranded", createdAt: at } });
  expect(boardIssueSchema.parse(JSON.parse(JSON.stringify(full)))).toEqual(full);
});

it("follows a long chain of blockers, and ends in a circle", () => {
  const chain = Array.from({ length: 20_000 }, (_, n) => issue(`${n + 1}`, blockedBy(`${n}`)));
  expect(behind(new Board(chain), "0")).toEqual(chain.map(({ id }) => id));
  const circle = new Board([issue("parent"), issue("child", { parentId: "parent", ...blockedBy("parent") })]);
  expect(behind(circle, "parent")).toEqual(["child"]);
});

it("lets nothing wait behind a blocker that is done, or for a link that has been removed", () => {
  const board = new Board([
    issue("B", blockedBy("A", "done")),
    issue("C", blockedBy("B")),
    issue("D", { parentId: "C" }),
  ]);
  expect(behind(board, "A")).toEqual([]);
  board.put(issue("C"));
  board.put(issue("D"));
  expect([board.dependentsOf("B"), board.childrenOf("C")]).toEqual([[], []]);
});

it.each([
  [0, 10, 10],
  [0, 15, 25],
  [0, 30, 70],
  [15, 5, 25],
  [60, 5, 65],
])(
  "a timer from minute %d for %d minutes runs out at %d, as unseen time does not count",
  (from, length, end) => {
    const minute = (n: number) => new Date(n * MINUTE);
    const unobserved = [
      { from: minute(10), to: minute(20) },
      { from: minute(30), to: minute(60) },
    ];
    expect(afterObserving(unobserved, minute(from), length * MINUTE)).toEqual(minute(end));
  },
);

it("takes back all of a write that crossed someone's change, and none that merely followed one", () => {
  const read = { status: "in_progress", assigneeAgentId: "a" };
  const to = { status: "todo", assigneeAgentId: "manager" };
  expect(lostRace(read, { from: { status: "done", assigneeAgentId: "a" }, to })).toEqual({
    wrote: to,
    restore: { status: "done", assigneeAgentId: "a" },
  });
  expect(lostRace(read, { from: read, to })).toBeUndefined();
  expect(lostRace(read, { from: {}, to })).toBeUndefined();
});
