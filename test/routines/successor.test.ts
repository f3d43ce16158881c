import { expect, it } from "vitest";
import { successorOf } from "../../src/paperclip/routines.ts";

const firing = (id: string, status: string, more = {}) => ({
  ...{ id, status: "issue_created", triggeredAt: new Date(0), failureReason: null, job: "usual" },
  issue: { id, identifier: id, status },
  ...more,
});
const old = firing("old", "blocked");

it.each([
  ["a later one is done", [firing("c", "blocked"), firing("b", "done"), old], "b"],
  ["later ones are still open", [firing("c", "todo"), firing("b", "blocked"), old], "c"],
  ["only an earlier one is done", [old, firing("a", "done")], undefined],
  ["the later one was cancelled", [firing("b", "cancelled"), old], undefined],
  ["the later one made no issue", [firing("b", "", { status: "failed", issue: null }), old], undefined],
  ["the later one only joined it", [firing("old", "blocked", { status: "coalesced" }), old], undefined],
  ["the later one had other input", [firing("b", "done", { job: "another order" }), old], undefined],
  ["it is older than the list", Array.from({ length: 200 }, (_, n) => firing(`n${n}`, "done")), "n0"],
])("a firing's successor, when %s", (_, firings, successor) => {
  expect(successorOf("old", firings)?.id).toBe(successor);
});
