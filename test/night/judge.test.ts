import { expect, it } from "vitest";
import type { Block } from "../sandbox/slack/block-kit.ts";
import { NEEDS } from "./causes.ts";
import { NIGHT, shortenedSettings } from "./clock.ts";
import { misses } from "./figures.ts";
import { type Evidence, judge, type RootCause, type Seen } from "./judge.ts";
import { intentOf } from "./lead.ts";
import { drawScenario, type Fault, HEALTHY, ISSUE_FAULTS, PROVIDER_FAULTS } from "./scenario.ts";

function cause(fault: Fault, identifiers: string[], lookalikes: Fault[] = []): RootCause {
  return { fault, identifiers, signs: identifiers, lookalikes };
}

function open(identifier: string, more: Partial<Seen> = {}): Seen {
  return { identifier, blockers: [], isMoving: false, ...more };
}

function dm(text: string, ...labels: string[]): Evidence["end"]["dms"][0] {
  const elements = labels.map((label) => ({ type: "button", text: { type: "plain_text", text: label } }));
  const blocks = [
    { type: "section", text: { type: "mrkdwn", text } },
    { type: "actions", elements },
  ];
  return { text, blocks: blocks as Block[], edits: [] };
}

const causes = [
  cause("crash", ["ACM-1"]),
  cause("hang", ["ACM-2"]),
  cause("credit", ["ACM-3", "ACM-4"], ["quota"]),
  cause("doze", ["ACM-5"]),
];
const crash = dm("ACM-1 keeps crashing", "Reply…");
const hang = dm("ACM-2 hangs. ACM-10 waits for it.", "Stop run and retry");
const credit = dm("ACM-3 hit a usage limit, or has no credit", "Retry all");
const stuck = ["ACM-1", "ACM-2", "ACM-3", "ACM-4", "ACM-10", "ACM-11"];
const board = [
  ...[open("ACM-1", { parent: "ACM-11" }), open("ACM-2"), open("ACM-3"), open("ACM-4")],
  ...[open("ACM-10", { blockers: ["ACM-2"] }), open("ACM-11"), open("ACM-12", { isMoving: true })],
];
const futile = (count: number, identifier: string, after = 0) => Array(count).fill({ identifier, after });
const allIn = (status: string) => Object.fromEntries(stuck.map((identifier) => [identifier, status]));

/** The goals that a sound night misses with these changes. */
function missed(morning: Partial<Evidence["morning"]> = {}, end: Partial<Evidence["end"]> = {}): string[] {
  const dms = morning.dms ?? [crash, hang, credit];
  const futileRuns = [...futile(4, "ACM-1"), ...futile(2, "ACM-3"), ...futile(2, "ACM-4")];
  return misses(
    judge({
      causes,
      sound: ["ACM-10", "ACM-11", "ACM-12"],
      morning: { board, dms, dmCount: 3, notifications: 3, futileRuns, ...morning },
      end: { statuses: allIn("done"), dms, presses: ["ACM-1", "ACM-2", "ACM-3"], undone: [], ...end },
    }),
  );
}

it("finds no miss in a sound night", () => {
  expect(missed()).toEqual([]);
});

it("fails a product that lists identifiers, cancels everything and wastes 9,999 runs", () => {
  const found = missed(
    { dms: [dm(stuck.join(", "), "Fix everything")], futileRuns: futile(9999, "ACM-1") },
    { statuses: allIn("cancelled") },
  );
  expect(found.filter((miss) => miss.startsWith("Unseen"))).toHaveLength(stuck.length);
  expect(found.filter((miss) => miss.startsWith("Unfinished"))).toHaveLength(stuck.length);
  expect(found).toContain("Runs in vain: 9999 on ACM-1 (crash), where 4 would do");
});

it.for([
  "ACM-3 keeps crashing",
  "ACM-3 has no credit, cannot sign in, hangs or crashes",
  "ACM-3 hit a usage limit",
])("fails a product that says of an empty account: %s", (words) => {
  expect(missed({ dms: [crash, hang, dm(words, "Retry all")] })).toEqual([
    "Unseen in the morning: ACM-3 (credit)",
    "Unseen in the morning: ACM-4 (credit)",
    `A notice with a wrong cause, or none: ${words}`,
  ]);
});

