import { z } from "zod";
import type { Paperclip } from "./client.ts";

const statusSchema = z.object({ status: z.string() });

/** Returns the agent's status afterwards. */
export async function resumeAgent(paperclip: Paperclip, agentId: string): Promise<string> {
  return (await paperclip.send("POST", `/agents/${agentId}/resume`, {}, statusSchema)).status;
}

export const RUN_OUTCOMES = ["not_performed", "mixed", "completed"] as const;

/** A person's word on what a crashed run did. Paperclip wants at least 20 characters of evidence. */
export interface RunStatement {
  recoveryActionId: string;
  runId: string;
  outcome: (typeof RUN_OUTCOMES)[number];
  evidence: string;
}

/** Lifts an execution blocker. Paperclip's scheduler then runs the issue again by itself. */
export async function releaseHeldIssue(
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
    z.object({ issue: statusSchema }),
  );
}
