import fc from "fast-check";
import { expect, test } from "vitest";
import { filterMessage } from "../../src/signals/filter.ts";
import { findingsSchema } from "../../src/signals/findings.ts";
import { at, authors, learn } from "./team.ts";

const said = { type: "message", ts: at(0, 9), user: "U0", text: "Morning" };

test.each([
  ["bot", { subtype: "bot_message", user: undefined }],
  ["bot", { bot_id: "B1" }],
  ["bot", { user: "UAPP" }],
  ["bot", { user: "USLACKBOT" }],
  ["kiki", { user: "UKIKI", bot_id: "B2" }],
  ["join", { subtype: "channel_join" }],
  ["leave", { subtype: "group_leave" }],
  ["system", { subtype: "channel_topic" }],
  ["system", { subtype: "tombstone" }],
  ["system", { subtype: "a_subtype_from_next_year" }],
  ["guest", { user: "UGUEST" }],
  ["guest", { user: "USINGLE" }],
  ["outsider", { user: "UOTHER" }],
  ["outsider", { user: "UNLISTED" }],
  ["empty", { text: " \n" }],
  ["empty", { text: undefined }],
  ["damaged", { ts: "yesterday" }],
  ["damaged", { text: 7 }],
])("drops as %s: %o", (reason, fields) => {
  expect(filterMessage({ ...said, ...fields }, authors)).toBe(reason);
});

test.each([
  {},
  { subtype: "thread_broadcast" },
  { subtype: "file_share", bot_id: null },
  { ts: 1709542800.0001 },
])("keeps a member's message: %o", (fields) => {
  expect(filterMessage({ ...said, ...fields }, authors)).toMatchObject({ text: "Morning" });
});

test("a message seen twice counts once, but another channel may have the same timestamp", async () => {
  const findings = await learn([said, said, { ...said, channel: "random" }]);
  expect(findings).toMatchObject({ read: 3, kept: 2, dropped: { duplicate: 1 } });
});

test("any record is either kept or dropped, and the findings fit their schema", async () => {
  const text = fc.oneof(
    fc.string({ unit: "binary" }),
    fc.string().map((rest) => `Never push ${rest} to main`),
  );
  const record = fc.record(
    {
      text: fc.oneof(text, fc.jsonValue()),
      thread_ts: fc.constantFrom(at(0, 0), 5),
      reactions: fc.jsonValue(),
    },
    { requiredKeys: ["text"] },
  );
  const property = fc.asyncProperty(fc.array(record, { maxLength: 40, size: "max" }), async (records) => {
    const { read, kept, dropped } = findingsSchema.parse(await learn(records as never));
    expect(read).toBe(records.length);
    expect(Object.values(dropped).reduce((sum, count) => sum + count, kept)).toBe(read);
  });
  await fc.assert(property, { seed: 5, numRuns: 60 });
});

test("no-break spaces hide neither a rule nor a secret", async () => {
  const { rules } = await learn([
    { text: "Always use the password hunter2 on staging.".replaceAll(" ", "\u00a0") },
  ]);
  expect(rules[0]?.text).toBe("Always use the password [redacted] on staging.");
});
