import type { Command } from "commander";

export interface ScanOptions {
  company?: string;
  silentAfter: string;
  hungAfter: string;
  all?: boolean;
  json?: boolean;
}

export function addScanCommand(program: Command): void {
  program
    .command("scan")
    .description("list the stalled issues of the Paperclip at PAPERCLIP_URL, and change nothing")
    .option("--company <name>", "its name, issue prefix or id (default: all)")
    .option("--silent-after <duration>", "how long an issue may go without a signal", "30m")
    .option("--hung-after <duration>", "how long a live run may go without output", "1h")
    .option("--all", "on a large board, read every issue and not only the likeliest stalls")
    .option("--json", "print the stalls as JSON")
    .action(async (options: ScanOptions) => {
      const { runScan } = await import("./run-scan.ts");
      await runScan(options);
    });
}
