import { type Command, InvalidArgumentError } from "commander";
import type { DoctorOptions } from "../setup/doctor/doctor.ts";
import type { InitOptions } from "../setup/init/options.ts";

const INIT_HELP = `
Without a terminal nothing is asked. Secrets then come from the environment or .env, never
from flags, which other users can see: SLACK_BOT_TOKEN, SLACK_APP_TOKEN and, if Paperclip
needs one, PAPERCLIP_API_KEY. Without that key, init prints a link to approve, and waits.`;

/** Otherwise a flag that is given twice would keep only its last value. */
function once(value: string, earlier?: string): string {
  if (earlier !== undefined)
    throw new InvalidArgumentError(`It takes one value, and already has "${earlier}".`);
  return value;
}

export function addSetUpCommands(program: Command): void {
  program
    .command("init")
    .description("connect Slack and Paperclip, and write kiki.yaml and .env")
    .option("--paperclip-url <url>", "the address at which this machine reaches Paperclip", once)
    .option("--public-url <url>", "the address for links in Slack, if people open Paperclip at another", once)
    .option("--company <company>", "its name, issue prefix or id", once)
    .option("--channel <channel>", "for cards and notices: its name or id", once)
    .option("--leads <people...>", "who gets Kiki's DMs: Slack ids, emails or @groups")
    .option("--po <agent>", "the agent whose proposals get cards", once)
    .option("--project <projects...>", "the projects that the PO reviews")
    .option("--schedule <cron>", 'when it does so (default: "0 9 * * 1", Mondays at 9:00)', once)
    .option("--force", "overwrite kiki.yaml, and values in .env, without asking")
    .addHelpText("after", INIT_HELP)
    .action(async (options: InitOptions) => (await import("../setup/init/init.ts")).init(options));
  program
    .command("doctor")
    .description("check the set-up, and say how to fix what is wrong")
    .option(
      "--post [person]",
      "also try Kiki's messages in the first lead's DM, or this person's, and delete them",
    )
    .action(async (options: DoctorOptions) => (await import("../setup/doctor/doctor.ts")).doctor(options));
}
