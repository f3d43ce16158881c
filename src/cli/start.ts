import { plural } from "../base/text.ts";

export async function start({ dryRun }: { dryRun?: boolean }): Promise<void> {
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

export async function retire(): Promise<void> {
  const { logFor, slackFor } = await import("../app/connect.ts");
  const { loadEnvironment } = await import("../config/environment.ts");
  const { takeAlarmsDown } = await import("../notices/alarm.ts");
  const env = loadEnvironment();
  const { removed, tooLate } = await takeAlarmsDown((await slackFor(env, logFor(env))).api);
  console.log(`Took down ${plural(removed, "scheduled DM")} saying that Kiki is missing.`);
  if (tooLate > 0) console.log(`Slack is about to send ${tooLate} more, which can no longer be stopped.`);
  console.log("A Kiki that still runs, or starts again, schedules them anew.");
}
