import fc from "fast-check";
import { expect, it } from "vitest";
import { oneLine } from "../../src/base/text.ts";
import { VEILED, withoutIssues } from "../../src/projects/veil.ts";
import { inline, link } from "../../src/slack/text.ts";

const url = "https://paperclip.example/ACM/issues/ACM-7";

/** Every way in which Kiki names an issue. */
const NAMINGS = [
  (title: string, most: number) => `*${link(url, "ACM-7")}* ${inline(title, most)}`,
  (title: string, most: number) => `${link("https://slack.example/p1", "ACM-7")} ${inline(title, most)}`,
  (title: string, most: number) => inline(`ACM-7 ${oneLine(title, most)}`, 400),
  (title: string, most: number) => inline(`ACM-7 ${title}`, most),
  (title: string) => `ACM-7 ${title.replaceAll("\n", " ")}`,
];

it("leaves no word of a private title, however that is written, escaped or cut", () => {
  const word = fc.stringMatching(/^[жзклфцщ]{1,9}$/u);
  const mark = fc.constantFrom(
    " ",
    " ",
    " & ",
    " <",
    "> ",
    ": ",
    " · ",
    "\n",
    " (",
    ") ",
    "-",
    " *",
    " 🔒 ",
    "…",
  );
  const secret = fc.constantFrom("", " xoxb-123456789012-abcdefghijklmnopqrstuvwx ", " ACM-9 ", " amp ");
  const title = fc
    .tuple(
      fc.constantFrom("", "[", "“"),
      fc.array(fc.tuple(word, mark, secret), { minLength: 1, maxLength: 25 }),
    )
    .map(([start, parts]) => start + parts.flat().join(""));
  fc.assert(
    fc.property(
      title,
      fc.constantFrom(...NAMINGS),
      fc.integer({ min: 12, max: 150 }),
      (text, naming, most) => {
        const shown = withoutIssues(
          `ACM-70 waits for ${naming(text, most)}\nSince Monday.`,
          new Map([["ACM-7", text]]),
        );
        expect(shown).not.toMatch(/[жзклфцщ]|ACM-7\b/u);
        expect(shown).toMatch(new RegExp(`^ACM-70 waits for ${VEILED}.*\\nSince Monday\\.$`));
      },
    ),
    { seed: 28, numRuns: 1500 },
  );
});

it.each([
  ["ACM-7 and ACM-8 wait for this.", `An issue of a private project and ACM-8 wait for this.`],
  [
    `*${link(url, "ACM-7")}* Refund Ada has been in todo for 2 d.`,
    `An issue of a private project has been in todo for 2 d.`,
  ],
  ["• ACM-7 Refund Ada · high · Refund team", `• An issue of a private project · high · Refund team`],
])("keeps the rest of %s", (text, shown) => {
  expect(withoutIssues(text, new Map([["ACM-7", "Refund Ada"]]))).toBe(shown);
});

it("drops the rest of the line where the title is not known", () => {
  expect(withoutIssues("See ACM-7 Refund Ada\nLater.", new Map([["ACM-7", undefined]]))).toBe(
    `See ${VEILED}\nLater.`,
  );
});
