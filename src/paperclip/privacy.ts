import { LRUCache } from "lru-cache";
import { z } from "zod";
import { MINUTE } from "../base/time.ts";
import type { Paperclip } from "./client.ts";
import { unlessMissing } from "./error.ts";
import { orNull } from "./fields.ts";

// Kiki's key can read its owner's private tasks, and nobody in Slack is known to share them. So they never
// leave this folder: to every flow they are as absent as they are to a stranger.

/** Only a release with private tasks sends `visibility`. */
const markedSchema = z.looseObject({
  visibility: z.string(),
  privacyRootIssueId: orNull(z.unknown()),
  companyId: z.string(),
  projectId: orNull(z.string()),
  blockedBy: z.array(z.looseObject({})).nullish(),
});
const projectsSchema = z.array(z.object({ id: z.string(), visibility: z.string().default("open") }));
const rowsSchema = z.array(z.unknown());

function isMarked(row: unknown): boolean {
  return typeof row === "object" && row !== null && "visibility" in row;
}

/** Each issue's row as Kiki may know it, or undefined in the place of one that is private. */
export async function screenRows(paperclip: Paperclip, rows: unknown[]): Promise<unknown[]> {
  if (rows.length > 0) paperclip.traits.hasPrivateTasks = rows.some(isMarked);
  if (!paperclip.traits.hasPrivateTasks) return rows;
  const issues = rows.map((row) => markedSchema.safeParse(row).data);
  const inProject = issues.find((issue) => issue?.projectId);
  const projects = inProject ? await listOpenProjectIds(paperclip, inProject.companyId) : [];
  return issues.map((issue) => {
    if (issue?.visibility !== "open" || issue.privacyRootIssueId) return undefined;
    if (issue.projectId && !projects.includes(issue.projectId)) return undefined;
    // A blocker's summary does not say whether it is private. One that is locked has no status either.
    const blockedBy = issue.blockedBy?.map((blocker) => ({
      status: "todo",
      ...blocker,
      title: "",
      mayBePrivate: true,
    }));
    return { ...issue, blockedBy };
  });
}

/** A project that is private to others is not listed at all. */
export async function listOpenProjectIds(paperclip: Paperclip, companyId: string): Promise<string[]> {
  const query = { includeArchived: true };
  const projects = await paperclip.getCached(`/companies/${companyId}/projects`, projectsSchema, query);
  return projects.filter(({ visibility }) => visibility === "open").map(({ id }) => id);
}

/** Gives each project's name as it may be shown, in a list from which a private one cannot be left out. */
export async function projectNamer(
  paperclip: Paperclip,
  companyId: string,
): Promise<(projectId: string, name: string) => string> {
  const open = paperclip.traits.hasPrivateTasks ? await listOpenProjectIds(paperclip, companyId) : undefined;
  return (projectId, name) => (!open || open.includes(projectId) ? name : "A private project");
}

const verdicts = new LRUCache<string, boolean>({ max: 10_000, ttl: MINUTE });

/** Leaves out the approvals, decisions or the like that are about a private task. */
export async function withoutPrivate<T>(
  paperclip: Paperclip,
  companyId: string,
  items: readonly T[],
  issueIdsOf: (item: T) => unknown[] | Promise<unknown[]>,
): Promise<readonly T[]> {
  if (items.length > 0 && paperclip.traits.hasPrivateTasks === undefined) {
    const anyIssue = await paperclip.get(`/companies/${companyId}/issues`, rowsSchema, { limit: 1 });
    await screenRows(paperclip, anyIssue);
  }
  if (!paperclip.traits.hasPrivateTasks) return items;
  const open: T[] = [];
  for (const item of items) {
    const ids = (await issueIdsOf(item)).flatMap((id) => z.guid().safeParse(id).data ?? []);
    if (!(await Promise.all(ids.map((id) => isPrivate(paperclip, id)))).includes(true)) open.push(item);
  }
  return open;
}

async function isPrivate(paperclip: Paperclip, issueId: string): Promise<boolean> {
  const known = verdicts.get(issueId);
  if (known !== undefined) return known;
  // Somebody else's private task gets a 404.
  const row = await unlessMissing(paperclip.get(`/issues/${issueId}`, z.unknown()));
  const verdict = !row || !(await screenRows(paperclip, [row]))[0];
  verdicts.set(issueId, verdict);
  return verdict;
}
