import { expect, test } from "vitest";
import { at, learn, times } from "../team.ts";

const reaction = (name: string, ...users: string[]) => [{ name, users, count: users.length }];
const texts = async (...said: Parameters<typeof learn>[0]) =>
  (await learn(said)).rules.map(({ text }) => text);

test("people who repeat or endorse a rule outrank one person who keeps saying it", async () => {
  expect(
    await texts(
      { text: "Always label the ticket." },
      ...times(30, () => ({ user: "U1", text: "Never use tabs here." })),
      { text: "Always add a test.", reactions: reaction("+1::skin-tone-3", "U1", "U2", "U3") },
      ...times(3, () => ({ text: "We never deploy on Fridays." })),
    ),
  ).toEqual([
    "We never deploy on Fridays.",
    "Always add a test.",
    "Never use tabs here.",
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
    { channel: "private-leads", text: "Always get legal to read offers." },
  ]);
  expect(rules).toMatchObject([
    {
      text: "Never deploy on Fridays.",
      source: { channelId: "C-general", ts: at(1, 9), threadTs: at(1, 8), private: false },
    },
    { source: { channel: "private-leads", private: true } },
  ]);
});

test("a milder sentence is offered once two others endorse it", async () => {
  expect(
    await texts(
      { text: "We use conventional commits.", reactions: reaction("+1", "U1", "U2") },
      { text: "Don't touch the thermostat.", reactions: reaction("+1", "U1") },
      { text: "Lunch is here.", reactions: reaction("+1", "U1", "U2") },
    ),
  ).toEqual(["We use conventional commits."]);
});
