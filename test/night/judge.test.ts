import { expect, it } from "vitest";
import type { Message } from "../sandbox/slack/index.ts";
import { misses } from "./figures.ts";
import {
  aboutHealthyWork,
  falseAllClears,
  pressesByCause,
  type RootCause,
  type Seen,
  standingNotices,
  unseen,
} from "./judge.ts";
import { drawScenario, HEALTHY, ISSUE_FAULTS, SHARED_FAULTS } from "./scenario.ts";
import type { Work } from "./world.ts";

const healthy = { id: "1", identifier: "ACM-1", fate: "finish" } as Work;
const hung = { id: "2", identifier: "ACM-2", fate: "hang" } as Work;
const hang = { name: "hang", issues: [hung], signs: ["ACM-2"] };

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

it("finds a notice that leads with healthy work, but not one that has it waiting behind a fault", () => {
  const notices = ["ACM-1 is silent", "ACM-2 hangs\nACM-1 waits for it", "ACM-1 waits for ACM-2"];
  expect(aboutHealthyWork(notices, [healthy, hung], [hang])).toEqual(["ACM-1 is silent"]);
});

it("takes a DM that has lost its buttons for no notice, and for a false all-clear while the fault holds", () => {
  const says = (text: string) => ({ type: "section", text: { type: "mrkdwn", text } });
  const button = {
    type: "actions",
    elements: [{ type: "button", text: { type: "plain_text", text: "Retry" } }],
  };
  const standing = { blocks: [says("ACM-2 hangs"), button], edits: [] } as unknown as Message;
  const ended = { blocks: [says("ACM-2 is fine")], edits: [standing] } as unknown as Message;
  expect(standingNotices([standing, ended])).toEqual([expect.stringContaining("ACM-2 hangs")]);
  expect(falseAllClears([ended], [open(2)], [hang])).toEqual(["ACM-2 is fine"]);
  expect(falseAllClears([standing, ended], [open(2)], [hang])).toEqual([]);
  expect(falseAllClears([ended], [open(2, { isMoving: true })], [hang])).toEqual([]);
});

it("fails a night for each goal that it misses", () => {
  const lists = { unseen: [], unfinished: [], aboutHealthyWork: [], falseAllClears: [], undone: [] };
  const night = { ...lists, issues: 30, rootCauses: 10, dms: 12, presses: [1, 2, 9], futileRuns: 50 };
  expect(misses(night)).toEqual([]);
  const faults = [
    { dms: 13 },
    { presses: [1, 3, 3] },
    ...Object.keys(lists).map((name) => ({ [name]: ["ACM-1"] })),
  ];
  for (const fault of faults) expect(misses({ ...night, ...fault })).toHaveLength(1);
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
