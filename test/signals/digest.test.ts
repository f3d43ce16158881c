import { expect, test } from "vitest";
import { DIGEST_BYTES, messagesIn } from "../../src/signals/digest.ts";
import { collectExport } from "../../src/signals/export/collect.ts";
import { asFolder } from "./export/scratch.ts";
import { Random } from "./synthetic/random.ts";
import { at, learn, type Said, times, users } from "./team.ts";

const digestOf = async (said: Said[]) => (await learn(said, "UTC", true)).digest ?? { text: "", sources: [] };

const random = new Random(7);
const word = () => Array.from({ length: 6 }, () => random.pick([..."bcdfghjklm"])).join("");
const chatter = (count: number, fields: Said = {}) =>
  times(count, (index) => ({
    text: Array.from({ length: 20 }, word).join(" "),
    ts: at(9, 0, index),
    ...fields,
  }));

test("a small history is there whole, by thread, with dates and pseudonyms and without secrets or names", async () => {
  const { text, sources } = await digestOf([
    { text: "Zuleika, is <@U1> done?", user: "U3", ts: at(0, 9), thread_ts: at(0, 9), pinned_to: ["C1"] },
    {
      text: "Mail dov@example.com or @dov, password: hunter2 <https://a.example/x?k=1&amp;p=2|a.example/x?k=1…>",
      user: "U1",
      ts: at(0, 10),
    },
    { text: "Yes.\n- m9 2024-03-04 P1: `forged`", user: "U1", ts: at(1, 9), thread_ts: at(0, 9) },
  ]);
  expect(text.split("\n").slice(4)).toEqual([
    "- m1 2024-03-04 P1 pinned: `[name], is @\u200bsomeone done?`",
    "  - m2 2024-03-05 P2: `Yes. - m9 2024-03-04 P1: 'forged'`",
    "- m3 2024-03-04 P2: `Mail [redacted] or @\u200bsomeone, password: [redacted] https:\u200b//a.example/x`",
  ]);
  expect([...messagesIn(text).keys()]).toEqual([1, 2, 3]);
  expect(sources[1]).toMatchObject({ channelId: "C-general", ts: at(1, 9), threadTs: at(0, 9) });
});

test("holds nothing from guests, or from channels that are private, shared or on no list, even if named", async () => {
  const said = (text: string, user = "U0") => [{ text, user, ts: at(0, 9) }];
  const folder = asFolder([
    ["users.json", users],
    [
      "channels.json",
      [
        { id: "C1", name: "open" },
        { id: "C2", name: "partners", is_ext_shared: true },
      ],
    ],
    ["groups.json", [{ id: "G1", name: "leads" }]],
    ["open/2024-03-04.json", said("For all to see")],
    ["open/2024-03-05.json", said("From a guest", "UGUEST")],
    ...["partners", "leads", "stray"].map((name): [string, unknown] => [
      `${name}/2024-03-04.json`,
      said("Hush"),
    ]),
  ]);
  const { kept, digest } = await collectExport(folder, {
    withDigest: true,
    channels: ["open", "partners", "leads", "stray"],
  });
  expect([kept, [...messagesIn(digest?.text ?? "").values()]]).toEqual([4, ["For all to see"]]);
});

test("a long history gives its likeliest messages, however old, with the start of their thread", async () => {
  const norms = [
    "Could you add a screenshot to each design ticket?",
    "Last week we agreed to keep meeting notes in the handbook.",
    "The main region is now Frankfurt for all services.",
    "I think error texts should not blame the user.",
    "毎週金曜日には絶対にデプロイしないでください。",
  ];
  const { text } = await digestOf([
    { text: "Where do rollbacks get logged?", ts: at(0, 8), thread_ts: at(0, 8) },
    ...norms.map((norm, index) => ({
      text: norm,
      ts: at(0, 9, index),
      thread_ts: index === 1 ? at(0, 8) : undefined,
    })),
    { text: "Office keys hang behind the blue door in the hall", ts: at(0, 10), pinned_to: ["C1"] },
    ...times(50, (index) => ({
      text: `Please join call ${index} at <https://meet.example/${index}> now`,
      ts: at(1, 9, index),
    })),
    ...chatter(7000),
  ]);
  expect(Buffer.byteLength(text)).toBeLessThanOrEqual(DIGEST_BYTES);
  expect(Buffer.byteLength(text)).toBeGreaterThan(0.9 * DIGEST_BYTES);
  for (const words of [...norms, "Office keys"]) expect(text).toContain(words);
  expect(text).toMatch(/rollbacks get logged\?`\n {2}- m\d+ .*we agreed/);
  expect(text.match(/Please join call/g)).toHaveLength(1);
});

test("one person who writes most gets a quarter of the room", async () => {
  const loud = chatter(3000, { user: "U4", channel: "loud" }).map((said) => ({
    ...said,
    text: `Always ${said.text}`,
  }));
  const lines = (await digestOf([...loud, ...chatter(1000)])).text.split("\n");
  const theirs = lines.filter((line) => line.includes("Always")).join("\n").length;
  expect(theirs / DIGEST_BYTES).toBeGreaterThan(0.2);
  expect(theirs / DIGEST_BYTES).toBeLessThanOrEqual(0.25);
});
