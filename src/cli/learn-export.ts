import { SingleBar } from "cli-progress";
import { timeZone } from "../config/fields.ts";
import { UserError } from "../errors.ts";
import { collectExport, type ExportOptions } from "../signals/export/collect.ts";
import type { Findings } from "../signals/findings.ts";
import { findingsJson, findingsReport } from "../signals/report.ts";
import type { LearnOptions } from "./learn.ts";

function typedScope({ channel, timezone }: LearnOptions): ExportOptions {
  const zone = timeZone.optional().safeParse(timezone);
  if (!zone.success) throw new UserError(`--timezone: ${zone.error.issues[0]?.message}`);
  return { channels: channel?.flatMap((names) => names.split(",")).filter(Boolean), timezone: zone.data };
}

/** The bar goes to stderr, and only to a terminal. */
async function collectWithBar(location: string, scope: ExportOptions): Promise<Findings> {
  const bar = new SingleBar({ format: "Reading {bar} {percentage}%", clearOnComplete: true, linewrap: true });
  bar.start(1, 0);
  try {
    return await collectExport(location, {
      ...scope,
      onProgress: (read, inAll) => bar.update(read / (inAll || 1)),
    });
  } finally {
    bar.stop();
  }
}

export async function learn(options: LearnOptions): Promise<void> {
  const findings = await collectWithBar(options.export, typedScope(options));
  console.log(options.json ? findingsJson(findings) : findingsReport(findings));
}
