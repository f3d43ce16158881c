import fc from "fast-check";
import { expect, it } from "vitest";
import { SECTION_LIMIT, sections } from "../../src/slack/blocks.ts";
import { givenBack } from "../../src/slack/give-back.ts";
import { escaped, fitMrkdwn, inline, link, quoted } from "../../src/slack/text.ts";

const hostile = fc.string({
  unit: fc.constantFrom("<!channel>", "<", ">", "&", "&amp;", "|", "\n", "😀", "a", " "),
});

it("shows outside text as its characters", () => {
  expect(inline("<!channel> <https://example.test|click> & co")).toBe(
    "&lt;!channel&gt; &lt;https://example.test|click&gt; &amp; co",
  );
  expect(link("https://a.test/x", "y> <!here")).toBe("<https://a.test/x|y&gt; &lt;!here>");
  expect(quoted("one\nApproved by a lead")).toBe("> one\n> Approved by a lead");
});

it("never leaves a control character, half an entity or half an emoji, at any length", () => {
  fc.assert(
    fc.property(hostile, fc.integer({ min: 2, max: 40 }), (text, most) => {
      for (const shown of [escaped(text, most), inline(text, most)]) {
        expect(shown.length).toBeLessThanOrEqual(most);
        expect(shown).not.toMatch(/[<>]|&(?!amp;|lt;|gt;)|\p{Surrogate}/u);
      }
    }),
    { seed: 1, numRuns: 500 },
  );
});

it("drops a link rather than cut through it", () => {
  expect(fitMrkdwn(`see ${link("https://a.test", "this")}`, 15)).toBe("see …");
});

it("packs lines into sections that Slack accepts, and loses none", () => {
  const lines = Array.from({ length: 500 }, (_, index) => `line ${index} ${"x".repeat(index % 90)}`);
  const texts = sections(lines).map(({ text }) => text?.text ?? "");
  expect(Math.max(...texts.map(({ length }) => length))).toBeLessThanOrEqual(SECTION_LIMIT);
  expect(texts.join("\n")).toBe(lines.join("\n"));
});

it.each([
  ["one section", "a".repeat(SECTION_LIMIT)],
  ["two replies that were joined", `${"first ".repeat(400)}\n\n${"second ".repeat(150)}end`],
  ["a long text without spaces", `${"😀".repeat(2000)}${"語".repeat(5000)}`],
])("gives back all of %s", (_, words) => {
  const shown = givenBack("Your words were not sent.", [words])
    .flatMap(({ blocks = [] }) => blocks)
    .flatMap((block) =>
      block.type === "section" && block.text?.type === "plain_text" ? block.text.text : [],
    );
  expect(shown.join("").replace(/\s/g, "")).toBe(words.replace(/\s/g, ""));
  expect(shown.filter((text) => text.length > SECTION_LIMIT || /\p{Surrogate}/u.test(text))).toEqual([]);
});
