import fc from "fast-check";
import { expect, it } from "vitest";
import { DAY, MINUTE } from "../../src/base/time.ts";
import { advance, type Cursor, cursorSchema } from "../../src/paperclip/change-cursor.ts";

interface Write {
  /** The time that it carries. */
  at: number;
  showsAt: number;
}

/** Walks for three minutes. Returns the writes that no walk listed, and those that the last one did. */
function follow(writes: Write[], every: number, skew: number) {
  const unseen = new Set(writes);
  let cursor: Cursor = { since: new Date(0) };
  let listed = writes;
  for (let now = 0; now < 3 * MINUTE; now += every) {
    listed = writes.filter(({ at, showsAt }) => showsAt <= now && at >= Number(cursor.since));
    for (const change of listed) unseen.delete(change);
    const newest = listed.length > 0 ? new Date(Math.max(...listed.map(({ at }) => at))) : undefined;
    cursor = advance(cursor, { beganAt: new Date(now + skew), endedAt: new Date(now + skew), newest });
  }
  return { unseen: [...unseen], listed };
}

it("lists every change, though writes show late and the clocks differ, and then lists nothing", () => {
  const write = fc.tuple(fc.nat(20_000), fc.nat(4900)).map(([at, delay]) => ({ at, showsAt: at + delay }));
  const property = fc.property(
    fc.array(write),
    fc.integer({ min: 200, max: 9000 }),
    fc.oneof(fc.integer(), fc.integer({ min: -2 * MINUTE, max: DAY })),
    (writes, every, skew) => {
      const { unseen, listed } = follow(writes, every, skew);
      expect(unseen).toEqual([]);
      // A change is listed again until Kiki's clock has passed it.
      if (skew >= -2 * MINUTE) expect(listed).toEqual([]);
    },
  );
  fc.assert(property, { seed: 5, numRuns: 200 });
});

it("lists the changes that follow one dated in the future", () => {
  const writes = [
    { at: DAY, showsAt: 0 },
    { at: MINUTE, showsAt: MINUTE },
  ];
  expect(follow(writes, 5000, 0).unseen).toEqual([]);
});

it("reads times that were stored as milliseconds", () => {
  expect(cursorSchema.parse({ since: 1, candidate: { newest: 2, seenAt: 3 } })).toEqual({
    since: new Date(1),
    candidate: { newest: new Date(2), seenAt: new Date(3) },
  });
});
