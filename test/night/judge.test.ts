import { expect, it } from "vitest";
import { pressesByCause, type RootCause, type Seen, unseen } from "./judge.ts";
import { drawScenario, HEALTHY, ISSUE_FAULTS, SHARED_FAULTS } from "./scenario.ts";

function open(number: number, more: Partial<Seen> = {}): Seen {
  const row = { status: "todo", parentId: null, blockerIds: [], isMoving: false };
  return { id: `${number}`, identifier: `ACM-${number}`, ...row, ...more };
}

it("finds the issues that are neither moving, nor in a notice, nor behind one", () => {
  const board = [
    open(1, { parentId: "2" }),
    open(2),
    open(3, { blockerIds: ["2"] }),
    open(4, { isMoving: true }),
    open(10),
    open(11, { blockerIds: ["10"] }),
  ];
  expect(unseen(board, ["ACM-1 hangs"], [])).toEqual(["ACM-10", "ACM-11"]);
  expect(unseen(board, ["ACM-10 hangs"], [])).toEqual(["ACM-1", "ACM-2", "ACM-3"]);
});

it("counts a press for the cause that its notice names first", () => {
  const causes: RootCause[] = ["ACM-1", "ACM-2"].map((name) => ({ name, issues: [], signs: [name] }));
  expect(pressesByCause(["ACM-2 hangs. ACM-1 waits.", "ACM-2", "ACM-2", "ACM-1"], causes)).toEqual([3, 1]);
});

it("draws the same company for a seed, with every fate in it and a third of it healthy", () => {
  const size = { agents: 12, issues: 100 };
  const { issues } = drawScenario(1, size);
  expect(drawScenario(1, size).issues).toEqual(issues);
  expect(drawScenario(2, size).issues).not.toEqual(issues);
  const fates = issues.map(({ fate }) => fate);
  expect(new Set(fates)).toEqual(new Set([...HEALTHY, ...ISSUE_FAULTS, ...SHARED_FAULTS, "wait"]));
  expect(fates.filter((fate) => HEALTHY.some((healthy) => healthy === fate))).toHaveLength(34);
});
