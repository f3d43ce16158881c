import { z } from "zod";
import type { Paperclip } from "./client.ts";
import { orNull } from "./fields.ts";
import { type Issue, issueSchema } from "./issues.ts";

const principalSchema = z.object({ agentId: orNull(z.string()), userId: orNull(z.string()) });

/** What a single read tells of whom an issue waits for. Older releases have none of it. */
export const awaitedIssueSchema = issueSchema.extend({
  executionRunId: orNull(z.string()),
  executionState: orNull(
    z.object({
      status: z.string(),
      currentStageId: orNull(z.string()),
      currentParticipant: orNull(principalSchema),
      returnAssignee: orNull(principalSchema),
      reviewRequest: orNull(z.object({ instructions: orNull(z.string()) })).catch(null),
    }),
  ),
  reviewAttention: orNull(z.object({ state: z.string(), paths: z.array(z.object({ kind: z.string() })) })),
  unblockDescriptor: orNull(z.object({ action: z.string() })),
  blockedBy: z.array(z.object({ status: z.string() })).default([]),
  activeRecoveryAction: orNull(z.object({})),
  /** Set where Paperclip's own chat connector posts the issue's questions. */
  externalChannelBinding: orNull(z.object({ provider: z.string(), externalLabel: z.string() })),
  labels: z.array(z.object({ name: z.string() })).default([]),
});

export type AwaitedIssue = z.output<typeof awaitedIssueSchema>;

/** For a review that has no reviewer. Paperclip answers 409 once it has one, or has ended. */
export async function decideStalledReview(
  paperclip: Paperclip,
  issueId: string,
  action: "approve" | "request_changes",
  note: string,
): Promise<Issue> {
  const path = `/issues/${issueId}/stalled-review-decision`;
  return (await paperclip.send("POST", path, { action, note }, z.object({ issue: issueSchema }))).issue;
}
