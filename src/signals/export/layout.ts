import { posix } from "node:path";
import yauzl from "yauzl";
import { z } from "zod";
import { UserError } from "../../base/errors.ts";
import { oneLine } from "../../base/text.ts";
import { comparableChannelName } from "../../slack/channels.ts";
import { type User, userSchema } from "../../slack/people.ts";
import type { SignalChannel } from "../channels.ts";
import { Authors, type Workspace } from "../filter.ts";
import type { Findings } from "../findings.ts";
import { type ArchiveFile, readRecords } from "./archive.ts";

interface Folder {
  name: string;
  /** Oldest first. */
  days: ArchiveFile[];
}

interface Layout {
  /** The files with one of these names, such as users.json. */
  lists: (...names: string[]) => ArchiveFile[];
  folders: Folder[];
}

// A copy, such as "2024-05-01 (1).json", is read too: its messages then count once.
const dayFile = /^\d{4}-\d\d-\d\d/;
const nameOf = ({ path }: ArchiveFile): string => posix.basename(path).toLowerCase();
const folderOf = ({ path }: ArchiveFile): string => posix.dirname(path);

/** Finds the export among an archive's files, however deep it was wrapped. */
export function findLayout(location: string, unsorted: readonly ArchiveFile[]): Layout {
  const files = unsorted.toSorted((a, b) => (a.path < b.path ? -1 : 1));
  const called = (...names: string[]): ArchiveFile[] => files.filter((file) => names.includes(nameOf(file)));
  const grid = called("org_users.json");
  const tops = (grid.length > 0 ? grid : called("users.json")).map(folderOf);
  const [top] = tops;
  if (top === undefined) {
    throw new UserError(
      `${location} is not a Slack export: it has no users.json. Give the whole export, as Slack made it.`,
    );
  }
  if (tops.length > 1) {
    throw new UserError(
      `${location} holds several exports (${oneLine(tops.join(", "), 200)}). Give one of them.`,
    );
  }
  // On Enterprise Grid, each workspace has a folder of its own below the top.
  const roots = new Set([top, ...(grid.length > 0 ? called("channels.json").map(folderOf) : [])]);
  const folders = new Map<string, Folder>();
  for (const file of files) {
    const path = folderOf(file);
    if (!dayFile.test(nameOf(file)) || roots.has(path) || !roots.has(posix.dirname(path))) continue;
    const folder = folders.get(path) ?? { name: posix.basename(path).normalize("NFC"), days: [] };
    folder.days.push(file);
    folders.set(path, folder);
  }
  const lists: Layout["lists"] = (...names) => called(...names).filter((file) => roots.has(folderOf(file)));
  if (folders.size === 0 && lists("channels.json").length === 0) {
    throw new UserError(
      `${location} is not a Slack export: it has neither channels.json nor a channel's day files.`,
    );
  }
  return { lists, folders: [...folders.values()] };
}

const flag = z.boolean().nullish();
const setting = z.object({ value: z.string() }).optional().catch(undefined);
const listedSchema = z.object({
  id: z.string(),
  name: z.string().nullish(),
  is_private: flag,
  is_ext_shared: flag,
  is_im: flag,
  is_mpim: flag,
  is_archived: flag,
  purpose: setting,
  topic: setting,
});

type Listed = SignalChannel | "direct";
type Problems = Findings["problems"];

const directFolder = /^(?:D[A-Z\d]{6,}|mpdm-.*)$/;
const beyondAscii = /\P{ASCII}/u;

/** A folder's possible names. Unpacking on Windows misreads UTF-8 as code page 437. */
function aliasesOf(id: string, name: string): string[] {
  return [id, name, yauzl.getFileNameLowLevel(0, Buffer.from(name), [], true)].map(comparableChannelName);
}

