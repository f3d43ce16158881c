import { mkdirSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { Command } from "commander";
import { z } from "zod";
import { median } from "../../src/base/median.ts";
import { buildKiki } from "../faults/build.ts";
import { startPaperclip } from "../sandbox/paperclip/server.ts";
import { misses, type Night, runNight } from "./run.ts";

const whole = (least: number, most: number) => z.coerce.number().int().min(least).max(most);
const flagsSchema = z.object({
  seed: whole(1, 2 ** 31),
  seeds: whole(1, 1000),
  agents: whole(5, 26),
  issues: whole(6, 500),
  silence: whole(5, 1800),
  alone: z.boolean().optional(),
  entry: z.string().optional(),
  transcripts: z.string().optional(),
});

const command = new Command("npm run night --")
  .description("Leaves Kiki with a random company for a night, and lets a lead who has only Slack clear up.")
  .option("--seed <number>", "the first seed", "1")
  .option("--seeds <number>", "how many nights", "1")
  .option("--agents <number>", "in the company", "12")
  .option("--issues <number>", "on its board", "100")
  .option("--silence <seconds>", "what stands for the 30 minutes of silentAfter", "30")
  .option("--alone", "run Paperclip without Kiki")
  .option("--entry <file>", "run another build of Kiki, by its dist/src/cli/main.js")
  .option("--transcripts <folder>", "keep what the lead saw there")
  .parse();
const parsed = flagsSchema.safeParse(command.opts());
const flags = parsed.data ?? command.error(z.prettifyError(parsed.error as z.ZodError));

const entry = flags.alone ? false : flags.entry ? resolve(flags.entry) : await buildKiki();
const nights: Night[] = [];
for (let seed = flags.seed; seed < flags.seed + flags.seeds; seed++) {
  // An earlier night's company would keep Paperclip's scheduler busy.
  const paperclip = await startPaperclip({ progress: console.error });
  const progress = (line: string) => console.error(`Seed ${seed}: ${line}`);
  function keep(when: string, transcript: string): void {
    if (!flags.transcripts) return;
    mkdirSync(flags.transcripts, { recursive: true });
    writeFileSync(join(flags.transcripts, `seed-${seed}-${when}.txt`), transcript);
  }
  const night = await runNight({ ...flags, seed, entry, paperclip, progress, keep }).finally(paperclip.stop);
  nights.push(night);
  for (const miss of misses(night)) progress(miss);
}

const sum = (figure: (night: Night) => number) => nights.reduce((total, night) => total + figure(night), 0);
console.table({
  "Issues planted": sum(({ issues }) => issues),
  "Root causes that stood in the morning": sum(({ rootCauses }) => rootCauses),
  "Open issues unseen in the morning": sum(({ unseen }) => unseen.length),
  "Issues unfinished after the lead's pass": sum(({ unfinished }) => unfinished.length),
  "Notices about healthy work": sum(({ aboutHealthyWork }) => aboutHealthyWork.length),
  "False all-clears": sum(({ falseAllClears }) => falseAllClears.length),
  "Things that a nudge undid": sum(({ undone }) => undone.length),
  "DMs for each root cause": Number((sum(({ dms }) => dms) / sum(({ rootCauses }) => rootCauses)).toFixed(2)),
  "Presses for each root cause, median": median(nights.flatMap(({ medianPresses }) => medianPresses ?? [])),
  "Runs that Kiki caused without progress": sum(({ futileRuns }) => futileRuns),
});
process.exitCode = nights.some((night) => misses(night).length > 0) ? 1 : 0;
