import fc from "fast-check";
import { expect, it } from "vitest";
import { intoPages } from "../../src/overview/pages.ts";
import { bytesOf, section } from "../../src/slack/blocks.ts";

it("puts every item whole on one page, in order and within Slack's limits", () => {
  const sizes = fc.array(fc.tuple(fc.integer({ min: 1, max: 50 }), fc.nat(3000)), {
    maxLength: 60,
    size: "max",
  });
  fc.assert(
    fc.property(fc.array(sizes, { maxLength: 5 }), (kinds) => {
      const parts = kinds.map((items, index) => ({
        title: `Part ${index}`,
        items: items.map(([blocks, length]) =>
          Array.from({ length: blocks }, (_, at) => section("é".repeat(at < 2 ? length : 1))),
        ),
      }));
      const { pages, starts } = intoPages(parts);
      const items = parts.flatMap((part) => part.items);
      const shown = pages.flat().filter(({ type }) => type !== "header");
      expect(shown.length).toBe(items.flat().length);
      expect(items.flat().every((block, at) => block === shown[at])).toBe(true);
      expect(items.every((item) => pages.some((page) => item.every((block) => page.includes(block))))).toBe(
        true,
      );
      expect(pages.every((page) => page.length <= 80 && bytesOf(page) < 100_000)).toBe(true);
      for (const { title, page } of starts) expect(JSON.stringify(pages[page - 1])).toContain(title);
    }),
    { seed: 6, numRuns: 30 },
  );
});