/** Returns whether every entry could be read. */
async function readList(file: ArchiveFile, into: Map<string, Listed>, problems: Problems): Promise<boolean> {
  const records = await readRecords(file);
  if (typeof records === "string") {
    problems.push({ where: file.path, why: records });
    return false;
  }
  const entries = records.flatMap((record) => listedSchema.safeParse(record).data ?? []);
  for (const {
    id,
    name,
    is_private,
    is_ext_shared,
    is_im,
    is_mpim,
    is_archived,
    purpose,
    topic,
  } of entries) {
    const direct = is_im || is_mpim || /(?:dms|mpims)\.json$/i.test(file.path) || name?.startsWith("mpdm-");
    const isPrivate = is_private === true || /groups\.json$/i.test(file.path);
    const channel = {
      id,
      name: (name || id).normalize("NFC"),
      private: isPrivate,
      shared: is_ext_shared === true,
      about: is_archived ? undefined : purpose?.value || topic?.value,
    };
    for (const alias of aliasesOf(id, name || id)) into.set(alias, direct ? "direct" : channel);
  }
  if (entries.length < records.length)
    problems.push({ where: file.path, why: "has an entry that is not a channel" });
  return entries.length === records.length;
}

/** Every channel of the export with its day files. Direct messages are not among them. */
export async function exportedChannels(
  layout: Layout,
  problems: Problems,
): Promise<Map<SignalChannel, ArchiveFile[]>> {
  const listed = new Map<string, Listed>();
  // Any list can mark a channel as private. A name on two lists counts as on the later, more private one.
  let privateKnown = true;
  for (const file of ["channels.json", "groups.json", "dms.json", "mpims.json"].flatMap((name) =>
    layout.lists(name),
  )) {
    if (!(await readList(file, listed, problems))) privateKnown = false;
  }
  const channels = new Map<SignalChannel, ArchiveFile[]>();
  for (const channel of listed.values()) if (channel !== "direct") channels.set(channel, []);
  const privateNameMayBeGarbled = [...channels.keys()].some(
    (each) => each.private && beyondAscii.test(each.name),
  );
  for (const { name, days } of layout.folders) {
    const original = name.replace(/(?: \(\d+\)| \d+|(?: -)? copy)$/i, "");
    let channel = listed.get(comparableChannelName(name)) ?? listed.get(comparableChannelName(original));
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

function mostCommon(ids: readonly (string | null | undefined)[]): string | undefined {
  const counts = new Map<string, number>();
  for (const id of ids) if (id) counts.set(id, (counts.get(id) ?? 0) + 1);
  return [...counts].sort(([, a], [, b]) => b - a)[0]?.[0];
}

/** An export does not name its workspace: it is the one that most of its people belong to. */
function workspaceOf(users: readonly User[]): Workspace {
  const known = users.filter(({ is_stranger }) => !is_stranger);
  const teamId = mostCommon(known.map(({ team_id }) => team_id)) ?? "";
  const team = known.filter(({ team_id }) => (team_id ?? "") === teamId);
  return { teamId, enterpriseId: mostCommon(team.map((user) => user.enterprise_user?.enterprise_id)) };
}

export async function exportedAuthors(layout: Layout, problems: Findings["problems"]): Promise<Authors> {
  const users: User[] = [];
  const organisation = new Set<string>();
  for (const file of layout.lists("users.json", "org_users.json")) {
    const records = await readRecords(file);
    if (typeof records === "string") {
      throw new UserError(
        `${oneLine(file.path, 200)} ${records}. Without it Kiki cannot tell members from guests. Export again from Slack.`,
      );
    }
    for (const [index, record] of records.entries()) {
      const user = userSchema.safeParse(record).data;
      if (user) users.push(user);
      else problems.push({ where: `${file.path}, record ${index + 1}`, why: "is not a user" });
      if (user?.team_id && !user.enterprise_user?.enterprise_id && /org_users\.json$/i.test(file.path))
        organisation.add(user.team_id);
    }
  }
  const home = workspaceOf(users);
  // org_users.json may list people of other workspaces without naming their organisation.
  const placed = users.map((user) =>
    organisation.has(user.team_id ?? "") ? { ...user, team_id: home.teamId } : user,
  );
  // Nothing of an export's authors is stored, so their ids need no disguise.
  return new Authors(placed, home, (id) => id);
}
