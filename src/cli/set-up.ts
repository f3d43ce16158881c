import type { Command } from "commander";
import type { InitOptions } from "../setup/init/options.ts";

const INIT_HELP = `
Without a terminal nothing is asked. Secrets then come from the environment or .env, never
from flags, which other users can see: SLACK_BOT_TOKEN, SLACK_APP_TOKEN and, if Paperclip
needs one, PAPERCLIP_API_KEY. Without that key, init prints a link to approve, and waits.`;

export function addSetUpCommands(program: Command): void {
  program
    .command("init")
    .description("connect Slack and Paperclip, and write kiki.yaml and .env")
    .option("--paperclip-url <url>", "the address at which you open Paperclip")
    .option("--company <company>", "its name, issue prefix or id")
    .option("--channel <channel>", "for cards and notices: its name or id")
    .option("--leads <people...>", "who gets escalations: Slack ids, emails or @groups")
    .option("--po <agent>", "the agent whose proposals get cards")
    .option("--project <project>", "the project that the PO reviews")
    .option("--schedule <cron>", 'when it does so (default: "0 9 * * 1", Mondays at 9:00)')
    .option("--force", "overwrite kiki.yaml, and values in .env, without asking")
    .addHelpText("after", INIT_HELP)
    .action(async (options: InitOptions) => (await import("../setup/init/init.ts")).init(options));
  program
    .command("doctor")
    .description("check the set-up, and say how to fix what is wrong")
    .action(async () => (await import("../setup/doctor/doctor.ts")).doctor());
}
