import { z } from "zod";
import { type Activity, type Actor, actorOf, listActivity } from "./activity.ts";
import type { Paperclip } from "./client.ts";

type ChangeKind = "created" | "edit" | "comment" | "document" | "work" | "answer" | "step" | "wake_cause";

/** An entry of an issue's activity that bears on whether it is moving. */
export interface Change {
  id: string;
  at: Date;
  kind: ChangeKind;
  by: Actor;
  runId: string | null;
  status?: { from?: string; to: string };
  /** Set if the assignee changed. */
  formerAgentId?: string | null;
  documentKey?: string;
  commentId?: string;
  /** This edit was made in one call with the comment that follows it. */
  withComment: boolean;
}

// What is not here, such as reading an issue or clearing a stale lock, changes nothing.
const KINDS: [RegExp, ChangeKind][] = [
  [/^created$/, "created"],
  [/^(updated|blockers_updated|successful_run_handoff_escalated|disposition_repair_escalated)$/, "edit"],
  [/^(execution_recovery_settled|tree_hold_released)$/, "edit"],
  [/^comment_added$/, "comment"],
  [/^document_(created|updated|upserted|restored)$/, "document"],
  [/^(work_product_(created|updated)|attachment_added)$/, "work"],
  [/^thread_interaction_(answered|accepted|rejected)$/, "answer"],
  [/^(checked_out|released|thread_interaction_created|approval_linked|monitor_scheduled)$/, "step"],
  [/^(monitor_triggered|blockers_resolved_wake_emitted)$/, "wake_cause"],
];

const PAPERCLIPS_DOCUMENTS = ["continuation-summary", "pipeline-case-body"];

const word = z.string().optional().catch(undefined);
const detailsSchema = z.object({
  status: word,
  previousStatus: word,
  reopenedFrom: word,
  outcome: word,
  source: word,
  key: word,
  commentId: word,
  _previous: z.object({ status: word, assigneeAgentId: z.string().nullish() }).optional().catch(undefined),
});

/** Oldest first. */
export async function listChanges(paperclip: Paperclip, issueId: string): Promise<Change[]> {
  return (await listActivity(paperclip, issueId)).flatMap(toChange).reverse();
}

function toChange(entry: Activity): Change[] {
  const { id, action, runId, details: raw, createdAt } = entry;
  const kind = KINDS.find(([pattern]) => pattern.test(action.replace(/^issue\./, "")))?.[1];
  const details = detailsSchema.parse(raw ?? {});
  if (!kind || (kind === "document" && PAPERCLIPS_DOCUMENTS.includes(details.key ?? ""))) return [];
  const from = details._previous?.status ?? details.previousStatus ?? details.reopenedFrom;
  const held = action === "issue.execution_recovery_settled" && details.outcome === "blocked";
  const to = held ? "blocked" : details.status;
  const moved = to && to !== from && (kind === "created" || held || (kind === "edit" && from));
  return [
    {
      id,
      at: createdAt,
      kind,
      by: actorOf(entry),
      runId,
      status: moved ? { from, to } : undefined,
      formerAgentId: details._previous?.assigneeAgentId,
      documentKey: kind === "document" ? details.key : undefined,
      commentId: details.commentId,
      withComment: kind === "edit" && details.source === "comment",
    },
  ];
}
