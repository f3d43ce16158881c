import { expect, it } from "vitest";
import { nextInLine, type OldProposal } from "../../src/proposals/old-backlog.ts";

const listed = (rows: [title: string, Partial<OldProposal>?][]): OldProposal[] =>
  rows.map(([title, fields], index) => ({
    ...{ id: title, title, status: "backlog", priority: "medium", projectId: "web" },
    ...{ createdAt: new Date(index), ...fields },
  }));
const titles = (proposals: OldProposal[]) => proposals.map(({ title }) => title);

it("reads only as many as each project has places for, by priority and then by age", () => {
  const unread = listed([
    ["A"],
    ["B"],
    ["C", { priority: "high" }],
    ["D", { projectId: "api" }],
    ["E", { projectId: "api" }],
  ]);
  expect(titles(nextInLine(unread, [{ projectId: "api" }], 2))).toEqual(["C", "A", "D"]);
  expect(nextInLine(unread, [{ projectId: "api" }, { projectId: "web" }], 1)).toEqual([]);
});

it("reads with them the rejected ones that they may repeat, whatever paths those name", () => {
  const status = "cancelled";
  const twins = [
    "remove the unused exports in cart.ts!",
    "Removing unused exports",
    "Remove unused exports from src/a.ts src/b.ts src/c.ts",
  ];
  const unread = listed([
    ["Remove the unused exports in cart.ts"],
    ...[...twins, "Round totals once"].map((title): [string, object] => [title, { status }]),
    ["Remove unused exports", { status, projectId: "api" }],
  ]);
  expect(titles(nextInLine(unread, [], 5))).toEqual([...twins, "Remove the unused exports in cart.ts"]);
});
