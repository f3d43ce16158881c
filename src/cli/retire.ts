import type { Command } from "commander";
import { plural } from "../base/text.ts";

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
