import { setFlagsFromString } from "node:v8";
import type { Command } from "commander";
import { plural } from "../base/text.ts";

export function addStartCommand(program: Command): void {
  program
    .command("start")
    .description("run the bot")
    .option("--dry-run", "log what Kiki would do, and write nothing anywhere")
    .action(start);
}

async function start({ dryRun }: { dryRun?: boolean }): Promise<void> {
  // Where memory is plentiful, V8 lets the heap grow to several times what is in use before it collects.
  setFlagsFromString("--heap-growing-percent=20 --semi-space-growth-factor=1");
  // It also drops the bytecode of functions that run only once a minute, and compiles them again each time.
  setFlagsFromString("--no-flush-bytecode");
  const stopping = new AbortController();
  for (const signal of ["SIGTERM", "SIGINT"]) process.on(signal, () => stopping.abort());
  const env = (await import("../config/environment.ts")).loadEnvironment();
  const log = (await import("../app/connect.ts")).logFor(env);
  // Agenda and the socket client leave some promises unwatched, which fail when their server restarts.
  process.on("unhandledRejection", (err) => log.error({ err }, "A background task failed"));
  const run = dryRun
    ? (await import("../app/run-dry.ts")).runDry
    : (await import("../app/run-bot.ts")).runBot;
  await run(env, log, stopping.signal);
  // Calls that were cut off may still hold timers.
  process.exit(0);
}

export function addRetireCommand(program: Command): void {
  program
    .command("retire")
    .description("after stopping Kiki for good: keep Slack from telling the leads that it is missing")
    .action(retire);
}

async function retire(): Promise<void> {
  const { logFor, slackFor } = await import("../app/connect.ts");
  const { loadEnvironment } = await import("../config/environment.ts");
  const { takeAlarmsDown } = await import("../notices/alarm.ts");
  const env = loadEnvironment();
  const { removed, tooLate } = await takeAlarmsDown((await slackFor(env, logFor(env))).api);
  console.log(`Took down ${plural(removed, "scheduled DM")} saying that Kiki is missing.`);
  if (tooLate > 0) console.log(`Slack is about to send ${tooLate} more, which can no longer be stopped.`);
  console.log("A Kiki that still runs, or starts again, schedules them anew.");
}

export interface AuditOptions {
  company?: string;
  since?: string;
}

export function addDataCommands(program: Command): void {
  program
    .command("backup")
    .description("write all that Kiki has stored to one file")
    .argument("[file]", "a new file, or a folder (default: this folder)")
    .option("--force", "overwrite the file")
    .action(async (file: string | undefined, { force }: { force?: boolean }) => {
      await (await import("./data-actions.ts")).backUp(file ?? ".", force ?? false);
    });
  program
    .command("restore")
    .description("replace what Kiki has stored with a backup, and keep the old data aside")
    .argument("<file>", "a backup, of either kind of database")
    .action(async (file: string) => (await import("./data-actions.ts")).restore(file));
  program
    .command("audit")
    .description("print who decided what and what Kiki did, as JSON lines")
    .argument("[issue]", "only this issue, such as ACM-7")
    .option("--company <company>", "only this company: its name, issue prefix or id")
    .option("--since <duration>", "only what is newer, such as 7d")
    .action(async (issue: string | undefined, options: AuditOptions) => {
      await (await import("./data-actions.ts")).printAudit(issue, options);
    });
}
