import { z } from "zod";
import type { Paperclip } from "./client.ts";
import { ifReadable, instant, orNull } from "./fields.ts";
import { readLongList } from "./long-lists.ts";

const activitySchema = z.object({
  id: z.string(),
  companyId: orNull(z.string()),
  /** Such as `issue.updated` or `issue.checked_out`. */
  action: z.string(),
  actorType: z.string(),
  actorId: z.string(),
  agentId: orNull(z.string()),
  runId: orNull(z.string()),
  details: ifReadable(z.record(z.string(), z.unknown())),
  createdAt: instant,
});

export type Activity = z.output<typeof activitySchema>;

/** Newest first. */
export function listActivity(paperclip: Paperclip, issueId: string): Promise<Activity[]> {
  const path = `/issues/${issueId}/activity`;
  const schema = z.array(activitySchema);
  return readLongList(paperclip, path, {
    all: () => paperclip.get(path, schema),
    // Only the company's log takes a limit.
    newest: (limit, { companyId }) =>
      paperclip.get(`/companies/${companyId}/activity`, schema, {
        entityType: "issue",
        entityId: issueId,
        limit,
      }),
  });
}

/** Kiki's own writes are a person's too. */
export type Actor = "person" | "agent" | "paperclip";

/** A local agent can write under a user's name, but then its run gives it away. */
export function actorOf({ actorType, runId }: Activity): Actor {
  if (actorType === "user") return runId === null ? "person" : "agent";
  return actorType === "agent" ? "agent" : "paperclip";
}