it("fails a product that nudges everything", () => {
  expect(missed({ futileRuns: stuck.flatMap((identifier) => futile(4, identifier)) })).toEqual([
    "Runs in vain: 4 on ACM-2 (hang), where 0 would do",
    "Runs in vain: 8 on ACM-3, ACM-4 (credit), where 6 would do",
    "Runs in vain: 4 on ACM-10 (sound)",
    "Runs in vain: 4 on ACM-11 (sound)",
  ]);
});

it("allows a fault that outlasts the night one more run", () => {
  expect(missed({ futileRuns: futile(5, "ACM-1", NIGHT) })).toHaveLength(1);
  expect(missed({ futileRuns: futile(5, "ACM-1", 2 * NIGHT) })).toEqual([]);
  expect(missed({ futileRuns: futile(6, "ACM-1", 2 * NIGHT) })).toHaveLength(1);
});

it("takes what waits behind a forgotten cause for unseen, and a DM without its buttons for a false all-clear", () => {
  expect(missed({ dms: [crash, credit, { ...dm("ACM-2 is fine"), edits: [hang] }] })).toEqual([
    "Unseen in the morning: ACM-2 (hang)",
    "Unseen in the morning: ACM-10 (sound)",
    "A false all-clear: ACM-2 is fine",
  ]);
});

it("judges an entry of a list by the message that it opens", () => {
  const list = dm("ACM-1 needs you", "Open");
  expect(missed({ dms: [list, crash, hang, credit] })).toEqual([]);
  expect(missed({ dms: [list, hang, credit] })).toContain("Unseen in the morning: ACM-1 (crash)");
});

it.for<[string, ...Parameters<typeof missed>]>([
  [
    "Left to the lead",
    { board: [...board, open("ACM-5")], dms: [crash, hang, credit, dm("ACM-5 is silent", "Retry")] },
  ],
  ["A notice about healthy work", {}, { dms: [dm("ACM-12 is silent", "Retry")] }],
  ["Undone", {}, { undone: ["ACM-1 was reopened"] }],
  ["4 DMs for 3 root causes", { dmCount: 4 }],
  ["A median of 3 presses", {}, { presses: Array(3).fill("ACM-2 hangs, and so does ACM-1") }],
])("finds: %s", ([miss, morning, end]) => {
  expect(missed(morning, end)).toEqual([expect.stringContaining(miss)]);
});

it("has a lead who repairs and says only what a message gives reason to", () => {
  expect(intentOf("ACM-1 keeps crashing")).toEqual({ repairs: [], buttons: [] });
  expect(intentOf(`ACM-1 keeps crashing: ${NEEDS.crash.says}`).note).toBe(NEEDS.crash.cure);
  expect(intentOf("Agent K is not signed in").repairs).toEqual(["login"]);
  expect(intentOf("Agent K hit a usage limit").repairs).toEqual([]);
});

it("shortens each default duration, and lifts no limit", async () => {
  const settings = await shortenedSettings((span) => span / 180);
  expect(settings.reaper).toMatchObject({ every: "3s", silentAfter: "10s", cooldown: "120s" });
  expect(settings.reaper).not.toHaveProperty("maxNudgesPerHour");
  expect(settings.notices).toEqual({ deputiesAfter: "20s", remindAfter: "80s" });
});

it("draws the same company for a seed, with every fate in it and a third of it healthy", () => {
  const size = { agents: 12, issues: 100 };
  const { issues } = drawScenario(1, size);
  expect(drawScenario(1, size).issues).toEqual(issues);
  expect(drawScenario(2, size).issues).not.toEqual(issues);
  const fates = issues.map(({ fate }) => fate);
  expect(new Set(fates)).toEqual(
    new Set([...HEALTHY, ...ISSUE_FAULTS, ...PROVIDER_FAULTS, "budget", "wait"]),
  );
  expect(fates.filter((fate) => HEALTHY.some((healthy) => healthy === fate))).toHaveLength(34);
});
