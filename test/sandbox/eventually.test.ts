import { expect, it } from "vitest";
import { eventually, eventuallyPasses } from "./eventually.ts";

it("waits through empty results, and accepts zero", async () => {
  const results = [undefined, null, false, 0];
  expect(await eventually(() => results.shift(), { interval: 1 })).toBe(0);
});

it("waits for assertions to pass", async () => {
  let tries = 0;
  await eventuallyPasses(() => expect(++tries).toBe(3), { interval: 1 });
  expect(tries).toBe(3);
});

it("gives up with the last failure", async () => {
  const check = () => Promise.reject(new Error("no card"));
  await expect(eventually(check, { timeout: 0, what: "the card" })).rejects.toThrow(
    "waiting for the card: no card",
  );
});
