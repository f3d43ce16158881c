import { SingleBar } from "cli-progress";
import { addressError, logFor, paperclipFor, visibleCompanies } from "../app/connect.ts";
import { UserError } from "../base/errors.ts";
import { terminalJson } from "../base/text.ts";
import { loadEnvironment } from "../config/environment.ts";
import { pickNamed } from "../config/pick-named.ts";
import { reaperSettings } from "../config/reaper-settings.ts";
import { PaperclipError } from "../paperclip/error.ts";
import { scanCompanies, scanText } from "../reaper/scan.ts";
import { scanSchedules, scheduleParagraphs } from "../routines/scan.ts";
import { scanWaste, type WasteScan, wasteText } from "../waste/scan.ts";

export interface ScanOptions {
  company?: string;
  silentAfter: string;
  hungAfter: string;
  all?: boolean;
  json?: boolean;
}

export async function runScan({ company, silentAfter, hungAfter, all, json }: ScanOptions): Promise<void> {
  const { data: policy, error } = reaperSettings.safeParse({ silentAfter, hungAfter });
  if (!policy) {
    const [issue] = error.issues;
    throw new UserError(
      `${issue?.path[0] === "hungAfter" ? "--hung-after" : "--silent-after"}: ${issue?.message}`,
    );
  }
  const env = loadEnvironment();
  const paperclip = paperclipFor(env, logFor(env));
  const visible = await visibleCompanies(paperclip).catch((failure) => {
    if (!(failure instanceof PaperclipError) || failure.status) throw failure;
    throw addressError(paperclip, failure);
  });
  const companies = company
    ? [pickNamed("company", company, visible)]
    : visible.filter(({ status }) => status !== "archived");

  const bar = new SingleBar({ format: "Reading issues {bar} {value}/{total}", clearOnComplete: true });
  const onProgress = (read: number, total: number): void =>
    read === 1 ? bar.start(total, read) : bar.update(read);
  const waste: WasteScan = { waste: [], spend: [] };
  const scan = await scanCompanies(
    {
      ...{ paperclip, policy, now: paperclip.now, all, onProgress },
      onBoard: (facts, board) => scanWaste({ paperclip, policy }, facts, board, waste),
    },
    companies,
  ).finally(() => bar.stop());
  const schedules = await scanSchedules({ paperclip, policy }, companies, scan.problems);
  const text = [
    ...scheduleParagraphs(schedules, companies.length),
    ...wasteText(waste),
    scanText(scan, companies.length, policy),
  ].join("\n\n");
  console.log(json ? terminalJson({ ...scan, ...waste, schedules }, 2) : text);
  if (scan.problems.length > 0) process.exitCode = 1;
}
