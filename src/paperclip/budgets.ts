import { z } from "zod";
import type { Paperclip } from "./client.ts";
import { unlessMissing } from "./error.ts";
import { instant, orNull } from "./fields.ts";
import { projectNamer } from "./privacy.ts";

// Amounts are in cents.

const policySchema = z.object({
  policyId: z.string(),
  scopeType: z.enum(["agent", "project", "company"]),
  scopeId: z.string(),
  scopeName: z.string(),
  /** `calendar_month_utc` or `lifetime`. */
  windowKind: z.string(),
  windowStart: z.string(),
  amount: z.number(),
  observedAmount: z.number(),
  status: z.string(),
  hardStopEnabled: z.boolean(),
  /** Of the scope, which can have two policies. */
  pauseReason: orNull(z.string()),
});

const incidentSchema = z.object({
  id: z.string(),
  policyId: z.string(),
  /** `soft` is the warning, `hard` the stop. */
  thresholdType: z.string(),
  createdAt: instant,
});

const budgetsSchema = z.object({ policies: z.array(policySchema), activeIncidents: z.array(incidentSchema) });

export { policySchema as budgetPolicySchema };
export type BudgetPolicy = z.output<typeof policySchema>;
export type Budgets = z.output<typeof budgetsSchema>;

export async function readBudgets(paperclip: Paperclip, companyId: string): Promise<Budgets> {
  const read = paperclip.getCached(`/companies/${companyId}/budgets/overview`, budgetsSchema);
  const budgets = (await unlessMissing(read)) ?? { policies: [], activeIncidents: [] };
  const nameOf = await projectNamer(paperclip, companyId);
  const policies = budgets.policies.map((policy) =>
    policy.scopeType === "project"
      ? { ...policy, scopeName: nameOf(policy.scopeId, policy.scopeName) }
      : policy,
  );
  return { ...budgets, policies };
}

/**
 * The budgets that keep work from running. Incidents do not tell: Paperclip opens one for the first
 * stop in a month or a project's life, and none for a second. A new month does not lift a pause.
 */
export function stoppedBudgets({ policies }: Budgets): BudgetPolicy[] {
  const stopped = policies.filter(({ status, hardStopEnabled }) => status === "hard_stop" && hardStopEnabled);
  const monthlyFirst = policies.toSorted((a, b) => a.windowKind.localeCompare(b.windowKind));
  for (const policy of monthlyFirst) {
    const isExplained = stopped.some(({ scopeId }) => scopeId === policy.scopeId);
    if (policy.pauseReason === "budget" && !isExplained) stopped.push(policy);
  }
  return stopped;
}

/** Paperclip does not check that the incident is still open, so look first. It wakes nobody. */
export async function resolveBudgetIncident(
  paperclip: Paperclip,
  companyId: string,
  incidentId: string,
  answer: { action: "raise_budget_and_resume" | "keep_paused"; amount?: number; decisionNote: string },
): Promise<void> {
  const path = `/companies/${companyId}/budget-incidents/${incidentId}/resolve`;
  await paperclip.send("POST", path, answer, incidentSchema);
}

/** Resumes the scope too, if the amount is above what it has spent. */
export function setBudget(
  paperclip: Paperclip,
  companyId: string,
  { scopeType, scopeId, windowKind }: Pick<BudgetPolicy, "scopeType" | "scopeId" | "windowKind">,
  amount: number,
): Promise<BudgetPolicy> {
  const body = { scopeType, scopeId, windowKind, amount };
  return paperclip.send("POST", `/companies/${companyId}/budgets/policies`, body, policySchema);
}
