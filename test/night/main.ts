import {
  appendFileSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Command, Option } from "commander";
import pLimit from "p-limit";
import { z } from "zod";
import { figuresOf, misses } from "./figures.ts";
import { startHurriedPaperclip } from "./hurry.ts";
import { type Night, nightSchema } from "./judge.ts";
import { PRODUCTS } from "./products.ts";
import { runNight } from "./run.ts";

const whole = (least: number, most: number) => z.coerce.number().int().min(least).max(most);
const flagsSchema = z.object({
  seed: whole(1, 2 ** 31),
  seeds: whole(1, 1000),
  atOnce: whole(1, 64),
  agents: whole(5, 26),
  issues: whole(12, 500),
  silence: whole(5, 1800),
  product: z.custom<keyof typeof PRODUCTS>(),
  keep: z.string().optional(),
});

const command = new Command("npm run night --")
  .description("Leaves Kiki with a random company for a night, and lets people who have only Slack clear up.")
  .option("--seed <number>", "the first seed", "1")
  .option("--seeds <number>", "how many nights", "1")
  .option("--at-once <number>", "nights side by side", "1")
  .option("--agents <number>", "in the company", "12")
  .option("--issues <number>", "on its board", "100")
  .option("--silence <seconds>", "what stands for the 30 minutes of silentAfter", "10")
  .addOption(new Option("--alone", "run Paperclip without Kiki").implies({ product: "nothing" }))
  .addOption(
    new Option("--product <name>", "what to leave with the company; all but Kiki must fail")
      .choices(Object.keys(PRODUCTS))
      .default("kiki"),
  )
  .option(
    "--keep <folder>",
    "where to save each night's figures, log and messages; seeds that it has are skipped",
  )
  .parse();
const parsed = flagsSchema.safeParse(command.opts());
const flags = parsed.data ?? command.error(z.prettifyError(parsed.error as z.ZodError));
const { product, agents, issues, silence } = flags;

const root = flags.keep ?? mkdtempSync(join(tmpdir(), "kiki-night-"));

async function nightOf(seed: number): Promise<Night> {
  const folder = join(root, `${product}-${agents}-${issues}-${silence}s`, `seed-${seed}`);
  const saved = join(folder, "figures.json");
  if (existsSync(saved)) return nightSchema.parse(JSON.parse(readFileSync(saved, "utf8")));
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder, { recursive: true });
  function progress(words: string): void {
    const line = `${new Date().toISOString().slice(11, 19)} Seed ${seed}: ${words}`;
    console.error(line);
    appendFileSync(join(folder, "progress.txt"), `${line}\n`);
  }
  const keep = (name: string, text: string) => writeFileSync(join(folder, name), text);
  progress(`The log, the messages and the timeline of each missed issue go to ${folder}`);
  // An earlier night's company would keep Paperclip's scheduler busy.
  const paperclip = await startHurriedPaperclip();
  const night = await runNight({ ...flags, seed, paperclip, progress, keep }).finally(paperclip.stop);
  writeFileSync(saved, JSON.stringify(night, null, 2));
  for (const miss of misses(night)) progress(miss);
  progress(misses(night).length > 0 ? `See ${folder}` : "Every goal is met");
  return night;
}

const seeds = Array.from({ length: flags.seeds }, (_, index) => flags.seed + index);
const nights = await pLimit(flags.atOnce).map(seeds, nightOf);
console.table(figuresOf(nights));
process.exitCode = nights.some((night) => misses(night).length > 0) ? 1 : 0;
