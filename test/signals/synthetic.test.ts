import { expect, test } from "vitest";
import { evaluate } from "./synthetic/evaluate.ts";

const seeds = Array.from({ length: 15 }, (_, index) => 500 + index);

test("at least nine in ten planted habits are found", async () => {
  const all = { found: 0, missed: 0, wrong: 0 };
  for (const seed of seeds) {
    const outcome = await evaluate(seed, true);
    for (const column of ["found", "missed", "wrong"] as const) all[column] += outcome[column].length;
  }
  expect(all.found / (all.found + all.missed)).toBeGreaterThanOrEqual(0.9);
  expect(all.wrong / all.found).toBeLessThan(0.02);
});

test("nothing is claimed where nothing is planted", async () => {
  for (const seed of seeds) expect((await evaluate(seed, false)).wrong).toEqual([]);
});
