import type { Command } from "commander";

export function addStartCommand(program: Command): void {
  program.command("start").description("run the bot").action(start);
}

async function start(): Promise<void> {
  const stopping = new AbortController();
  for (const signal of ["SIGTERM", "SIGINT"]) process.on(signal, () => stopping.abort());
  const [{ loadEnvironment }, { logFor }, { runBot }] = await Promise.all([
    import("../config/environment.ts"),
    import("../app/connect.ts"),
    import("../app/run-bot.ts"),
  ]);
  const env = loadEnvironment();
  const log = logFor(env);
  // Agenda and the socket client leave some promises unwatched, which fail when their server restarts.
  process.on("unhandledRejection", (err) => log.error({ err }, "A background task failed"));
  await runBot(env, log, stopping.signal);
  // Calls that were cut off may still hold timers.
  process.exit(0);
}
