import { type Command, Option } from "commander";

export interface LearnOptions {
  export?: string;
  digest?: boolean;
  json?: boolean;
  apply?: boolean;
  company?: string;
  channel?: string[];
  timezone?: string;
}

export function addLearnCommand(program: Command): void {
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
      const { learn } = await import("./learn-export.ts");
      await learn(options);
    });
}
