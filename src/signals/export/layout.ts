import { posix } from "node:path";
import { UserError } from "../../base/errors.ts";
import { oneLine } from "../../base/text.ts";
import type { ArchiveFile } from "./archive.ts";

interface Folder {
  name: string;
  /** Oldest first. */
  days: ArchiveFile[];
}

export interface Layout {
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
