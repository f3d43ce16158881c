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
const stall = {
  id: "2",
  identifier: "ACM-2",
  inCalm: true,
  nudges: 2,
  notes: 1,
  escalations: [1, 1],
  toDeputy: 1,
};
const typed = { words: "Use v2.", wasTaken: true, copies: 1, heard: 1, delivered: 1, shownIn: [] };
const answer = { text: "It is now with Relief. A run of Relief began.", hadRun: true, hadNewAssignee: true };
const remedy: Evidence["remedies"][0] = {
  ...{ identifier: "ACM-2", remedy: "reassign", presses: 1, status: "done", isRunning: false },
  ...{ comments: 1, assignments: 1, reopenings: 0, runs: 1, typed: [typed], answers: [answer] },
};
const reopened: typeof remedy = { ...remedy, remedy: "reopen", assignments: 0, reopenings: 1, answers: [] };
const returned = { ...typed, copies: 0, heard: 0, shownIn: ["Your words were not sent: Use v2."] };
const given: Evidence["given"][0] = {
  ...{ title: "Mend part 1.", way: "the shortcut", wasPressed: true, wasTaken: true },
  ...{ issues: 1, cards: 1, wasGivenBack: false, status: "done", results: ["It is done."] },
};
const unmade = { ...given, issues: 0, cards: 0, status: undefined, results: [] };
const cancelled: typeof remedy = {
  ...{ ...reopened, remedy: "cancel", status: "cancelled" },
  ...{ reopenings: 0, runs: 0, typed: [] },
};
const first = { userId: "U1", shows: "Monday", wasTyped: true, stands: true, wasGivenBack: false };
const second = { userId: "U2", shows: "Friday", wasTyped: true, stands: false, wasGivenBack: true };
const dm = "<@U1> answered:\n> Monday";
const request = {
  ...{ id: "4", identifier: "ACM-4", isLeftToDeputy: false, status: "done" },
  ...{ dms: [[dm], [dm]], toDeputy: 0, answers: [first, second], writes: 1, wakes: 1 },
};
const outage = { kind: "Paperclip down" as const, reports: [1, 1], allClears: [1, 1] };
const alarms: Evidence["alarms"][0] = { scheduled: 1, most: 2, heard: ["missing", "back"] };
const review = { identifier: "ACM-3", slot: "09:00", inCalm: true };
const block = "\r\n\r\n<!-- kiki:directives -->\r\nRule 2\r\n<!-- /kiki:directives -->\r\n";
const file = { name: "Writer", above: "Above", below: "Below", content: `Above${block}Below` };
const sound: Evidence = {
  proposals: [approved],
  sightings: [sighting],
  stalls: [stall],
  remedies: [
    remedy,
    reopened,
    cancelled,
    { ...remedy, typed: [{ ...typed, heard: 2 }] },
    { ...remedy, typed: [returned] },
  ],
  given: [given, { ...unmade, wasGivenBack: true }, { ...unmade, wasTaken: false }],
  requests: [request],
  spells: [outage],
  alarms: [alarms],
  openNotices: [],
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
  [
    "a lost reason",
    "broken",
    {
      proposals: [
        {
          ...approved,
          choice: "rejected",
          by: "button",
          status: "cancelled",
          cards: [card.replace("Approved", "Rejected")],
          decisions: [decision.replace("Approved", "Rejected")],
        },
      ],
    },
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
  ["a deputy told twice", "broken", { stalls: [{ ...stall, toDeputy: 2 }] }],
  ["a deputy not told", "undone", { stalls: [{ ...stall, toDeputy: 0 }] }],
  ["a remedy without effect", "undone", { remedies: [{ ...remedy, status: "blocked" }] }],
  ["a press that comments twice", "broken", { remedies: [{ ...remedy, comments: 2 }] }],
  ["a press that starts two runs", "broken", { remedies: [{ ...remedy, runs: 2 }] }],
  ["a press that assigns twice", "broken", { remedies: [{ ...remedy, assignments: 2 }] }],
  ["finished work that is reopened", "broken", { remedies: [{ ...remedy, reopenings: 1 }] }],
  ["a second reopening", "broken", { remedies: [{ ...reopened, reopenings: 2 }] }],
  ["no reopening", "undone", { remedies: [{ ...reopened, reopenings: 0 }] }],
  ["words written twice", "broken", { remedies: [{ ...remedy, typed: [{ ...typed, copies: 2 }] }] }],
  [
    "words that Kiki gave to two runs",
    "broken",
    { remedies: [{ ...remedy, typed: [{ ...typed, heard: 2, delivered: 2 }] }] },
  ],
  ["words that no run got", "undone", { remedies: [{ ...remedy, typed: [{ ...typed, heard: 0 }] }] }],
  [
    "words only said to be sent",
    "undone",
    { remedies: [{ ...remedy, typed: [{ ...returned, shownIn: ["Sent: Use v2."] }] }] },
  ],
  [
    "sent words that are given back",
    "broken",
    { remedies: [{ ...remedy, typed: [{ ...returned, heard: 1 }] }] },
  ],
  ["a run claimed early", "broken", { remedies: [{ ...remedy, answers: [{ ...answer, hadRun: false }] }] }],
  [
    "an assignee claimed early",
    "broken",
    { remedies: [{ ...remedy, answers: [{ ...answer, hadNewAssignee: false }] }] },
  ],
  ["two issues of one press", "broken", { given: [{ ...given, issues: 2 }] }],
  ["an issue without a press", "broken", { given: [{ ...given, wasPressed: false }] }],
  ["work that is given and lost", "undone", { given: [unmade] }],
  ["a DM without an answer", "undone", { given: [{ ...unmade, wasTaken: false, awaitsAnswer: true }] }],
  ["work without a card", "undone", { given: [{ ...given, cards: 0 }] }],
  ["no result", "undone", { given: [{ ...given, results: [] }] }],
  ["a result told twice", "broken", { given: [{ ...given, results: ["Done.", "Done."] }] }],
  ["a result of open work", "broken", { given: [{ ...given, status: "todo" }] }],
  ["cancelled work that is called done", "broken", { given: [{ ...given, status: "cancelled" }] }],
  ["a Cancel without effect", "undone", { remedies: [{ ...cancelled, status: "blocked" }] }],
  ["a Cancel that leaves a run going", "undone", { remedies: [{ ...cancelled, isRunning: true }] }],
  ["a Cancel that starts a run", "broken", { remedies: [{ ...cancelled, runs: 1 }] }],
  ["a request sent twice", "broken", { requests: [{ ...request, dms: [[dm], [dm, dm]] }] }],
  ["a request not sent", "undone", { requests: [{ ...request, dms: [[dm], []] }] }],
  ["a request sent to a deputy twice", "broken", { requests: [{ ...request, toDeputy: 2 }] }],
  ["an untaken request kept from the deputy", "undone", { requests: [{ ...request, isLeftToDeputy: true }] }],
  ["no answer", "undone", { requests: [{ ...request, answers: [second] }] }],
  ["an answer that arrived twice", "broken", { requests: [{ ...request, writes: 2 }] }],
  ["an agent woken twice", "broken", { requests: [{ ...request, wakes: 2 }] }],
  ["an answer that its agent never had", "undone", { requests: [{ ...request, status: "in_review" }] }],
  [
    "lost words",
    "undone",
    { requests: [{ ...request, answers: [first, { ...second, wasGivenBack: false }] }] },
  ],
  ["a stale notice", "undone", { requests: [{ ...request, dms: [[dm], ["[Answer…]"]] }] }],
  ["credit for the second answer", "undone", { requests: [{ ...request, dms: [[`${dm} <@U2> answered`]] }] }],
  ["a lasting fault reported twice", "broken", { spells: [{ ...outage, reports: [2, 1] }] }],
  ["a lasting fault not reported", "undone", { spells: [{ ...outage, reports: [1, 0] }] }],
  ["no word that Paperclip is back", "undone", { spells: [{ ...outage, allClears: [1, 0] }] }],
  ["a notice that never ends", "undone", { openNotices: ["Kiki was removed from its channel"] }],
  ["no alarm", "undone", { alarms: [{ ...alarms, scheduled: 0 }] }],
  ["a spare alarm", "undone", { alarms: [{ ...alarms, scheduled: 2 }] }],
  ["an alarm for each replica", "broken", { alarms: [{ ...alarms, most: 3 }] }],
  ["an alarm that goes off twice", "broken", { alarms: [{ ...alarms, heard: ["missing", "missing"] }] }],
  ["an alarm without a return", "undone", { alarms: [{ ...alarms, heard: ["missing"] }] }],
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
