import { cpus, loadavg } from "node:os";
import { Command, Option } from "commander";
import { Deck } from "./deck.ts";
import { duration, type Figure, HEADING, tableRow } from "./figures.ts";
import { BURST, burst } from "./rows/burst.ts";
import { firstCard, firstStart } from "./rows/first-start.ts";
import { idleSweeps } from "./rows/idle.ts";
import { givingWork } from "./rows/intake.ts";
import { lightDefault } from "./rows/light.ts";
import { longIssue } from "./rows/long-issue.ts";
import { memory } from "./rows/memory.ts";
import {
  reactionsAtRest,
  reactionsDuringImport,
  reactionsDuringSweep,
  reactionsWhileLearning,
} from "./rows/reactions.ts";
import { askToDm, pressToAnswer, quietMinutes } from "./rows/requests.ts";
import { missedSlotToDm, quietMinuteOfRoutines } from "./rows/routines.ts";
import { scan } from "./rows/scan.ts";
import { backlog, stallToRun } from "./rows/stalls.ts";
import { pressUnderLoad, wordsAfterRun } from "./rows/steering.ts";
import { chainToDm } from "./rows/waste.ts";
import { doneToResult, quietMinuteOfFollowing } from "./rows/work.ts";
import { type Database, type Sizes, Stage } from "./stage.ts";

type Measure = (stage: Stage) => Promise<Figure[]>;
type Row = Measure | { onEachDatabase: (stage: Stage, database: Database) => Promise<Figure[]> };

/** In the order of running. Those that add proposals, and then runs, come last, as these stay on the board. */
const ROWS: Record<string, Row> = {
  "quiet-minute": quietMinutes,
  "quiet-routines": quietMinuteOfRoutines,
  "missed-slot": missedSlotToDm,
  "light-1": (stage) => lightDefault(1, stage),
  "light-10": (stage) => lightDefault(10, stage),
  "idle-sweep": idleSweeps,
  memory,
  scan,
  reaction: withDeck(reactionsAtRest),
  "reaction-sweep": withDeck(reactionsDuringSweep),
  "reaction-learning": withDeck(reactionsWhileLearning),
  "reaction-import": withDeck(reactionsDuringImport),
  "request-dm": askToDm,
  "request-press": { onEachDatabase: pressToAnswer },
  burst: async (stage) => burst(await deckOn(stage)),
  stall: stallToRun,
  "first-start": firstStart,
  "first-card": firstCard,
  "giving-work": givingWork,
  result: doneToResult,
  "quiet-following": quietMinuteOfFollowing,
  "waiting-words": wordsAfterRun,
  "press-under-load": { onEachDatabase: pressUnderLoad },
  chain: chainToDm,
  backlog,
  "long-issue": longIssue,
};
/** These wait for minutes and time nothing, so they run side by side. */
const IDLE_ROWS = ["quiet-minute", "quiet-routines", "missed-slot", "light-1", "light-10"];
const DATABASES: Database[] = ["Postgres", "embedded"];

const options = new Command("npm run bench --")
  .addOption(new Option("--row <names...>", "only these rows").choices(Object.keys(ROWS)))
  .addOption(new Option("--database <names...>", "for the reaction and press rows").choices(DATABASES))
  .option("--issues <count>", "open issues on the board", Number, 10_000)
  .option("--samples <count>", "reactions, presses or followed issues in each row", Number, 200)
  .option("--asks <count>", "in the request-dm and result rows, where each takes a poll's cycle", Number, 20)
  .option("--rounds <count>", "in the giving-work and press-under-load rows", Number, 9)
  .option("--sweeps <count>", "in the memory row", Number, 2000)
  .option("--sweeps-per-turn <count>", "in the memory row, where a turn is a second", Number, 25)
  .parse()
  .opts<Sizes & { row?: string[]; database?: Database[] }>();

const chosen = Object.entries(ROWS)
  .filter(([name]) => options.row?.includes(name) ?? true)
  .flatMap(([name, row]): [string, Measure][] =>
    typeof row === "function"
      ? [[name, row]]
      : (options.database ?? DATABASES).map((database) => [
          `${name}, ${database}`,
          (stage) => row.onEachDatabase(stage, database),
        ]),
  );
const idle = chosen.filter(([name]) => IDLE_ROWS.includes(name));
const turns = [idle, ...chosen.filter((row) => !idle.includes(row)).map((row) => [row])];

let deck: Deck | undefined;

async function deckOn(stage: Stage): Promise<Deck> {
  const cards = Math.max(options.samples, chosen.some(([name]) => name === "burst") ? BURST : 0);
  deck ??= await Deck.deal(stage, cards);
  return deck;
}

function withDeck(measure: typeof reactionsAtRest): Row {
  return { onEachDatabase: async (stage, database) => measure(stage, await deckOn(stage), database) };
}

function failure(name: string, error: unknown): Figure[] {
  console.error(`${name}:`, error);
  return [{ work: name, figure: "failed", met: false }];
}

function print(figures: Figure[]): void {
  for (const figure of figures) console.log(tableRow(figure));
  if (figures.some(({ met }) => met === false)) process.exitCode = 1;
}

async function runRow(stage: Stage, name: string, measure: Measure): Promise<void> {
  const began = performance.now();
  print(await measure(stage).catch((error) => failure(name, error)));
  print([{ work: `(${name} took ${duration(performance.now() - began)})`, figure: "" }]);
}

// A row that has failed may leave waits behind, which fail later.
process.on("unhandledRejection", (error) => print(failure("A wait that a row left behind", error)));

const load = loadavg()[0]?.toFixed(1);
console.log(`${cpus().length} × ${cpus()[0]?.model}, Node ${process.version}, load ${load} at the start\n`);
const stage = await Stage.open(options);
try {
  console.log(HEADING);
  for (const rows of turns.filter(({ length }) => length > 0)) {
    await deck?.rewind();
    await stage.board.silence();
    await Promise.all(rows.map(([name, measure]) => runRow(stage, name, measure)));
    await stage.clear().catch((error) => print(failure("Clearing up after that row", error)));
  }
} finally {
  await stage.close();
}
console.log(`\nThe whole run took ${duration(performance.now())}.`);
// Those waits would also keep the process for minutes.
process.exit();
