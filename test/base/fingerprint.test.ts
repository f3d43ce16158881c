import { expect, it } from "vitest";
import { fingerprint } from "../../src/base/fingerprint.ts";
import { textHashOf } from "../../src/proposals/checks/read-text.ts";

it("gives the hashes that cards and the database already hold", () => {
  expect(fingerprint({ text: "Hello" })).toBe("ef73ae6a8b47cd36");
  expect(textHashOf({ title: "Fix it", description: null })).toBe("6506cdcf7d96b286279932af3330aebe");
});
