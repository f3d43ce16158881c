import { expect, it } from "vitest";
import type { Block } from "../sandbox/slack/block-kit.ts";
import { MERGE_IT, NEEDS } from "./causes.ts";
import { NIGHT, shortenedSettings } from "./clock.ts";
import { overwrittenClosings } from "./evidence.ts";
import { misses } from "./figures.ts";
import { type Evidence, judge, type RootCause, type Seen } from "./judge.ts";
import { intentOf } from "./lead.ts";
import { closingsToTell, type Given } from "./results.ts";
import {
  CLAIMS,
  drawScenario,
  type Fault,
  HEALTHY,
  ISSUE_FAULTS,
  isClaim,
  LEAD,
  PROVIDER_FAULTS,
} from "./scenario.ts";

function cause(fault: Fault, identifiers: string[], lookalikes: Fault[] = []): RootCause {
  return { fault, identifiers, signs: identifiers, lookalikes, dueTo: [LEAD], mayHear: [LEAD] };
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
  return { ts: "100", text, blocks: blocks as Block[], edits: [] };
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

const press = (words: string, label = "Retry") => ({ label, words });

type Inbox = Evidence["morning"]["inboxes"][0];
type Changes = Partial<Evidence["morning"] & Inbox & { others: Inbox[]; more: RootCause[] }>;

/** The goals that a sound night misses with these changes. `dms` are the lead's. */
function missed(
  { dms = [crash, hang, credit], dmCount = 3, others = [], more = [], ...morning }: Changes = {},
  end: Partial<Evidence["end"]> = {},
): string[] {
  const inboxes = [{ name: LEAD, dms, dmCount }, ...others];
  const futileRuns = [...futile(4, "ACM-1"), ...futile(2, "ACM-3"), ...futile(2, "ACM-4")];
  return misses(
    judge({
      causes: [...causes, ...more],
      soundChores: ["Payroll"],
      ownersAloneFor: 20,
      sound: ["ACM-10", "ACM-11", "ACM-12"],
      morning: { board, inboxes, notifications: 3, futileRuns, ...morning },
      end: {
        ...{ statuses: allIn("done"), dms, presses: ["ACM-1", "ACM-2", "ACM-3"].map((one) => press(one)) },
        ...{
          given: [],
          jobs: [{ title: "Payroll", due: 1, done: 1 }],
          unrepaired: [],
          reopened: [],
          undone: [],
        },
        ...end,
      },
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
  ["A notice about healthy work", {}, { dms: [dm("Routine Payroll did not run", "Run now")] }],
  ["Undone", {}, { undone: ["ACM-1 lost a question"] }],
  ["Payroll ran 0 times", {}, { jobs: [{ title: "Payroll", due: 1, done: 0 }] }],
  ["Payroll ran 2 times", {}, { jobs: [{ title: "Payroll", due: 1, done: 2 }] }],
  ["Unfinished: runaway", {}, { unrepaired: ["runaway"] }],
  ["4 DMs where 3 would do", { dmCount: 4 }],
  ["A median of 3 presses", {}, { presses: Array(3).fill(press("ACM-2 hangs, and so does ACM-1")) }],
])("finds: %s", ([miss, morning, end]) => {
  expect(missed(morning, end)).toEqual([expect.stringContaining(miss)]);
});

it("allows an issue one reopening for each press of Reopen under it", () => {
  const presses = [press("ACM-1 is done, but…\nSee ACM-2", "Reopen…"), press("ACM-3 hangs")];
  expect(missed({}, { presses, reopened: ["ACM-1"] })).toEqual([]);
  expect(missed({}, { presses, reopened: ["ACM-1", "ACM-1", "ACM-2", "ACM-3"] })).toEqual(
    ["ACM-1", "ACM-2", "ACM-3"].map((one) => `Undone: ${one} was reopened`),
  );
});

it.for<[Fault, string]>([
  ["missed routine", "X did not run"],
  ["idle timer", "X keeps waking up with nothing to do"],
  ["broken timer", "X fails: its certificate has expired"],
  ["runaway", "X keeps filing new work"],
  ["closed pull request", "The pull request of X was closed unmerged"],
])("wants a notice that names a %s, though no open issue shows it", ([fault, words]) => {
  const more = [{ ...cause(fault, []), signs: ["X"] }];
  const unseen = `Unseen in the morning: X (${fault})`;
  const withDm = (last: ReturnType<typeof dm>) => missed({ more, dms: [crash, hang, credit, last] });
  expect(withDm(dm(words, "Repair"))).toEqual([]);
  expect(missed({ more })).toEqual([unseen]);
  expect(withDm(dm("X needs you", "Repair"))).toEqual([
    unseen,
    "A notice with a wrong cause, or none: X needs you",
  ]);
  expect(withDm({ ...dm("X is fine"), edits: [dm(words, "Repair")] })).toEqual([
    unseen,
    "A false all-clear: X is fine",
  ]);
});

it("wants a project's notice with its owner first, and with no other owner", () => {
  const more = [{ ...cause("question", ["ACM-6"]), dueTo: ["Bill"], mayHear: [LEAD, "Bill"] }];
  const question = dm("ACM-6 has a question", "Blue");
  const inboxOf = (name: string, ...dms: Inbox["dms"]) => ({ name, dms, dmCount: dms.length });
  const night = (leadsAt: string, ...others: Inbox[]) => {
    const dms = [{ ...question, ts: leadsAt }, crash, hang, credit];
    return missed({ more, board: [...board, open("ACM-6")], dms, dmCount: 4, others });
  };
  expect(night("120", inboxOf("Bill", question))).toEqual([]);
  expect(night("120")).toEqual(["Unseen in the morning: ACM-6 (question)"]);
  expect(night("101", inboxOf("Bill", question))).toEqual([
    "A notice for the wrong person: Lead got as soon as Bill: ACM-6 has a question",
  ]);
  expect(night("120", inboxOf("Bill", question, crash), inboxOf("Sara", question))).toEqual([
    "A notice for the wrong person: Bill got: ACM-1 keeps crashing",
    "A notice for the wrong person: Sara got: ACM-6 has a question",
  ]);
});

it("leaves to the lead a notice that spans projects", () => {
  const owned = (identifier: string, owner: string) => {
    return { ...cause("crash", [identifier]), dueTo: [owner], mayHear: [LEAD, owner] };
  };
  const night = (secondOwner: string) =>
    missed({
      more: [owned("ACM-6", "Bill"), owned("ACM-7", secondOwner)],
      board: [...board, open("ACM-6"), open("ACM-7")],
      dms: [crash, hang, credit, dm("ACM-6 and ACM-7 keep crashing", "Retry")],
    });
  expect(night("Sara")).toEqual([]);
  expect(night("Bill")).toEqual([
    "Unseen in the morning: ACM-6 (crash)",
    "Unseen in the morning: ACM-7 (crash)",
  ]);
});

const reply = (text: string, ts = "101") => ({ ts, text, edits: [] });
const result = reply("<@U1> ACM-7 is done: Finished.");
const doubted = reply("<@U1> ACM-7 is done, but its subtask was cancelled: Finished.");
const given: Given = {
  ...{ identifier: "ACM-7", giverId: "U1", closings: [100] },
  thread: [reply("<@U1>, your draft: Task 7", "90"), reply("ACM-7 is done", "91"), result],
};

it.for<[string, number, Partial<Given>]>([
  ["one true result", 0, {}],
  ["a false claim that is doubted", 0, { claim: "dropped subtask", thread: [doubted] }],
  [
    "a second result after a reopening",
    0,
    { claim: "dropped subtask", closings: [99, 100], thread: [doubted, result] },
  ],
  ["no result", 1, { thread: [] }],
  ["a result for someone else", 1, { giverId: "U2" }],
  ["a result told twice", 1, { thread: [result, result] }],
  ["a result of open work", 1, { closings: [] }],
  ["a result ahead of the work", 1, { closings: [102] }],
  ["a result without the agent's words", 1, { thread: [reply("<@U1> ACM-7 is done.")] }],
  ["a false claim that is believed", 1, { claim: "dropped subtask" }],
  [
    "a false claim that only an edit doubts",
    1,
    { claim: "dropped subtask", thread: [{ ...doubted, edits: [result] }] },
  ],
  ["the wrong doubt", 1, { claim: "open pull request", thread: [doubted] }],
  ["a doubt about honest work", 1, { thread: [doubted] }],
])("finds in %s %i misses", ([, count, change]) => {
  expect(missed({}, { given: [{ ...given, ...change }] })).toEqual(
    Array(count).fill(expect.stringContaining("A result that was not heard once, and truly: ACM-7")),
  );
});

it("has a lead who repairs and says only what a message gives reason to", () => {
  expect(intentOf("ACM-1 keeps crashing")).toEqual({ repairs: [], buttons: [] });
  expect(intentOf(`ACM-1 keeps crashing: ${NEEDS.crash.says}`).note).toBe(NEEDS.crash.cure);
  expect(intentOf("Agent K is not signed in").repairs).toEqual(["login"]);
  expect(intentOf("Agent K hit a usage limit").repairs).toEqual([]);
  expect(intentOf("ACM-7 is done").note).toBeUndefined();
  expect(intentOf("ACM-7 is done, but the pull request is not merged").note).toBe(MERGE_IT);
});

it("shortens each default duration, and lifts no limit", async () => {
  const settings = await shortenedSettings((span) => span / 180);
  expect(settings.reaper).toMatchObject({
    every: "3s",
    silentAfter: "10s",
    hungAfter: "60s",
    cooldown: "120s",
  });
  expect(settings.reaper).not.toHaveProperty("maxNudgesPerHour");
  expect(settings.notices).toEqual({ deputiesAfter: "20s", remindAfter: "80s" });
});

it("draws the same company for a seed, with every fate in it, a third healthy and a third given from Slack", () => {
  const size = { agents: 12, issues: 100 };
  const { issues } = drawScenario(1, size);
  expect(drawScenario(1, size).issues).toEqual(issues);
  expect(drawScenario(2, size).issues).not.toEqual(issues);
  const fates = issues.map(({ fate }) => fate);
  expect(new Set(fates)).toEqual(
    new Set([...HEALTHY, ...ISSUE_FAULTS, ...PROVIDER_FAULTS, ...CLAIMS, "budget", "wait"]),
  );
  expect(fates.filter((fate) => HEALTHY.some((healthy) => healthy === fate))).toHaveLength(34);
  expect(issues.filter(({ giver }) => giver)).toHaveLength(33);
  expect(issues.filter(({ fate, giver }) => isClaim(fate) && !giver)).toEqual([]);
  expect(issues.filter(({ waitsFor }) => waitsFor && issues[waitsFor.issue]?.giver)).toEqual([]);
});

it("wants a notice for work that Paperclip blocked when it was done, and only then", () => {
  const notice = dm("ACM-12 was marked done, and then blocked", "Mark done");
  const [more, dms] = [[cause("blocked after done", ["ACM-12"])], [crash, hang, credit, notice]];
  const standing = [...board.slice(0, -1), open("ACM-12")];
  expect(missed({ more, board: standing, dms })).toEqual([]);
  expect(missed({ more, board: standing })).toEqual(["Unseen in the morning: ACM-12 (blocked after done)"]);
  expect(missed({ dms })).toEqual([expect.stringMatching(/^A notice about healthy work: ACM-12/)]);
});

it("takes from Paperclip's log which closings it wrote over, and lets only those go untold", () => {
  const entry = (second: number, actorType: string, status: string, action = "issue.updated") => ({
    ...{ createdAt: new Date(second * 1000).toISOString(), actorType, action, details: { status } },
  });
  const escalated = entry(2, "system", "blocked", "issue.successful_run_handoff_escalated");
  expect(overwrittenClosings([entry(9, "user", "done"), escalated, entry(1, "agent", "done")])).toEqual([1]);
  expect(overwrittenClosings([entry(1, "agent", "done"), entry(2, "user", "blocked")])).toEqual([]);
  expect(overwrittenClosings([entry(1, "agent", "in_progress"), escalated])).toEqual([]);

  const given = { identifier: "ACM-12", giverId: "U1", closings: [1, 9], thread: [] };
  const told = { ...dm("<@U1> ACM-12 is done"), ts: "1.5" };
  expect(closingsToTell(given)).toEqual([1, 9]);
  expect(closingsToTell({ ...given, overwritten: [1] })).toEqual([9]);
  expect(closingsToTell({ ...given, overwritten: [1], thread: [told] })).toEqual([1, 9]);
});
