import fc from "fast-check";
import { expect, it } from "vitest";
import { barChart } from "../../src/overview/bars.ts";
import { needBlocks } from "../../src/overview/needs.ts";
import { section } from "../../src/slack/blocks.ts";

it("fits any number of needs into its room, and shows or counts each", () => {
  const sizes = fc.array(fc.integer({ min: 1, max: 16 }), { minLength: 1, maxLength: 200 });
  fc.assert(
    fc.property(fc.array(sizes, { maxLength: 5 }), fc.integer({ min: 60, max: 90 }), (kinds, room) => {
      const needs = kinds.map((items) => ({
        title: "Kind",
        rest: "",
        items: items.map((size) =>
          Array.from({ length: size }, (_, index) => section(index === 0 ? "item" : "more")),
        ),
      }));
      const blocks = needBlocks(needs, room);
      const text = JSON.stringify(blocks);
      const counted = [...text.matchAll(/And (\d+) more/g)].reduce(
        (sum, [, count]) => sum + Number(count),
        0,
      );
      expect(blocks.length).toBeLessThanOrEqual(room);
      expect(text.split('"item"').length - 1 + counted).toBe(kinds.flat().length);
    }),
    { seed: 6, numRuns: 100 },
  );
});

it("gives every count but zero a bar", () => {
  expect(
    barChart([
      ["silent", 200],
      ["hung", 1],
      ["held", 0],
    ]).split("\n"),
  ).toEqual([
    "```",
    "silent ████████████████ 200",
    "hung   █··············· 1",
    "held   ················ 0",
    "```",
  ]);
});
