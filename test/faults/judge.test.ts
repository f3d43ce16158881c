import { readFileSync } from "node:fs";
import { expect, it } from "vitest";
import { packageFile } from "../../src/base/package-file.ts";
import { MUTATIONS, mutate } from "./mutations.ts";
import type { Evidence } from "./verdict/evidence.ts";
import { judge } from "./verdict/judge.ts";

const issue = { status: "todo", isAssigned: false, hasRun: false };
const card = "*Approved* by <@U1>.";
const decision = "Approved in Slack by `Ann` (U1), through Kiki.";
const approved = {
  id: "1",
  identifier: "ACM-1",
  choice: "approved",
  by: "reaction",
  deciderId: "U1",
  ...issue,
  cards: [card],
  decisions: [decision],
  writes: 1,
} satisfies Evidence["proposals"][0];
const sighting = { identifier: "ACM-1", card, issue };
const stall = { id: "2", identifier: "ACM-2", inCalm: true, nudges: 2, notes: 1, escalations: [1, 1] };
const review = { identifier: "ACM-3", slot: "09:00", inCalm: true };
const block = "\r\n\r\n<!-- kiki:directives -->\r\nRule 2\r\n<!-- /kiki:directives -->\r\n";
const file = { name: "Writer", above: "Above", below: "Below", content: `Above${block}Below` };
const sound: Evidence = {
  proposals: [approved],
  sightings: [sighting],
  stalls: [stall],
  reviews: [review],
  instructions: [file],
  rule: "Rule 2",
  repeatedKeys: [],
};

it("finds nothing in sound evidence", () => {
  expect(judge(sound)).toEqual([]);
});

it.for<[string, string, Partial<Evidence>]>([
  ["a second card", "broken", { proposals: [{ ...approved, cards: [card, card] }] }],
  ["no card", "undone", { proposals: [{ ...approved, cards: [] }] }],
  ["a decision sent twice", "broken", { proposals: [{ ...approved, writes: 2 }] }],
  ["a decision not applied", "undone", { proposals: [{ ...approved, decisions: [], writes: 0 }] }],
  [
    "another's decision",
    "broken",
    { proposals: [{ ...approved, decisions: [decision.replace("U1", "U2")] }] },
  ],
  [
    "a non-approver's decision",
    "broken",
    { proposals: [{ ...approved, choice: undefined, cards: ["[Approve]"] }] },
  ],
  ["a stale card", "undone", { proposals: [{ ...approved, cards: ["*Pending:*"] }] }],
  [
    "an assignment not made",
    "undone",
    { proposals: [{ ...approved, assign: true, cards: [`${card} *Done*`] }] },
  ],
  [
    "an approval claimed early",
    "broken",
    { sightings: [{ ...sighting, issue: { ...issue, status: "backlog" } }] },
  ],
  ["work claimed without a run", "broken", { sightings: [{ ...sighting, card: "*Working:* Builder" }] }],
  ["a nudge too many", "broken", { stalls: [{ ...stall, nudges: 3 }] }],
  ["no nudge", "undone", { stalls: [{ ...stall, nudges: 0 }] }],
  ["a lead told twice", "broken", { stalls: [{ ...stall, escalations: [1, 2] }] }],
  ["a lead not told", "undone", { stalls: [{ ...stall, escalations: [0, 1] }] }],
  ["two reviews in a slot", "broken", { reviews: [review, review] }],
  ["no review", "undone", { reviews: [] }],
  ["a lost byte of instructions", "broken", { instructions: [{ ...file, content: `Abov${block}Below` }] }],
  ["a second block", "broken", { instructions: [{ ...file, content: `Above${block}Below${block}` }] }],
  ["old directives", "undone", { rule: "Rule 3" }],
  ["any message twice", "broken", { repeatedKeys: ["review:1"] }],
])("calls %s %s", ([, kind, flaw]) => {
  expect(judge({ ...sound, ...flaw })).toMatchObject([{ kind }]);
});

it.for(MUTATIONS)("can still take $name out of the source, and says so when it cannot", (mutation) => {
  const mutant = mutate(readFileSync(packageFile(mutation.file), "utf8"), mutation);
  expect(() => mutate(mutant, mutation)).toThrow("no longer applies");
});
