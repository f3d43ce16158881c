import { setTimeout as sleep } from "node:timers/promises";
import { eventually } from "../../../sandbox/eventually.ts";

import type { Deck, Pair } from "../deck.ts";
import { against, duration, type Figure, percentile } from "../figures.ts";
import { addHistory, writeExport } from "../history.ts";
import {
  type Database,
  PATIENTLY,
  type Stage,
  stopBot,
  sweepsOf,
  untilLearned,
  untilSweep,
} from "../stage.ts";

const AT_REST = { median: 1.5, p95: 1.5 };
const UNDER_LOAD = { median: 3, p95: undefined };
/** Slack's own limit. The stand-in stops waiting then, so a later acknowledgement counts as this. */
const ACK_GOAL = 3000;

/** Kiki's samples and the floor's take turns, so that whatever else runs hits both alike. */
class Samples {
  private readonly kiki: number[] = [];
  private readonly floor: number[] = [];
  private readonly acks: number[] = [];
  private readonly left: Pair[];

  constructor(
    private readonly deck: Deck,
    count: number,
  ) {
    this.left = deck.pairs.slice(0, count);
  }

  get isComplete(): boolean {
    return this.left.length === 0;
  }

  async takeWhile(goesOn: () => boolean): Promise<void> {
    while (goesOn()) {
      const pair = this.left.shift();
      if (!pair) return;
      const turns = [() => this.takeKikis(pair), () => this.takeFloors(pair)];
      for (const turn of this.left.length % 2 ? turns : turns.reverse()) {
        await turn();
        // Of uneven length, so that the samples do not fall in step with pages or jobs.
        await sleep(50 + ((this.left.length * 37) % 60));
      }
    }
  }

  /** Takes samples for as long as `work` runs. */
  async takeDuring(work: Promise<unknown>): Promise<void> {
    let isOver = false;
    const watched = work.finally(() => {
      isOver = true;
    });
    await Promise.all([watched, this.takeWhile(() => !isOver)]);
  }

  figures(
    database: Database,
    when: string,
    goals: typeof AT_REST | typeof UNDER_LOAD = UNDER_LOAD,
  ): Figure[] {
    const ratios = (
      [
        ["median", 0.5],
        ["p95", 0.95],
      ] as const
    ).map(([name, share]) => {
      const work = `Reaction → status, ${database}, ${when}, ${name}`;
      return against(work, percentile(this.kiki, share), percentile(this.floor, share), goals[name]);
    });
    const slowest = percentile(this.acks, 1);
    const work = `Slowest acknowledgement, ${database}, ${when}`;
    return [...ratios, { work, figure: duration(slowest), goal: "< 3 s", met: slowest < ACK_GOAL }];
  }

  private async takeKikis(pair: Pair): Promise<void> {
    this.kiki.push(await this.deck.react(pair, (ms) => this.acks.push(ms)));
    await eventually(async () => (await this.deck.commentsOn([pair])) === 1, { interval: 30 });
  }

  private async takeFloors(pair: Pair): Promise<void> {
    this.floor.push(await this.deck.approveBare(pair));
  }
}

type Measure = (stage: Stage, deck: Deck, database: Database) => Promise<Figure[]>;

export const reactionsAtRest: Measure = async (stage, deck, database) => {
  const samples = new Samples(deck, stage.sizes.samples);
  const kiki = await deck.startBot(database, { probed: true });
  await untilSweep(kiki, 1);
  await samples.takeWhile(() => true);
  await stopBot(kiki);
  return samples.figures(database, "at rest", AT_REST);
};

export const reactionsDuringSweep: Measure = async (stage, deck, database) => {
  const samples = new Samples(deck, stage.sizes.samples);
  const kiki = await deck.startBot(database, { probed: true, reaper: { every: "1s" } });
  await untilSweep(kiki, 1);
  process.kill(Number(kiki.pid), "SIGUSR2");
  await eventually(() => sweepsOf(kiki).some(({ forgets }) => forgets), PATIENTLY);
  await samples.takeWhile(() => true);
  await stopBot(kiki);
  return samples.figures(database, "during a first sweep");
};

export const reactionsWhileLearning: Measure = async (stage, deck, database) => {
  const { slack, lead, channel } = deck.office;
  const samples = new Samples(deck, stage.sizes.samples);
  const kiki = await deck.startBot(database, { probed: true });
  await Promise.all([untilLearned(kiki), untilSweep(kiki, 1)]);
  const channels = historyOf(deck);
  for (const one of channels) one.hasKiki = true;
  while (!samples.isComplete) {
    // A second run in the same process would spend its time waiting for Slack's rate limit.
    await kiki.kill();
    await kiki.restart();
    const listings = slack.callsTo("users.list").length;
    await lead.command("/kiki learn", channel);
    await eventually(() => slack.callsTo("users.list").length > listings, { interval: 10 });
    await samples.takeDuring(untilLearned(kiki));
  }
  for (const one of channels) one.hasKiki = false;
  await stopBot(kiki);
  return samples.figures(database, "while learning from Slack");
};

export const reactionsDuringImport: Measure = async (stage, deck, database) => {
  const samples = new Samples(deck, stage.sizes.samples);
  zip ??= await writeExport();
  const kiki = await deck.startBot(database, { probed: true });
  await untilSweep(kiki, 1);
  while (!samples.isComplete) {
    const imported = kiki.run(["learn", "--export", zip, "--apply"]);
    await samples.takeDuring(imported);
    const { code, stderr } = await imported;
    if (code !== 0) throw new Error(`The import failed: ${stderr}`);
  }
  await stopBot(kiki);
  return samples.figures(database, "during an import");
};

let zip: string | undefined;
let history: ReturnType<typeof addHistory> | undefined;

function historyOf({ office }: Deck): ReturnType<typeof addHistory> {
  history ??= addHistory(office.slack);
  return history;
}
