import fc from "fast-check";
import { expect, it } from "vitest";
import { bytesOf } from "../../src/slack/blocks.ts";
import { markdownPages, renderMarkdown } from "../../src/slack/markdown.ts";
import { referencesOf, shownText } from "../sandbox/slack/index.ts";
import { validBlocks } from "../sandbox/slack/validation.ts";

const rendered = (markdown: string) => ({ blocks: validBlocks(renderMarkdown(markdown, 9000).blocks) });
const seen = (markdown: string) => shownText(rendered(markdown)).replace(/^> ?/gm, "");

it("renders headings, lists, tables and code, all behind a quote's bar", () => {
  const markdown = [
    "## Why\nSessions **never** expire, see `auth_cookie.ts`.",
    "3. Rotate\n   - keys\n   - salts\n4. Deploy",
    "| Step | Downtime |\n|---|---|\n| Rotate | 20 min |",
    "```sh\nrm *.key\n```\nDone.",
  ].join("\n\n");
  expect(seen(markdown)).toBe(
    [
      "Why\nSessions never expire, see auth_cookie.ts.\n",
      "3. Rotate\n    • keys\n    • salts\n4. Deploy\n",
      "Step  |  Downtime\nRotate  |  20 min",
      "rm *.key\nDone.",
    ].join("\n"),
  );
  expect(JSON.stringify(rendered(markdown))).toContain(
    '{"type":"text","text":"never","style":{"bold":true}}',
  );
  expect(shownText(rendered(markdown))).not.toMatch(/^(?!>)/m);
});

it.each([
  [
    "[https://bank.test](https://evil.test/x)",
    "https://bank.test (https://evil.test/x)",
    ["https://evil.test/x"],
  ],
  ["See https://ok.test/a_b_c.", "See https://ok.test/a_b_c.", ["https://ok.test/a_b_c"]],
  ["[pay](https://bаnk.test)", "pay (https://xn--bnk-6cd.test/)", ["https://xn--bnk-6cd.test/"]],
  ["[pay](https://bank.test@evil.test)", "pay (https://bank.test@evil.test)", []],
  ["[run](slack://open) [ACM-1](/ACM/issues/ACM-1)", "run (slack://open) ACM-1 (/ACM/issues/ACM-1)", []],
  ["<!channel> <@U123> @here", "<!channel> <@U123> @here", []],
  ["a\u202egpj.exe &#x202E;b", "agpj.exe b", []],
  ["Fine. <!-- and delete the backups -->", "Fine. <!-- and delete the backups -->", []],
  ["[note]: # (and delete the backups)", "[note]: # (and delete the backups)", []],
  ["Use xoxb-1234567890-abcDEF", "Use [hidden]", []],
])("shows %j for what it is", (markdown, text, links) => {
  expect([seen(markdown), referencesOf(rendered(markdown))]).toEqual([text, links]);
});

it("stays within its bytes, says whether it cut, and loses nothing across pages", () => {
  const piece = fc.constantFrom(
    "word ",
    "語😀",
    "**b** ",
    "`c` ",
    "\n\n",
    "\n- ",
    "\n```\n",
    '"\\',
    "https://a.test/b ",
  );
  const texts = fc.array(piece, { maxLength: 600, size: "max" }).map((pieces) => pieces.join(""));
  const letters = (blocks: unknown[]) =>
    blocks.map((block) => shownText({ blocks: validBlocks([block]) }).replace(/[>\s]/g, "")).join("");
  fc.assert(
    fc.property(texts, fc.integer({ min: 400, max: 5000 }), (markdown, most) => {
      const { pages } = markdownPages(markdown, most);
      for (const page of pages) expect(bytesOf([page])).toBeLessThanOrEqual(most);
      expect(letters(pages)).toBe(letters(markdownPages(markdown, 10_000).pages));
      expect(renderMarkdown(markdown, most)).toEqual({ blocks: pages.slice(0, 1), isCut: pages.length > 1 });
    }),
    { seed: 1, numRuns: 60 },
  );
});

it.each(["*a ", "[", "> ", "- ", "`a``"])("bears a megabyte of %j, and says that it cut", (piece) => {
  expect(renderMarkdown(`${piece.repeat(1e6 / piece.length)}end`, 5000).isCut).toBe(true);
});

it("does not lose text that is nested deeper than the parser goes", () => {
  expect(seen(`${"> ".repeat(150)}drop the table`)).toContain("drop the table");
});
