import pLimit from "p-limit";
import { WRITES_AT_ONCE } from "../../../../src/paperclip/client.ts";
import { eventually } from "../../../sandbox/eventually.ts";
import type { Deck } from "../deck.ts";
import { against, type Figure } from "../figures.ts";
import { stopBot, untilSweep } from "../stage.ts";

export const BURST = 100;
const ROUNDS = 2;

/** The time until the last status has changed. The rounds differ in who goes first. Paperclip does not survive 100 bare writes at once, so the floor makes as few at a time as Kiki. */
export async function burst(deck: Deck): Promise<Figure[]> {
  const pairs = deck.pairs.slice(0, BURST);
  const times = { kiki: [] as number[], floor: [] as number[] };
  let applied = 0;

  async function reactToAll(): Promise<void> {
    times.kiki.push(Math.max(...(await Promise.all(pairs.map((pair) => deck.react(pair))))));
    await eventually(async () => (await deck.commentsOn(pairs)) >= BURST);
  }
  async function approveAllBare(): Promise<void> {
    const began = performance.now();
    const commits = await pLimit(WRITES_AT_ONCE).map(pairs, async (pair) => {
      const waited = performance.now() - began;
      return waited + (await deck.approveBare(pair));
    });
    times.floor.push(Math.max(...commits));
  }

  for (let round = 0; round < ROUNDS; round++) {
    const kiki = await deck.startBot("Postgres", { probed: true });
    await untilSweep(kiki, 1);
    for (const turn of round % 2 ? [reactToAll, approveAllBare] : [approveAllBare, reactToAll]) await turn();
    applied += await deck.commentsOn(pairs);
    await stopBot(kiki);
  }
  const sent = ROUNDS * BURST;
  return [
    against(`${BURST} reactions at once`, mean(times.kiki), mean(times.floor), 2),
    { work: "… applied", figure: `${applied} of ${sent}`, goal: "each once", met: applied === sent },
  ];
}

function mean(samples: number[]): number {
  return samples.reduce((sum, sample) => sum + sample) / samples.length;
}
