import type { Command } from "commander";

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
