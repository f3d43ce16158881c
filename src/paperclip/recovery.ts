import { z } from "zod";
import type { Paperclip } from "./client.ts";
import { findIssueDetail } from "./issue-detail.ts";

export const RUN_OUTCOMES = ["not_performed", "mixed", "completed"] as const;

/** A person's word on what a crashed run did. Paperclip wants at least 20 characters of evidence. */
export interface RunStatement {
  recoveryActionId: string;
  runId: string;
  outcome: (typeof RUN_OUTCOMES)[number];
  evidence: string;
}

/** Paperclip's timers can each record a hold for the same run, and it shows one at a time. */
const MOST_HOLDS = 3;

/** Lifts a run's execution blocker. Paperclip's scheduler then runs the issue again by itself. It refuses during a review stage. */
export async function liftExecutionBlocker(
  paperclip: Paperclip,
  issueId: string,
  { recoveryActionId, runId, outcome, evidence }: RunStatement,
): Promise<void> {
  const executionReconciliation = {
    runId,
    providerStopped: true,
    actionOutcome: outcome,
    outcomeEvidence: evidence,
  };
  let actionId: string | null = recoveryActionId;
  for (let lifted = 0; actionId && lifted < MOST_HOLDS; lifted++) {
    await paperclip.send(
      "POST",
      `/issues/${issueId}/recovery-actions/resolve`,
      { actionId, outcome: "restored", sourceIssueStatus: "todo", executionReconciliation },
      z.object({ issue: z.object({ status: z.string() }) }),
    );
    const left = (await findIssueDetail(paperclip, issueId))?.executionBlocker;
    actionId = left?.runId === runId ? left.recoveryActionId : null;
  }
}
