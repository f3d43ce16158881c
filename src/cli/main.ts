#!/usr/bin/env node
import { readFileSync } from "node:fs";
import { Command, InvalidArgumentError, Option } from "commander";
import { errorText, ServiceError, UserError } from "../base/errors.ts";
import { packageFile } from "../base/package-file.ts";
import { terminalText } from "../base/text.ts";
import type { DoctorOptions } from "../setup/doctor/doctor.ts";
import type { InitOptions } from "../setup/init/init.ts";
import type { AuditOptions } from "./data.ts";
import { removeDirectives, turnDirectivesOn } from "./directives.ts";
import type { LearnOptions } from "./learn.ts";
import { saveMemory } from "./memory.ts";
import type { ScanOptions } from "./scan.ts";
import { retire, start } from "./start.ts";

// Each command loads its code only when it runs, so that none waits for the others'.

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

const COMPANY = [
  "--company <company>",
  "its name, issue prefix or id; needed only if there are several",
] as const;

function enter(folder: string): void {
  try {
    process.chdir(folder);
  } catch (error) {
    throw new UserError(`--dir: ${errorText(error)}. Give the full path of the folder that holds kiki.yaml.`);
  }
}

const { version, description } = JSON.parse(readFileSync(packageFile("package.json"), "utf8"));
const program = new Command("kiki").description(description).version(version);
program.hook("preAction", async (_, command) => {
  saveMemory(command.name());
  const { dir } = command.opts<{ dir?: string }>();
  if (dir) enter(dir);
  await (await import("../config/proxy.ts")).useProxy();
});

program
  .command("start")
  .description("run the bot")
  .option("--dry-run", "log what Kiki would do, and write nothing anywhere")
  .action(start);

program
  .command("scan")
  .description("list the stalled issues of the Paperclip at PAPERCLIP_URL, and change nothing")
  .option("--company <name>", "its name, issue prefix or id (default: all)")
  .option("--silent-after <duration>", "how long an issue may go without a signal", "30m")
  .option("--hung-after <duration>", "how long a live run may go without output", "1h")
  .option("--all", "on a large board, read every issue and not only the likeliest stalls")
  .option("--json", "print the stalls as JSON")
  .action(async (options: ScanOptions) => {
    const { runScan } = await import("./scan.ts");
    await runScan(options);
  });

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
  .option("--print-env", "write no files, and print the variables for a host that has none, secrets included")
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

program
  .command("learn")
  .description("learn how a team works from a Slack export")
  .option("--export <zip-or-dir>", "the export, packed or unpacked")
  .option("--json", "print the findings as JSON")
  .option(
    "--apply",
    "merge the findings into the company's profile, offer its rules, and ask the reader if one is set",
  )
  .addOption(
    new Option(
      "--digest",
      "print what a reader would be given, and send nothing; without --export, of the live channels",
    ).conflicts(["apply", "json"]),
  )
  .option("--company <company>", "take channels and time zone from this company's settings")
  .option("--channel <names...>", "read only these channels; a private one is read only if named")
  .option("--timezone <zone>", "for hours and days (default: that of most authors)")
  .action(async (options: LearnOptions) => {
    const { learn } = await import("./learn.ts");
    await learn(options);
  });

program
  .command("mcp")
  .description("serve Kiki's read-only tools to an MCP client, on stdio")
  .option("--dir <folder>", "the folder in which you run kiki start (default: the current one)")
  .action(async () => {
    const { serveMcp } = await import("../mcp/server.ts");
    await serveMcp(program.version() ?? "");
  });

const directives = program.command("directives").description("turn the agents' directives off or on");
directives
  .command("remove")
  .description("take Kiki's block out of every agent's instructions, and write none until resumed")
  .option(...COMPANY)
  .action(removeDirectives);
directives
  .command("resume")
  .description("write directives again")
  .option(...COMPANY)
  .action(turnDirectivesOn);

program
  .command("backup")
  .description("write all that Kiki has stored to one file")
  .argument("[file]", "a new file, or a folder (default: this folder)")
  .option("--force", "overwrite the file")
  .action(async (file: string | undefined, { force }: { force?: boolean }) => {
    await (await import("./data.ts")).backUp(file ?? ".", force ?? false);
  });
program
  .command("restore")
  .description("replace what Kiki has stored with a backup, and keep the old data aside")
  .argument("<file>", "a backup, of either kind of database")
  .action(async (file: string) => (await import("./data.ts")).restore(file));
program
  .command("audit")
  .description("print who decided what and what Kiki did, as JSON lines")
  .argument("[issue]", "only this issue, such as ACM-7")
  .option("--company <company>", "only this company: its name, issue prefix or id")
  .option("--since <duration>", "only what is newer, such as 7d")
  .action(async (issue: string | undefined, options: AuditOptions) => {
    await (await import("./data.ts")).printAudit(issue, options);
  });

program
  .command("retire")
  .description("after stopping Kiki for good: keep Slack from telling the leads that it is missing")
  .action(retire);

try {
  await program.parseAsync();
} catch (error) {
  if (!(error instanceof UserError || error instanceof ServiceError)) throw error;
  // Exits at once: a start that failed may have left timers behind.
  program.error(terminalText(error.message));
}
