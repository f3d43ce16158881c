import { UserError } from "../../base/errors.ts";
import { nearest, oneLine, plural } from "../../base/text.ts";
import { comparableChannelName } from "../../slack/channels.ts";
import { isCalled, mayRead, type SignalChannel } from "../channels.ts";
import { type Collected, Collector } from "../collector.ts";
import type { Findings } from "../findings.ts";
import { type ArchiveFile, limits, openArchive, overLimit, type Records, readInOrder } from "./archive.ts";
import { exportedAuthors, exportedChannels, findLayout } from "./layout.ts";

export interface ExportOptions {
  /** Names or ids. Default: every public channel. */
  channels?: readonly string[];
  /** Default: the one that most of the authors are in. */
  timezone?: string;
  withDigest?: boolean;
  onProgress?: (bytesRead: number, bytesInAll: number) => void;
}

function requireKnown(named: readonly string[], channels: readonly SignalChannel[]): void {
  const missing = named.find((name) => !channels.some((channel) => isCalled(channel, name)));
  if (missing === undefined) return;
  const near = nearest(
    comparableChannelName(missing),
    channels.map(({ name }) => name),
  );
  const hint = near ? `Did you mean "#${oneLine(near, 80)}"?` : "Direct messages are never read.";
  throw new UserError(`The export has no channel "${missing}". ${hint}`);
}

function requireWithinLimit(files: readonly ArchiveFile[]): void {
  const huge = files.find(({ bytes }) => bytes > limits.bytesPerFile);
  if (huge) throw overLimit(oneLine(huge.path, 200), "bytesPerFile");
}

function collectDay(
  collector: Collector,
  channel: SignalChannel,
  { path }: ArchiveFile,
  records: Records,
): void {
  if (typeof records === "string") {
    collector.drop("damaged");
    collector.report(path, records);
    return;
  }
  if (collector.read + records.length > limits.messages) throw overLimit("The export", "messages");
  for (const [index, record] of records.entries()) {
    if (collector.add(channel, record) === "damaged")
      collector.report(`${path}, record ${index + 1}`, "is not a message");
  }
}

/** Learns from a Slack export, a ZIP or a folder, one day file at a time. */
export async function collectExport(location: string, options: ExportOptions = {}): Promise<Collected> {
  const archive = await openArchive(location);
  try {
    const layout = findLayout(location, archive.files);
    requireWithinLimit(
      layout.lists("users.json", "org_users.json", "channels.json", "groups.json", "dms.json", "mpims.json"),
    );
    const problems: Findings["problems"] = [];
    const all = await exportedChannels(layout, problems);
    requireKnown(options.channels ?? [], [...all.keys()]);
    const channels = [...all].filter(([channel]) => mayRead(channel, options.channels));
    const days = channels.flatMap(([, files]) => files);
    const bytesInAll = days.reduce((sum, { bytes }) => sum + bytes, 0);
    requireWithinLimit(days);
    if (bytesInAll > limits.bytes) throw overLimit(location, "bytes");

    const collector = new Collector(await exportedAuthors(layout, problems), options);
    for (const { where, why } of problems) collector.report(where, why);
    let bytesRead = 0;
    const unreadable: string[] = [];
    for (const [channel, files] of channels) {
      await readInOrder(files, (file, records) => {
        collectDay(collector, channel, file, records);
        if (typeof records === "string") unreadable.push(`${file.path} ${records}`);
        bytesRead += file.bytes;
        options.onProgress?.(bytesRead, bytesInAll);
      });
      collector.finish(channel);
    }
    if (unreadable.length > days.length / 2) {
      throw new UserError(
        `Most of the export cannot be read: ${unreadable.length} of ${plural(days.length, "day file")}. For one, ${oneLine(unreadable[0] ?? "", 300)}. Export again from Slack.`,
      );
    }
    return await collector.findings(options.timezone);
  } finally {
    archive.close();
  }
}
