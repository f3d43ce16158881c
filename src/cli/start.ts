import { setFlagsFromString } from "node:v8";
import type { Command } from "commander";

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
