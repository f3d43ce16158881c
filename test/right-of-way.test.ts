import { setImmediate as nextTurn } from "node:timers/promises";
import { expect, it } from "vitest";
import { giveWay, withRightOfWay } from "../src/right-of-way.ts";

it("lets a decision take all its turns first, and passes on its failure to its caller alone", async () => {
  const order: string[] = [];
  async function decide() {
    for (let turn = 0; turn < 5; turn++) await nextTurn();
    order.push("decision");
    throw new Error("refused");
  }
  const background = giveWay().then(() => order.push("background"));
  await expect(withRightOfWay(decide())).rejects.toThrow("refused");
  await background;
  expect(order).toEqual(["decision", "background"]);
});

it("does not wait for a decision that hangs", async () => {
  void withRightOfWay(new Promise(() => {}));
  await expect(giveWay()).resolves.toBeUndefined();
});
