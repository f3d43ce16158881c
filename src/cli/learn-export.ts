import { SingleBar } from "cli-progress";
import { UserError } from "../base/errors.ts";
import { terminalJson } from "../base/text.ts";
import { loadEnvironment } from "../config/environment.ts";
import { timeZone } from "../config/fields.ts";
import { loadSettings } from "../config/load-settings.ts";
import { pickNamed } from "../config/pick-named.ts";
import { collectExport, type ExportOptions } from "../signals/export/collect.ts";
import type { Findings } from "../signals/findings.ts";
import { findingsReport } from "../signals/report.ts";
import type { LearnOptions } from "./learn.ts";

function typedScope({ channel, timezone }: LearnOptions): ExportOptions {
  const zone = timeZone.optional().safeParse(timezone);
  if (!zone.success) throw new UserError(`--timezone: ${zone.error.issues[0]?.message}`);
  return { channels: channel?.flatMap((names) => names.split(",")).filter(Boolean), timezone: zone.data };
}

/** The company's own channel rules and time zone, which the command line's options override. */
function companyScope(typed: string | undefined, given: ExportOptions): ExportOptions & { company: string } {
  const { companies } = loadSettings(loadEnvironment().KIKI_CONFIG);
  const named = companies.map((settings) => ({ ...settings, id: settings.company, name: settings.company }));
  const [only] = named.length === 1 ? named : [];
  const chosen = typed ? pickNamed("company", typed, named) : only;
  if (!chosen) throw new UserError(`Add --company with one of: ${named.map(({ name }) => name).join(", ")}.`);
  const { company, signals, timezone } = chosen;
  if (!signals) throw new UserError(`Learning is turned off for ${company}. Remove "signals: false" first.`);
  const channels = given.channels ?? signals.channels;
  // Every public channel would give this company what was said about the others.
  if (!channels && !only)
    throw new UserError(`Name ${company}'s channels, in signals.channels or with --channel.`);
  return { company, channels, timezone: given.timezone ?? timezone };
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
  const typed = typedScope(options);
  const configured = options.apply || options.company ? companyScope(options.company, typed) : undefined;
  const findings = await collectWithBar(options.export, configured ?? typed);
  console.log(options.json ? terminalJson(findings, 2) : findingsReport(findings));
  if (!options.apply) return;
  const { applyFindings } = await import("../app/socket/directive-operations.ts");
  const summary = await applyFindings(configured?.company, findings);
  if (options.json) console.error(summary);
  else console.log(`\n${summary}`);
}
