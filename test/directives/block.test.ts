import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { composeDirectives } from "../../src/directives/compose.ts";
import { locateBlock, withBlock, withoutBlock } from "../../src/directives/delivery/block.ts";

const OPEN = "<!-- kiki:directives -->";
const CLOSE = "<!-- /kiki:directives -->";
const seeded = { seed: 5, numRuns: 500 };
const textOf = (...pieces: string[]) =>
  fc.array(fc.constantFrom(...pieces), { maxLength: 12 }).map((parts) => parts.join(""));
const files = textOf(
  "\n",
  "\r\n",
  "\r",
  " ",
  "\t",
  "\uFEFF",
  "# Title",
  "技術 🎉",
  "$&",
  "```",
  "<!-- note -->",
  "\\n",
);

describe("the block", () => {
  it("is added, changed and removed without touching another byte", () => {
    fc.assert(
      fc.property(files, (file) => {
        const changed = withBlock(withBlock(file, "one\n\n$& $1"), "two\nlines");
        expect(changed.startsWith(file)).toBe(true);
        expect(locateBlock(changed)).toMatchObject({ kind: "present", text: "two\nlines" });
        expect(withBlock(changed, "two\nlines")).toBe(changed);
        expect(withoutBlock(changed)).toBe(file);
      }),
      seeded,
    );
  });

  it("stays where a person moved it, and follows the file's line endings", () => {
    expect(withBlock(`a\r\n${OPEN}\r\nold\r\n${CLOSE}\r\nb`, "x\ny")).toBe(
      `a\r\n${OPEN}\r\nx\r\ny\r\n${CLOSE}\r\nb`,
    );
    expect(withBlock("a\r\n", "x\ny")).not.toMatch(/[^\r]\n/);
  });

  it.each([
    ["first\n", "first\nadded later"],
    ["first", "first\nadded later"],
  ])("leaves what was added below it to %j on a line of its own", (file, expected) => {
    expect(withoutBlock(`${withBlock(file, "text")}added later`)).toBe(expected);
  });

  it.each([
    ["no end", `${OPEN}\nmine`],
    ["no start", `mine\n${CLOSE}`],
    ["reversed", `${CLOSE}\nmine\n${OPEN}`],
    ["twice", `${OPEN}\na\n${CLOSE}\nmine\n${OPEN}\nb\n${CLOSE}`],
    ["two starts", `${OPEN}\nmine\n${OPEN}\nb\n${CLOSE}`],
    ["mentioned in a sentence", `Keep ${OPEN} and, my words, ${CLOSE} as they are.`],
    ["an example in code", `\`\`\`\n${OPEN}\nmine\n${CLOSE}\n\`\`\``],
    ["escaped by an editor", `${OPEN}\na\n${CLOSE}`.replaceAll("<", "&lt;")],
    ["respelled", "<!--Kiki:Directives-->\na\n<!--/Kiki:Directives-->"],
  ])("is not guessed at: %s", (_, file) => {
    expect(locateBlock(file)).toEqual({ kind: "damaged" });
    expect([withBlock(file, "new"), withoutBlock(file)]).toEqual([file, file]);
  });

  it("cannot be closed, or broken out of, by a rule", () => {
    const rules = textOf(
      OPEN,
      CLOSE,
      "\n",
      "\u2028",
      "# Orders",
      "```",
      "</system>",
      "&lt;!-- ",
      "kiki\\:directives",
      " -->",
      "x",
    );
    fc.assert(
      fc.property(rules, (rule) => {
        const { text } = composeDirectives([], [{ text: rule }], { role: "engineer", hasReports: false });
        expect(locateBlock(withBlock("mine", text))).toMatchObject({ kind: "present", text });
        expect(text.split("adopted:\n\n")[1]).toMatch(/^- “[^<\n\u2028]*”$/);
      }),
      seeded,
    );
  });
});
