import { SingleBar } from "cli-progress";
import { performLazily } from "../app/socket/perform-lazily.ts";
import { UserError } from "../base/errors.ts";
import { oneLine, terminalJson } from "../base/text.ts";
import { loadEnvironment } from "../config/environment.ts";
import { timeZone } from "../config/fields.ts";
import { hasSettings, loadSettings } from "../config/load-settings.ts";
import { pickNamed } from "../config/pick-named.ts";
import type { Collected } from "../signals/collector.ts";
import { collectExport, type ExportOptions } from "../signals/export/collect.ts";
import { findingsReport, requireMostKept } from "../signals/report.ts";

export interface LearnOptions {
  export?: string;
  digest?: boolean;
  json?: boolean;
  apply?: boolean;
  company?: string;
  channel?: string[];
  timezone?: string;
}

function typedScope({ channel, timezone }: LearnOptions): ExportOptions {
  const zone = timeZone.optional().safeParse(timezone);
  if (!zone.success) throw new UserError(`--timezone: ${zone.error.issues[0]?.message}`);
  return { channels: channel?.flatMap((names) => names.split(",")).filter(Boolean), timezone: zone.data };
}

/** The company's own channel rules and time zone, which the command line's options override. */
function companyScope(typed: string | undefined, given: ExportOptions): ExportOptions & { company: string } {
  const { companies } = loadSettings(loadEnvironment());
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
  return {
    company,
    channels,
    timezone: given.timezone ?? timezone,
    withDigest: signals.reader !== undefined,
  };
}

/** The bar goes to stderr, and only to a terminal. */
async function collectWithBar(location: string, scope: ExportOptions): Promise<Collected> {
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

/** With the channels that `--apply` or the bot would read, so that it is the same digest. */
async function printDigest(options: LearnOptions): Promise<void> {
  const { export: location, company } = options;
  if (location === undefined) {
    if (options.channel)
      throw new UserError("--channel needs --export. The live channels are those of signals.channels.");
    console.log(await performLazily(({ readDigest }) => readDigest, { company }));
    return;
  }
  const typed = typedScope(options);
  const scope = company || hasSettings(loadEnvironment()) ? companyScope(company, typed) : typed;
  const collected = await collectWithBar(location, { ...scope, withDigest: true });
  requireMostKept(collected);
  const { readerPreview } = await import("../directives/reader/answer.ts");
  if (collected.digest) console.log(readerPreview(collected.digest));
}

export async function learn(options: LearnOptions): Promise<void> {
  if (options.digest) return printDigest(options);
  if (options.export === undefined) throw new UserError("Name the Slack export, with --export ZIP_OR_DIR.");
  const typed = typedScope(options);
  const configured = options.apply || options.company ? companyScope(options.company, typed) : undefined;
  const scope = { ...(configured ?? typed), withDigest: options.apply && configured?.withDigest };
  const { digest, ...findings } = await collectWithBar(options.export, scope);
  console.log(options.json ? terminalJson(findings, 2) : findingsReport(findings));
  requireMostKept(findings);
  if (!options.apply) return;
  const lines = await performLazily(({ applyExport }) => applyExport, {
    company: configured?.company,
    findings,
    digest,
  });
  if (digest) lines.push("Only the running bot collects a reader's answer, and deletes its digest.");
  const summary = lines.map((line) => oneLine(line, 400)).join("\n");
  if (options.json) console.error(summary);
  else console.log(`\n${summary}`);
}
