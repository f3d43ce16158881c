import { cpus, loadavg } from "node:os";
import { resolve } from "node:path";
import { Command, Option } from "commander";
import { Deck } from "./deck.ts";
import { type Figure, HEADING, tableRow } from "./figures.ts";
import { BURST, burst } from "./rows/burst.ts";
import { firstSweep } from "./rows/first-sweep.ts";
import { idleSweeps } from "./rows/idle.ts";
import { lightDefault } from "./rows/light.ts";
import { memory } from "./rows/memory.ts";
import {
  reactionsAtRest,
  reactionsDuringImport,
  reactionsDuringSweep,
  reactionsWhileLearning,
} from "./rows/reactions.ts";
import { askToDm, pressToAnswer, quietMinutes } from "./rows/requests.ts";
import { scan } from "./rows/scan.ts";
import { backlog, stallToRun } from "./rows/stalls.ts";
import { type Database, type Sizes, Stage } from "./stage.ts";

type Row = (stage: Stage) => Promise<Figure[]>;

/** In the order of running. Those that add proposals, and then runs, come last, as these stay on the board. */
const ROWS: Record<string, Row> = {
  "idle-sweep": idleSweeps,
  "quiet-minute": quietMinutes,
  memory,
  "light-1": (stage) => lightDefault(1, stage, options.against),
  "light-10": (stage) => lightDefault(10, stage, options.against),
  "first-sweep": firstSweep,
  scan,
  reaction: onEachDatabase(reactionsAtRest),
  "reaction-sweep": onEachDatabase(reactionsDuringSweep),
  "reaction-learning": onEachDatabase(reactionsWhileLearning),
  "reaction-import": onEachDatabase(reactionsDuringImport),
  "request-dm": askToDm,
  async "request-press"(stage) {
    const figures: Figure[] = [];
    for (const database of options.database ?? DATABASES)
      figures.push(...(await pressToAnswer(stage, database)));
    return figures;
  },
  burst: async (stage) => burst(await deckOn(stage)),
  stall: stallToRun,
  backlog,
};
const DATABASES: Database[] = ["Postgres", "embedded"];

const options = new Command("npm run bench --")
  .addOption(new Option("--row <names...>", "only these rows").choices(Object.keys(ROWS)))
  .addOption(new Option("--database <names...>", "for the reaction and press rows").choices(DATABASES))
  .option("--issues <count>", "open issues on the board", Number, 10_000)
  .option("--samples <count>", "reactions in each row", Number, 200)
  .option("--sweeps-per-turn <count>", "in the memory row, where a turn is a second", Number, 25)
  .option(
    "--against <entry>",
    "for the light rows: another build's dist/src/cli/main.js, as their floor",
    (file) => resolve(file),
  )
  .parse()
  .opts<Sizes & { row?: string[]; database?: Database[]; against?: string }>();
const chosen = Object.entries(ROWS).filter(([name]) => options.row?.includes(name) ?? true);

let deck: Deck | undefined;

async function deckOn(stage: Stage): Promise<Deck> {
  const cards = Math.max(options.samples, chosen.some(([name]) => name === "burst") ? BURST : 0);
  deck ??= await Deck.deal(stage, cards);
  return deck;
}

function onEachDatabase(measure: typeof reactionsAtRest): Row {
  return async (stage) => {
    const figures: Figure[] = [];
    for (const database of options.database ?? DATABASES)
      figures.push(...(await measure(stage, await deckOn(stage), database)));
    return figures;
  };
}

const load = loadavg()[0]?.toFixed(1);
console.log(`${cpus().length} × ${cpus()[0]?.model}, Node ${process.version}, load ${load} at the start\n`);
const stage = await Stage.open(options);
try {
  console.log(HEADING);
  for (const [, measure] of chosen) {
    await deck?.rewind();
    await stage.board.silence();
    for (const figure of await measure(stage)) {
      console.log(tableRow(figure));
      if (figure.met === false) process.exitCode = 1;
    }
  }
} finally {
  await stage.close();
}
