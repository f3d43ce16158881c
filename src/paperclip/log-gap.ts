import { z } from "zod";
import { type Activity, listActivity, listCompanyActivity } from "./activity.ts";
import type { Paperclip } from "./client.ts";
import { unlessMissing } from "./error.ts";

// Paperclip does not say that it was restored from a backup. But its activity log only grows, so an entry
// that was there and no longer is shows that.

/** The most that Paperclip lists. */
const MOST = 500;

/** What is kept of an entry, to look for it later. */
export const bookmarkSchema = z.object({
  id: z.string(),
  createdAt: z.coerce.date(),
  entityType: z.string(),
  entityId: z.string(),
  agentId: z.string().nullable(),
  runId: z.string().nullable(),
});

export type Bookmark = z.output<typeof bookmarkSchema>;

/** The part of its past that Paperclip has lost. */
export interface LogGap {
  lost: Bookmark;
  /** The last entries before it, newest first. None if the log does not reach back so far. */
  before: Activity[];
  /** The first entry since. */
  after?: Activity;
}

/** `bookmarks` are newest first. The first of them that can be judged decides. */
export async function findLogGap(
  paperclip: Paperclip,
  companyId: string,
  bookmarks: Bookmark[],
): Promise<LogGap | undefined> {
  for (const bookmark of bookmarks) {
    const fate = await fateOf(paperclip, companyId, bookmark);
    if (fate === "kept") return undefined;
    if (fate === "unclear") continue;
    const log = await listCompanyActivity(paperclip, companyId, MOST);
    const since = log.filter(({ createdAt }) => createdAt > bookmark.createdAt);
    // Deleting an agent deletes what it and its runs did.
    const byAgent = bookmark.agentId ?? bookmark.runId;
    if (byAgent && (since.length >= MOST || since.some(({ action }) => action === "agent.deleted"))) continue;
    return { lost: bookmark, before: log.slice(since.length), after: since.at(-1) };
  }
  return undefined;
}

async function fateOf(
  paperclip: Paperclip,
  companyId: string,
  { id, createdAt, entityType, entityId }: Bookmark,
): Promise<"kept" | "lost" | "unclear"> {
  const isIt = (entry: Activity): boolean => entry.id === id;
  const own = await listCompanyActivity(paperclip, companyId, MOST, { entityType, entityId });
  if (own.some(isIt)) return "kept";
  if (own.length >= MOST && own.every((entry) => entry.createdAt >= createdAt)) return "unclear";
  if (entityType !== "issue" || own.length > 0) return "lost";
  // The company's log leaves out a hidden issue. A private one may not be readable at all.
  const hidden = await unlessMissing(listActivity(paperclip, entityId));
  if (!hidden && paperclip.traits.hasPrivateTasks) return "unclear";
  return hidden?.some(isIt) ? "kept" : "lost";
}
