import { z } from "zod";
import type { Paperclip } from "./client.ts";
import { instant, orNull } from "./fields.ts";

const activitySchema = z.object({
  id: z.string(),
  /** Such as `issue.updated` or `issue.checked_out`. */
  action: z.string(),
  actorType: z.string(),
  actorId: z.string(),
  agentId: orNull(z.string()),
  runId: orNull(z.string()),
  details: orNull(z.record(z.string(), z.unknown())),
  createdAt: instant,
});

export type Activity = z.output<typeof activitySchema>;

/** Newest first. */
export function listActivity(paperclip: Paperclip, issueId: string): Promise<Activity[]> {
  return paperclip.get(`/issues/${issueId}/activity`, z.array(activitySchema));
}

/** Kiki's own writes are a person's too. */
export type Actor = "person" | "agent" | "paperclip";

/** A local agent can write under a user's name, but then its run gives it away. */
export function actorOf({ actorType, runId }: Activity): Actor {
  if (actorType === "user") return runId === null ? "person" : "agent";
  return actorType === "agent" ? "agent" : "paperclip";
}
