import yauzl from "yauzl";
import { z } from "zod";
import { type Channel, comparableName } from "../channel-rules.ts";
import type { Findings } from "../findings.ts";
import type { ArchiveFile } from "./archive.ts";
import type { Layout } from "./layout.ts";
import { readRecords } from "./records.ts";

const flag = z.boolean().nullish();
const listedSchema = z.object({
  id: z.string(),
  name: z.string().nullish(),
  is_private: flag,
  is_ext_shared: flag,
  is_im: flag,
  is_mpim: flag,
});

type Listed = Channel | "direct";
type Problems = Findings["problems"];

const directFolder = /^(?:D[A-Z\d]{6,}|mpdm-.*)$/;
const beyondAscii = /\P{ASCII}/u;

/** A folder's possible names. Unpacking on Windows misreads UTF-8 as code page 437. */
function aliasesOf(id: string, name: string): string[] {
  return [id, name, yauzl.getFileNameLowLevel(0, Buffer.from(name), [], true)].map(comparableName);
}

/** Returns whether every entry could be read. */
async function readList(file: ArchiveFile, into: Map<string, Listed>, problems: Problems): Promise<boolean> {
  const records = await readRecords(file);
  if (typeof records === "string") {
    problems.push({ where: file.path, why: records });
    return false;
  }
  const entries = records.flatMap((record) => listedSchema.safeParse(record).data ?? []);
  for (const { id, name, is_private, is_ext_shared, is_im, is_mpim } of entries) {
    const direct = is_im || is_mpim || /(?:dms|mpims)\.json$/i.test(file.path) || name?.startsWith("mpdm-");
    const isPrivate = is_private === true || /groups\.json$/i.test(file.path);
    const channel = {
      id,
      name: (name ?? id).normalize("NFC"),
      private: isPrivate,
      shared: is_ext_shared === true,
    };
    for (const alias of aliasesOf(id, name ?? id)) into.set(alias, direct ? "direct" : channel);
  }
  if (entries.length < records.length)
    problems.push({ where: file.path, why: "has an entry that is not a channel" });
  return entries.length === records.length;
}

/** Every channel of the export with its day files. Direct messages are not among them. */
export async function exportedChannels(
  layout: Layout,
  problems: Problems,
): Promise<Map<Channel, ArchiveFile[]>> {
  const listed = new Map<string, Listed>();
  for (const file of layout.lists("channels.json")) await readList(file, listed, problems);
  // Read last, so that a name on two lists counts as the more private.
  let privateKnown = true;
  for (const file of [...layout.lists("groups.json"), ...layout.lists("dms.json", "mpims.json")]) {
    if (!(await readList(file, listed, problems))) privateKnown = false;
  }
  const channels = new Map<Channel, ArchiveFile[]>();
  for (const channel of listed.values()) if (channel !== "direct") channels.set(channel, []);
  const privateNameMayBeGarbled = [...channels.keys()].some(
    (each) => each.private && beyondAscii.test(each.name),
  );
  for (const { name, days } of layout.folders) {
    const original = name.replace(/(?: \(\d+\)| \d+|(?: -)? copy)$/i, "");
    let channel = listed.get(comparableName(name)) ?? listed.get(comparableName(original));
    if (channel === "direct" || (!channel && directFolder.test(original))) continue;
    if (!channel) {
      const doubtful = !privateKnown || (privateNameMayBeGarbled && /[^a-z\d_-]|^_+$/i.test(name));
      if (doubtful) problems.push({ where: name, why: "is on no channel list and may be private" });
      channel = { name, private: doubtful, shared: false };
    }
    channels.set(channel, [...(channels.get(channel) ?? []), ...days]);
  }
  return channels;
}
