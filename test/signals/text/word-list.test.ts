import fc from "fast-check";
import { expect, it } from "vitest";
import { WordList } from "../../../src/signals/text/word-list.ts";

it("holds exactly the words that were added, in any order and in several parts", async () => {
  const word = fc.stringMatching(/^[abé]{1,5}$/);
  const property = fc.asyncProperty(fc.array(fc.array(word)), fc.array(word), async (parts, others) => {
    const list = new WordList();
    for (const part of parts) await list.add(part);
    const added = parts.flat();
    for (const asked of [...added, ...others]) expect(list.has(asked)).toBe(added.includes(asked));
  });
  await fc.assert(property, { seed: 1 });
});
