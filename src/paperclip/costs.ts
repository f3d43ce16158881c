import { z } from "zod";
import { money, plural } from "../base/text.ts";
import type { Paperclip } from "./client.ts";
import { unlessMissing } from "./error.ts";
import { textIfReadable } from "./fields.ts";
import { projectNamer } from "./privacy.ts";
import { tokensIn } from "./runs.ts";

// Spend is the money that Paperclip bills. It bills nothing on a subscription, so that is told as runs and tokens.

export interface Usage {
  cents: number;
  /** Billed or not. */
  tokens: number;
  onSubscription?: { runs: number; tokens: number };
}

const count = z.coerce.number().catch(0);
const usageSchema = z.object({
  ...{ inputTokens: count, cachedInputTokens: count, outputTokens: count },
  costCents: z.coerce.number(),
});

function usageIn(row: z.output<typeof usageSchema>): Usage {
  return { cents: row.costCents, tokens: tokensIn(row) };
}

const byAgentSchema = z.array(
  usageSchema
    .extend({
      ...{ agentId: z.string(), agentName: textIfReadable, subscriptionRunCount: count },
      ...{
        subscriptionInputTokens: count,
        subscriptionCachedInputTokens: count,
        subscriptionOutputTokens: count,
      },
    })
    .transform((row) => ({
      ...{ id: row.agentId, name: row.agentName ?? "A former agent", ...usageIn(row) },
      onSubscription: {
        runs: row.subscriptionRunCount,
        tokens:
          row.subscriptionInputTokens + row.subscriptionCachedInputTokens + row.subscriptionOutputTokens,
      },
    })),
);

const byProjectSchema = z.array(
  usageSchema
    .extend({ projectId: z.string(), projectName: textIfReadable })
    .transform((row) => ({ id: row.projectId, name: row.projectName ?? "A project", ...usageIn(row) })),
);

export type NamedUsage = Usage & { id: string; name: string };

export function readCostsByAgent(
  paperclip: Paperclip,
  companyId: string,
  from: Date,
  to?: Date,
): Promise<NamedUsage[]> {
  const range = { from: from.toISOString(), to: to?.toISOString() };
  return paperclip.get(`/companies/${companyId}/costs/by-agent`, byAgentSchema, range);
}

/** Of all time, without `from`. */
export async function readCostsByProject(
  paperclip: Paperclip,
  companyId: string,
  from?: Date,
): Promise<NamedUsage[]> {
  const read = paperclip.get(`/companies/${companyId}/costs/by-project`, byProjectSchema, {
    from: from?.toISOString(),
  });
  const rows = (await unlessMissing(read)) ?? [];
  const nameOf = await projectNamer(paperclip, companyId);
  return rows.map((row) => ({ ...row, name: nameOf(row.id, row.name) }));
}

const treeSchema = usageSchema.extend({ issueCount: z.number(), runCount: count });

/** Of the issue with all its subtasks. Its count of runs includes any that touched them. */
export function readTreeCost(
  paperclip: Paperclip,
  issueId: string,
): Promise<z.output<typeof treeSchema> | undefined> {
  return unlessMissing(paperclip.get(`/issues/${issueId}/cost-summary`, treeSchema));
}

/** Of all time, and without its subtasks, which would make a wide plan look costly. */
export async function readOwnCost(
  paperclip: Paperclip,
  issueId: string,
): Promise<(Usage & { runs: number }) | undefined> {
  const tree = await readTreeCost(paperclip, issueId);
  if (!tree) return undefined;
  const whole = { ...usageIn(tree), runs: tree.runCount };
  if (tree.issueCount <= 1) return whole;
  const below = await paperclip.get(`/issues/${issueId}/cost-summary`, treeSchema, { excludeRoot: true });
  // A release that ignores the parameter answers the same again.
  if (below.issueCount === tree.issueCount) return undefined;
  // A run that filed a subtask counts on both sides, so the runs cannot be parted.
  return { cents: whole.cents - below.costCents, tokens: whole.tokens - tokensIn(below), runs: 0 };
}

/** Budgets go by calendar months in UTC. */
export function startOfMonth(now: Date): Date {
  return new Date(Date.UTC(now.getUTCFullYear(), now.getUTCMonth()));
}

export function totalOf(rows: readonly Usage[]): Required<Usage> {
  const sum = (figure: (row: Usage) => number | undefined): number =>
    rows.reduce((total, row) => total + (figure(row) ?? 0), 0);
  return {
    ...{ cents: sum(({ cents }) => cents), tokens: sum(({ tokens }) => tokens) },
    onSubscription: {
      runs: sum((row) => row.onSubscription?.runs),
      tokens: sum((row) => row.onSubscription?.tokens),
    },
  };
}

/** Undefined on a release that reports no costs. */
export async function readMonthsUsage(
  paperclip: Paperclip,
  companyId: string,
  now: Date,
): Promise<Required<Usage> | undefined> {
  const rows = await unlessMissing(readCostsByAgent(paperclip, companyId, startOfMonth(now)));
  return rows && totalOf(rows);
}

export function tokenWords(tokens: number): string {
  return `${tokens.toLocaleString("en", { notation: "compact", maximumFractionDigits: 1 })} tokens`;
}

/** "$12.40, 3.1M tokens", and "" for nothing. */
export function usageWords({ cents, tokens }: Usage): string {
  return [cents >= 1 && money(Math.round(cents)), tokens > 0 && tokenWords(tokens)]
    .filter(Boolean)
    .join(", ");
}

export function subscriptionWords({
  onSubscription: { runs, tokens } = { runs: 0, tokens: 0 },
}: Usage): string | undefined {
  return runs > 0 ? `${plural(runs, "run")} on a subscription (${tokenWords(tokens)})` : undefined;
}

/** "$12.40 spent, and 3 runs on a subscription (1.2M tokens)". */
export function spendWords(usage: Usage): string {
  const unbilled = subscriptionWords(usage);
  return `${money(usage.cents)} spent${unbilled ? `, and ${unbilled}` : ""}`;
}

/** One line for an overview, if there is anything to say. */
export function monthWords(usage: Usage | undefined): string[] {
  return usage && (usage.cents > 0 || subscriptionWords(usage)) ? [`This month: ${spendWords(usage)}.`] : [];
}
