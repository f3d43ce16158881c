import { z } from "zod";
import type { Paperclip } from "./client.ts";
import { ifReadable, instant, orNull } from "./fields.ts";
import { readLongList } from "./long-lists.ts";

const activitySchema = z.object({
  id: z.string(),
  companyId: orNull(z.string()),
  /** Such as `issue.updated` or `issue.checked_out`. */
  action: z.string(),
  entityType: z.string().catch(""),
  entityId: z.string().catch(""),
  actorType: z.string(),
  actorId: z.string(),
  agentId: orNull(z.string()),
  runId: orNull(z.string()),
  details: ifReadable(z.record(z.string(), z.unknown())),
  createdAt: instant,
});

const logSchema = z.array(activitySchema);

export type Activity = z.output<typeof activitySchema>;

/** Newest first. */
export function listActivity(paperclip: Paperclip, issueId: string): Promise<Activity[]> {
  const path = `/issues/${issueId}/activity`;
  return readLongList(paperclip, path, {
    all: () => paperclip.get(path, logSchema),
    // Only the company's log takes a limit.
    newest: (limit, { companyId }) =>
      listCompanyActivity(paperclip, companyId ?? "", limit, { entityType: "issue", entityId: issueId }),
  });
}

/** Newest first, without what happened on hidden issues. Older releases ignore the limit. */
export function listCompanyActivity(
  paperclip: Paperclip,
  companyId: string,
  limit: number,
  about?: Pick<Activity, "entityType" | "entityId">,
): Promise<Activity[]> {
  return paperclip.get(`/companies/${companyId}/activity`, logSchema, { ...about, limit });
}

/** Kiki's own writes are a person's too. */
export type Actor = "person" | "agent" | "paperclip";

/** A local agent can write under a user's name, but then its run gives it away. */
export function actorOf({ actorType, runId }: Activity): Actor {
  if (actorType === "user") return runId === null ? "person" : "agent";
  return actorType === "agent" ? "agent" : "paperclip";
}
