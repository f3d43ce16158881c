import { expect, test } from "vitest";
import { at, learn, times } from "../team.ts";

const reaction = (name: string, ...users: string[]) => [{ name, users, count: users.length }];
const texts = async (...said: Parameters<typeof learn>[0]) =>
  (await learn(said)).rules.map(({ text }) => text);

test("people who repeat or endorse a rule outrank one person who keeps saying it", async () => {
  expect(
    await texts(
      { text: "Always label the ticket." },
      ...times(30, () => ({ user: "U1", text: "Never use tabs in code." })),
      { text: "Always add a test.", reactions: reaction("+1::skin-tone-3", "U1", "U2", "U3") },
      ...times(3, () => ({ text: "We never deploy on Fridays." })),
    ),
  ).toEqual([
    "We never deploy on Fridays.",
    "Always add a test.",
    "Never use tabs in code.",
    "Always label the ticket.",
  ]);
});

test("the author's, guests' and bots' reactions endorse nothing", async () => {
  const { rules } = await learn([
    { text: "Always add a test.", reactions: reaction("+1", "U0", "UGUEST", "UAPP") },
  ]);
  expect(rules[0]?.support).toEqual({ people: 1, messages: 1, endorsements: 0 });
});

test("a sentence that was voted down, laughed at or written by a guest is not offered", async () => {
  expect(
    await texts(
      { text: "Never write any tests.", reactions: reaction("thumbsdown", "U1") },
      { text: "Always test in production.", reactions: reaction("joy", "U1", "U2") },
      { text: "Always pay our invoices early.", user: "UGUEST" },
    ),
  ).toEqual([]);
});

test("a rule is private only if it was never said in public, and then shows its public wording", async () => {
  const { rules } = await learn([
    { channel: "private-leads", text: "NEVER deploy on fridays!!", reactions: reaction("+1", "U1") },
    { text: "Never deploy on Fridays.", user: "U2", ts: at(1, 9), thread_ts: at(1, 8) },
    { channel: "private-leads", text: "Always get legal to read contracts." },
  ]);
  expect(rules).toMatchObject([
    {
      text: "Never deploy on Fridays.",
      source: { channelId: "C-general", ts: at(1, 9), threadTs: at(1, 8), private: false },
    },
    { source: { channel: "private-leads", private: true } },
  ]);
});

const agreed = { reactions: reaction("+1", "U1", "U2") };
const inThread = { ts: at(1, 9), thread_ts: at(1, 8) };
const mild = "Please don't push directly to main.";
const firm = "Never merge a red build.";
const essay = `${"We had a long week, and learned a lot. ".repeat(3)}${firm}`;

test.each([
  ["a firm sentence with its reason", [{ text: `Hi all! ${firm} Last time took a day to undo.` }]],
  ["a request that two agree with", [{ text: mild, ...agreed }]],
  ["a request that two people make", times(2, () => ({ text: mild }))],
  ["a reply that two agree with", [{ text: firm, ...inThread, ...agreed }]],
  ["a sentence of a pinned message", [{ text: essay, pinned_to: ["C1"] }]],
])("strong evidence: %s", async (_, said) => {
  expect(await texts(...said)).toHaveLength(1);
});

test.each([
  ["a request by one person, however often", times(3, () => ({ text: mild, user: "U0" }))],
  ["a reply", [{ text: firm, ...inThread }]],
  ["reactions to a long message", [{ text: essay, ...agreed }]],
  [
    "an item of a list about something else",
    [{ text: `What their handbook gets wrong:\n• ${firm}`, ...agreed }],
  ],
  [
    "a slogan that all repeat and cheer",
    times(4, () => ({ text: "Never stop believing in yourself.", ...agreed })),
  ],
])("no strong evidence: %s", async (_, said) => {
  expect(await texts(...said)).toEqual([]);
});
