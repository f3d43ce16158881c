import { expect, test } from "vitest";
import { found, learn, type Said, times } from "../team.ts";

const glossaryOf = async (...said: Said[]) =>
  (await found("glossary", said))?.value.map(({ term }) => term).sort() ?? [];

test.each([
  ["The QBR needs the PayHub numbers, says the flarn job.", ["PayHub", "QBR", "flarn"]],
  ["We moved the Phoenix launch because of Lighthouse.", ["Lighthouse", "Phoenix"]],
  ["Die Fehlermeldung der Datenbank kommt wieder von Zorbit.", ["Zorbit"]],
  ["De aangepaste foutmelding van het klantportaal komt van Zorbit.", ["Zorbit"]],
  ["오늘 오후에는 Zorbit에서 나온 숫자를 확인하겠습니다.", ["Zorbit"]],
  ["今日の午後はZorbitの作業を続けます。", ["Zorbit"]],
  ["Nous regardons pourquoi le déploiement de PayHub échoue encore.", ["PayHub"]],
  ["FYI the backend PRs on GitHub are URGENT, so rebase in Python by Friday in Germany.", []],
  ["Refactoring the unmerged webhooks didn't help, I'm redeploying the configs.", []],
])("the glossary of %j is %j", async (text, terms) => {
  expect(await glossaryOf(...times(30, () => ({ text })))).toEqual(terms);
});

test("no pattern holds a name, an id, an address or a secret, however often they are said", async () => {
  const text = [
    "We talked with Zuleika, vantongeren and Ozturk and <@U3|dov> about U0123ABCD.",
    "Then with Sarah Featherstonehaugh. Thanks Xiadani. Later Tiberiu said so. 민준 님이 확인했습니다.",
    "Mail zork@initech.example. The password is plugh. Use xoxb-12345678-abcdefgh or <https://frobozz.example/xyzzy>.",
  ].join(" ");
  const said = [...times(60, () => ({ text, channel: "sales" })), ...times(60, () => ({}))];
  const { patterns } = await learn(said);
  expect(patterns.map(({ kind }) => kind)).toContain("channel_topics");
  expect(await glossaryOf(...said)).toEqual([]);
  const each = ["Zuleika", "vantongeren", "Sarah", "Xiadani said", "thanks xiadani", "민준님이"].map((name) =>
    found("channel_topics", [
      ...times(60, () => ({ text: `with ${name}`, channel: "sales" })),
      ...times(60, () => ({ text: "Thanks again!" })),
    ]),
  );
  expect((await Promise.all(each)).filter(Boolean)).toEqual([]);
});

test("a channel's topics are what sets it apart, and a term's home is named", async () => {
  const said = [
    ...times(60, (index) => ({
      channel: "billing",
      text: `The build broke the ${index < 30 ? "invoice" : "PayHub"}.`,
    })),
    ...times(60, () => ({ channel: "技術", text: "The build and the データベース" })),
    ...times(60, () => ({ text: "The build broke." })),
  ];
  expect((await found("channel_topics", said))?.value).toMatchObject([
    { channel: "billing", terms: ["invoice", "PayHub"] },
    { channel: "技術", terms: ["データベース"] },
  ]);
  expect((await found("glossary", said))?.value).toMatchObject([{ term: "PayHub", channel: "billing" }]);
});

test("neither a private channel's words nor a channel named after a person show", async () => {
  const { patterns } = await learn([
    ...times(60, () => ({ channel: "private-deals", text: "The Zorbit takeover is near." })),
    ...times(60, () => ({ channel: "ask-zuleika", text: "The PayHub invoice is late." })),
    ...times(60, () => ({})),
  ]);
  expect(JSON.stringify(patterns)).toContain("PayHub");
  expect(JSON.stringify(patterns)).not.toMatch(/zorbit|takeover|deals|zuleika/i);
});
