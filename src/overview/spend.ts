import pLimit from "p-limit";
import { capitalised, plural } from "../base/text.ts";
import { formatSpan, later } from "../base/time.ts";
import type { CompanyContext } from "../context.ts";
import { type BudgetPolicy, readBudgets } from "../paperclip/budgets.ts";
import {
  type NamedUsage,
  readCostsByAgent,
  readCostsByProject,
  readOwnCost,
  spendWords,
  totalOf,
  type Usage,
  usageWords,
} from "../paperclip/costs.ts";
import { unlessMissing } from "../paperclip/error.ts";
import { findIssues } from "../paperclip/issue-lists.ts";
import { getVisibleIssue, type Issue } from "../paperclip/issues.ts";
import { listRunsSince } from "../paperclip/work-done.ts";
import { inSight, sightName } from "../projects/sight.ts";
import { budgetButton, budgetWords } from "../requests/set-budget.ts";
import { mayDecide } from "../slack/access.ts";
import { actions, context, sections } from "../slack/blocks.ts";
import type { Subcommand } from "../slack/commands/subcommand.ts";
import { issueHeading } from "../slack/issue-link.ts";
import { inline, listed } from "../slack/text.ts";
import { intendedBlocks } from "../waste/remedies.ts";
import { spanTyped } from "./report.ts";

const MOST_LISTED = 15;
const MOST_ISSUES = 5;
/** Each takes a request or two. */
const MOST_LOOKED_AT = 60;
const AT_ONCE = 3;

export const spendCommand: Subcommand = {
  name: "spend",
  takes: "[PERIOD]",
  summary:
    "What was spent, by agent, project and issue, beside the budgets. For the last 7 days, or a period such as 30d.",
  access: "read",
  shows: "this channel",
  async run({ ctx, userId, args }) {
    const { paperclip, company } = ctx;
    const span = spanTyped(args);
    const from = later(ctx.now(), -span);
    const agents = await unlessMissing(readCostsByAgent(paperclip, company.id, from));
    if (!agents) return "This release of Paperclip does not report costs.";
    const [allProjects, { policies }, issues] = await Promise.all([
      readCostsByProject(paperclip, company.id, from),
      readBudgets(paperclip, company.id),
      readCostliest(ctx, from, totalOf(agents)),
    ]);
    // An agent's spend cannot be parted by project.
    const isWhole = inSight(ctx, null);
    const projects = allProjects.filter(({ id }) => inSight(ctx, id));
    const total = totalOf(isWhole ? agents : projects);
    const budgets = policies
      .filter(({ amount, scopeId }) => amount > 0 && inSight(ctx, scopeId))
      .sort((a, b) => shareOf(b) - shareOf(a));
    const text = `${inline(sightName(ctx))}, the last ${formatSpan(span)}: ${spendWords(total)}`;
    const lines = [
      `*${text}*`,
      ...listed(
        "By agent",
        dearestFirst(isWhole ? agents : []),
        (row) => line(row, row.onSubscription?.runs),
        MOST_LISTED,
      ),
      ...listed("By project", dearestFirst(projects), (row) => line(row), MOST_LISTED),
      ...listed(
        "Costliest issues, each since it was filed",
        issues,
        ({ issue, ...cost }) =>
          `${issueHeading(ctx, issue)} · ${usageWords(cost)}${cost.runs > 0 ? `, ${plural(cost.runs, "run")}` : ""}`,
      ),
      ...(budgets.length > 0 ? listed("Budgets", budgets, budgetLine, MOST_LISTED) : ["No budget is set."]),
    ];
    // An owner may set only their project's.
    const [only, another] = isWhole ? [] : (ctx.sight?.projectIds ?? []);
    const scope = { projectId: another ? undefined : only };
    const setBudget = (await mayDecide(ctx, userId, scope))
      ? [actions(budgetButton.button(company.id, "Set budget…", scope))]
      : [];
    const note =
      "Spend is the money that Paperclip bills. A run on a subscription is billed nothing, so no budget stops it.";
    return {
      text,
      blocks: [
        ...sections(lines),
        ...setBudget,
        ...(isWhole ? await intendedBlocks(ctx) : []),
        context(note),
      ],
    };
  },
};

function line(row: NamedUsage, onSubscription = 0): string {
  return `${inline(row.name, 60)}: ${onSubscription > 0 ? spendWords(row) : usageWords(row)}`;
}

function shareOf({ observedAmount, amount }: BudgetPolicy): number {
  return observedAmount / amount;
}

function budgetLine(policy: BudgetPolicy): string {
  const { scopeType, scopeName, status, pauseReason } = policy;
  const state = pauseReason === "budget" ? " · *stopped*" : status === "ok" ? "" : " · :warning:";
  return `${capitalised(scopeType)} ${inline(scopeName, 60)}: ${budgetWords(policy)}${state}`;
}

function dearestFirst<Row extends Usage>(rows: Row[]): Row[] {
  return rows
    .filter(({ cents, tokens }) => cents + tokens > 0)
    .sort((a, b) => b.cents - a.cents || b.tokens - a.tokens);
}

/** Paperclip lists no spend by issue, so the period's runs say which issues to ask about. */
async function readCostliest(
  ctx: CompanyContext,
  from: Date,
  total: Usage,
): Promise<(Usage & { runs: number; issue: Issue })[]> {
  const { paperclip, company } = ctx;
  if (total.cents + total.tokens === 0) return [];
  const { runs } = await listRunsSince(paperclip, company.id, from, { withUsage: true });
  const byIssue = new Map<string, Usage & { id: string }>();
  for (const { contextSnapshot, createdAt, costUsd, tokens } of runs) {
    const id = (createdAt > from && contextSnapshot?.issueId) || "";
    const sum = byIssue.get(id) ?? { cents: 0, tokens: 0 };
    if (id)
      byIssue.set(id, { id, cents: sum.cents + Math.round(100 * costUsd), tokens: sum.tokens + tokens });
  }
  const likely = dearestFirst([...byIssue.values()]);
  const issues = new Map<string, Issue>();
  for (const { id } of likely.slice(0, MOST_LOOKED_AT)) {
    const issue = await getVisibleIssue(paperclip, company.id, id);
    if (issue && inSight(ctx, issue.projectId) && issues.set(id, issue).size >= 2 * MOST_ISSUES) break;
  }
  // Spend can be booked without a run, and the list of runs ends at 1,000.
  if (totalOf(likely).cents < total.cents) {
    const changed: Issue[] = [];
    for await (const issue of findIssues(paperclip, company.id, { updatedSince: from }))
      if (inSight(ctx, issue.projectId)) changed.push(issue);
    changed.sort((a, b) => Number(b.updatedAt) - Number(a.updatedAt));
    for (const issue of changed.slice(0, MOST_LOOKED_AT)) issues.set(issue.id, issue);
  }
  const costs = await pLimit(AT_ONCE).map([...issues.values()], async (issue) => {
    const cost = await readOwnCost(paperclip, issue.id);
    return cost ? [{ ...cost, issue }] : [];
  });
  return dearestFirst(costs.flat()).slice(0, MOST_ISSUES);
}
