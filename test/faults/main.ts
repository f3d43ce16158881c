import { mkdtempSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Command, InvalidArgumentError, Option } from "commander";
import { startPaperclip } from "../sandbox/paperclip/server.ts";
import { buildKiki } from "./build.ts";
import { MUTATIONS, type Mutation } from "./mutations.ts";
import { report } from "./report.ts";
import { type Outcome, type RunOptions, runFaults } from "./run.ts";

function wholeUpTo(most: number): (text: string) => number {
  return (text) => {
    if (/^[1-9]\d*$/.test(text) && Number(text) <= most) return Number(text);
    throw new InvalidArgumentError(`Give a whole number from 1 to ${most}.`);
  };
}

const { mutants, ...flags } = new Command("npm run faults --")
  .description("Runs Kiki through seeded faults, and judges it by what Paperclip and Slack hold.")
  .option("--seed <number>", "decides the faults and the workload", wholeUpTo(2 ** 31), 1)
  .option("--faults <number>", "how many must strike", wholeUpTo(3000), 1000)
  .addOption(
    new Option("--database <kind>", "embedded runs one process")
      .choices(["postgres", "embedded"])
      .default("postgres"),
  )
  .option("--replicas <number>", "processes on Postgres", wholeUpTo(10), 3)
  .option("--logs <folder>", "where to keep Kiki's logs and messages, each request and each fault")
  .option("--mutants", "run copies of Kiki that each lack a safeguard, and expect each to be caught")
  .parse()
  .opts<Omit<RunOptions, "paperclip" | "entry"> & { mutants?: boolean }>();

const logs = flags.logs ?? mkdtempSync(join(tmpdir(), "kiki-faults-"));
console.error(`Logs go to ${logs}`);
const paperclip = await startPaperclip({ progress: console.error });

async function run(mutation?: Mutation): Promise<Outcome> {
  const replicas = flags.database === "embedded" ? 1 : flags.replicas;
  console.log(
    `\nKiki${mutation ? ` without ${mutation.name}` : ""}, seed ${flags.seed}, ${replicas} on ${flags.database}`,
  );
  let hundreds = 0;
  const outcome = await runFaults({
    ...flags,
    replicas,
    paperclip,
    entry: await buildKiki(mutation),
    logs: join(logs, mutation?.name ?? ""),
    progress(strikes) {
      if (strikes >= 100 * (hundreds + 1)) console.error(`${100 * ++hundreds} faults so far`);
    },
  });
  console.log(report(outcome));
  return outcome;
}

try {
  if (!mutants) process.exitCode = (await run()).findings.length === 0 ? 0 : 1;
  for (const mutation of mutants ? MUTATIONS : []) {
    const wasCaught = (await run(mutation)).evidence.repeatedKeys.length > 0;
    console.log(`The lack of ${mutation.name} was ${wasCaught ? "caught" : "NOT caught"}.`);
    if (!wasCaught) process.exitCode = 1;
  }
} finally {
  await paperclip.stop();
}
