import { z } from "zod";
import type { Paperclip } from "./client.ts";

// Paperclip continues these agents' conversations, so a person's comment lifts an execution blocker.
// To run a process or a webhook again could repeat what it did, so there only a statement does.
const CONVERSING = /^((claude|codex|gemini|opencode|pi|grok|kimi|hermes)_local|cursor|paperclip_runner)$/;

export function commentLiftsBlocker(adapterType: string): boolean {
  return CONVERSING.test(adapterType);
}

export const RUN_OUTCOMES = ["not_performed", "mixed", "completed"] as const;

/** A person's word on what a crashed run did. Paperclip wants at least 20 characters of evidence. */
export interface RunStatement {
  recoveryActionId: string;
  runId: string;
  outcome: (typeof RUN_OUTCOMES)[number];
  evidence: string;
}

/** Lifts an execution blocker. Paperclip's scheduler then runs the issue again by itself. It refuses during a review stage. */
export async function liftExecutionBlocker(
  paperclip: Paperclip,
  issueId: string,
  statement: RunStatement,
): Promise<void> {
  const body = {
    actionId: statement.recoveryActionId,
    outcome: "restored",
    sourceIssueStatus: "todo",
    executionReconciliation: {
      runId: statement.runId,
      providerStopped: true,
      actionOutcome: statement.outcome,
      outcomeEvidence: statement.evidence,
    },
  };
  await paperclip.send(
    "POST",
    `/issues/${issueId}/recovery-actions/resolve`,
    body,
    z.object({ issue: z.object({ status: z.string() }) }),
  );
}
