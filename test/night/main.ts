import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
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
  issues: whole(6, 500),
  silence: whole(5, 1800),
  product: z.custom<keyof typeof PRODUCTS>(),
  keep: z.string().optional(),
});

const command = new Command("npm run night --")
  .description("Leaves Kiki with a random company for a night, and lets a lead who has only Slack clear up.")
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
  .option("--keep <folder>", "save each night's figures and messages there, and skip the seeds that it has")
  .parse();
const parsed = flagsSchema.safeParse(command.opts());
const flags = parsed.data ?? command.error(z.prettifyError(parsed.error as z.ZodError));
const { product, agents, issues, silence } = flags;

const folder = flags.keep && join(flags.keep, `${product}-${agents}-${issues}-${silence}s`);
if (folder) mkdirSync(folder, { recursive: true });

async function nightOf(seed: number): Promise<Night> {
  const saved = folder && join(folder, `seed-${seed}.json`);
  if (saved && existsSync(saved)) return nightSchema.parse(JSON.parse(readFileSync(saved, "utf8")));
  // An earlier night's company would keep Paperclip's scheduler busy.
  const paperclip = await startHurriedPaperclip();
  const progress = (line: string) =>
    console.error(`${new Date().toISOString().slice(11, 19)} Seed ${seed}: ${line}`);
  const keep = (name: string, text: string) =>
    folder && writeFileSync(join(folder, `seed-${seed}-${name}.txt`), text);
  const night = await runNight({ ...flags, seed, paperclip, progress, keep }).finally(paperclip.stop);
  if (saved) writeFileSync(saved, JSON.stringify(night, null, 2));
  for (const miss of misses(night)) progress(miss);
  return night;
}

const seeds = Array.from({ length: flags.seeds }, (_, index) => flags.seed + index);
const nights = await pLimit(flags.atOnce).map(seeds, nightOf);
console.table(figuresOf(nights));
process.exitCode = nights.some((night) => misses(night).length > 0) ? 1 : 0;
