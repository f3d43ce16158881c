import { z } from "zod";
import type { Paperclip } from "./client.ts";
import { unlessMissing } from "./error.ts";
import { instant, orNull } from "./fields.ts";
import { withoutPrivate } from "./privacy.ts";
import { type ListedRun, listLatestRuns } from "./runs.ts";

const approvalSchema = z.object({
  id: z.string(),
  type: z.string(),
  status: z.string(),
  /** Whatever the agent wrote. */
  payload: z.record(z.string(), z.unknown()).catch({}),
  requestedByAgentId: orNull(z.string()),
  decisionNote: orNull(z.string()),
  decidedByUserId: orNull(z.string()),
  /** While it is pending, when it was last submitted. */
  updatedAt: instant,
});
const approvalsSchema = z.array(approvalSchema);
const linkedSchema = z.array(z.object({ id: z.string() }));

export type Approval = z.output<typeof approvalSchema>;

/** Paperclip files one at a budget's stop. Approving it raises and resumes nothing. */
export const BUDGET_APPROVAL = "budget_override_required";

export async function listApprovals(
  paperclip: Paperclip,
  companyId: string,
  status: "pending" | "rejected",
): Promise<readonly Approval[]> {
  const all = await paperclip.getCached(
    `/companies/${companyId}/approvals?status=${status}`,
    approvalsSchema,
  );
  return withoutPrivate(paperclip, companyId, all, async ({ id, payload }) => {
    const linked = await paperclip.getCached(`/approvals/${id}/issues`, linkedSchema);
    return [payload.issueId, payload.sourceIssueId, ...linked.map((issue) => issue.id)];
  });
}

export function findApproval(paperclip: Paperclip, approvalId: string): Promise<Approval | undefined> {
  return unlessMissing(paperclip.get(`/approvals/${approvalId}`, approvalSchema));
}

export function listApprovalsOfIssue(paperclip: Paperclip, issueId: string): Promise<Approval[]> {
  return paperclip.get(`/issues/${issueId}/approvals`, approvalsSchema);
}

export function listIssuesOfApproval<T>(
  paperclip: Paperclip,
  approvalId: string,
  schema: z.ZodType<T>,
): Promise<T[]> {
  return paperclip.get(`/approvals/${approvalId}/issues`, z.array(schema));
}

/** The same verdict a second time is 200 too, so compare the reply's `decisionNote`. */
export function decideApproval(
  paperclip: Paperclip,
  approvalId: string,
  verb: "approve" | "reject" | "request-revision",
  decisionNote: string,
): Promise<Approval> {
  return paperclip.send("POST", `/approvals/${approvalId}/${verb}`, { decisionNote }, approvalSchema);
}

/** Those of an agent's latest runs that a verdict on an approval woke. They may be for no issue. */
export async function listApprovalRuns(
  paperclip: Paperclip,
  companyId: string,
  agentId: string,
): Promise<ListedRun[]> {
  const runs = await listLatestRuns(paperclip, companyId, { agentId, limit: 50 });
  return runs.filter(({ contextSnapshot }) => contextSnapshot?.wakeReason?.startsWith("approval_"));
}

const decisionsSchema = z.array(
  z.object({
    id: z.string(),
    title: z.string(),
    body: orNull(z.string()),
    options: z.array(z.object({ label: z.string() })),
    originAgentId: orNull(z.string()),
    originIssueId: orNull(z.string()),
    createdAt: instant,
  }),
);

/** A choice whose options change issues when they are picked. */
export type StandaloneDecision = z.output<typeof decisionsSchema>[number];

const settledDecisionSchema = z.object({ status: z.string(), decidedByUserId: orNull(z.string()) });

export function findDecision(
  paperclip: Paperclip,
  decisionId: string,
): Promise<z.output<typeof settledDecisionSchema> | undefined> {
  return unlessMissing(paperclip.get(`/decisions/${decisionId}`, settledDecisionSchema));
}

/** The newest 100, as Paperclip gives no more. Older releases have none. */
export async function listOpenDecisions(
  paperclip: Paperclip,
  companyId: string,
): Promise<readonly StandaloneDecision[]> {
  const path = `/companies/${companyId}/decisions?status=open&limit=100`;
  const all = (await unlessMissing(paperclip.getCached(path, decisionsSchema))) ?? [];
  return withoutPrivate(paperclip, companyId, all, ({ originIssueId }) => [originIssueId]);
}
