import type * as types from "@slack/types";
import { z } from "zod";
import { recordAudit } from "../../db/audit.ts";
import { UserError } from "../base/errors.ts";
import { money, shorten } from "../base/text.ts";
import type { CompanyContext } from "../context.ts";
import { listAgents } from "../paperclip/agents.ts";
import { type BudgetPolicy, budgetPolicySchema, readBudgets, setBudget } from "../paperclip/budgets.ts";
import { listProjects } from "../paperclip/companies.ts";
import { readCostsByAgent, readCostsByProject, startOfMonth, totalOf } from "../paperclip/costs.ts";
import { unlessUnavailable } from "../paperclip/error.ts";
import { actions, type Block, input, option, section } from "../slack/blocks.ts";
import { Control, type FieldErrors, type Press, type Reply, select } from "../slack/controls.ts";
import { postOnce, revise } from "../slack/outbox.ts";
import { inline, mention } from "../slack/text.ts";
import { readAmount } from "./forms.ts";

// Setting a budget before it stops anything. One that has stopped work is a request.

const warnedSchema = budgetPolicySchema.pick({
  ...{ policyId: true, scopeType: true, scopeId: true, scopeName: true },
  ...{ windowKind: true, windowStart: true, amount: true, observedAmount: true },
});
/** The budget as a warning showed it. Without one, the form asks which is meant. */
const valueSchema = z.object({ warned: warnedSchema.optional(), projectId: z.string().optional() });

type Value = z.output<typeof valueSchema>;
type Scope = Pick<BudgetPolicy, "scopeType" | "scopeId" | "scopeName" | "windowKind">;

export const budgetButton = new Control("budget_set", "decide", valueSchema);
export const budgetForm = new Control("budget_set_form", "decide", valueSchema);

const MONTHLY = "calendar_month_utc";

export function budgetWords({
  observedAmount,
  amount,
  windowKind,
}: Omit<z.output<typeof warnedSchema>, "windowStart">): string {
  return `${money(observedAmount)} of its ${money(amount)}${windowKind === "lifetime" ? "" : " this month"}`;
}

function warningKey({ policyId, windowStart, amount }: z.output<typeof warnedSchema>): string {
  return `budget-warning:${policyId}:${windowStart}:${amount}`;
}

/** One line in the channel for each budget that nears its limit. */
export async function postBudgetWarnings(ctx: CompanyContext, policies: BudgetPolicy[]): Promise<void> {
  for (const policy of policies.filter(({ status }) => status === "warning")) {
    const stop = policy.hardStopEnabled ? " Paperclip stops its work at the limit." : "";
    const text = `💸 ${inline(policy.scopeName)} has spent ${budgetWords(policy)}.${stop}`;
    const warned = { ...warnedSchema.parse(policy), scopeName: shorten(policy.scopeName, 80) };
    const about = policy.scopeType === "project" ? { projectId: policy.scopeId } : undefined;
    const raise = budgetButton.button(ctx.company.id, "Raise budget…", { warned, ...about });
    const message = { text, blocks: [section(text), actions(raise)] };
    await postOnce(ctx, warningKey(policy), message, about ? { about } : "channel");
  }
}

export async function openBudgetForm({ ctx, value, openForm }: Press<Value>): Promise<undefined> {
  const { warned } = value;
  const formWith = (blocks: Block[]): types.ModalView =>
    budgetForm.form(ctx.company.id, value, {
      ...{ title: warned ? "Raise budget" : "Set budget", submit: warned ? "Raise" : "Set", blocks },
    });
  const amountField = (hint: string): Block =>
    input("amount", "New total, in dollars", { type: "plain_text_input", max_length: 30 }, { hint });
  if (warned) {
    const stays = warned.windowKind === "lifetime" ? "It is for all time." : "It stays for later months.";
    const about = section(`${inline(warned.scopeName)} had spent ${budgetWords(warned)}.`);
    await openForm(formWith([about, amountField(`The whole budget, not what is added. ${stays}`)]));
    return;
  }
  // Slack gives a form 3 s to open, which a slow Paperclip would use up.
  const replace = await openForm(formWith([section("Looking up the budgets…")]));
  const scopes = await unlessUnavailable(readScopes(ctx, value));
  if (!scopes)
    return void (await replace(formWith([section("Paperclip did not answer. Try again in a moment.")])));
  const options = scopes.map((scope) => {
    const now = scope.amount > 0 ? ` (now ${money(scope.amount)})` : "";
    const name = `${scope.scopeType === "agent" ? "" : `${scope.scopeType === "company" ? "All of" : "Project"} `}${shorten(scope.scopeName, 35)}`;
    return option(`${name}, ${periodOf(scope)}${now}`, idOf(scope));
  });
  await replace(
    formWith([
      input("scope", "Whose budget?", select("Choose one", options)),
      amountField("Paperclip stops the work when this much is billed. Runs on a subscription do not count."),
    ]),
  );
}

export function checkBudget({ value: { warned }, answers }: Press<Value>): FieldErrors | undefined {
  const { cents = 0, problem } = readAmount(answers.amount, warned?.observedAmount ?? 0);
  const isNoRaise =
    warned && cents <= warned.amount && `It must be more than the present ${money(warned.amount)}.`;
  const amount = problem ?? isNoRaise;
  return amount ? { amount } : undefined;
}

export async function applyBudget({ ctx, userId, value, answers }: Press<Value>): Promise<Reply> {
  const { warned } = value;
  const scope = (await readScopes(ctx, value)).find(
    (one) => idOf(one) === (warned ? idOf(warned) : answers.scope),
  );
  if (!scope) throw new UserError("Paperclip shows no such agent or project, so nothing was changed.");
  const { cents, problem } = readAmount(answers.amount, await readSpent(ctx, scope));
  if (cents === undefined || problem) throw new UserError(`Nothing was changed. ${problem}`);
  // After a crash the press is handled again, and finds its own amount.
  if (warned && scope.amount !== warned.amount && scope.amount !== cents) {
    const now = scope.amount > 0 ? `set to ${money(scope.amount)}` : "removed";
    throw new UserError(
      `That budget was ${now} since the warning, so nothing was changed. "/kiki spend" can set it.`,
    );
  }
  const after = await setBudget(ctx.paperclip, ctx.company.id, scope, cents);
  const words = `the budget of ${inline(scope.scopeName)} to ${money(after.amount)} ${periodOf(scope)}`;
  const detail = `Set the budget of ${scope.scopeName} to ${money(after.amount)} ${periodOf(scope)}.`;
  await recordAudit(ctx, { actor: userId, action: "budget.set", detail });
  await revise(ctx, warningKey({ ...after, amount: scope.amount }), `💸 ${mention(userId)} set ${words}.`);
  return `You set ${words}. It has spent ${money(after.observedAmount)}.`;
}

function idOf({ scopeId, windowKind }: Scope): string {
  return `${scopeId} ${windowKind}`;
}

function periodOf({ windowKind }: Scope): string {
  return windowKind === "lifetime" ? "in all" : "a month";
}

/** Each budget that there is, and Paperclip's usual kind for all that have none. A project's button is for that alone. */
async function readScopes(
  { paperclip, company }: CompanyContext,
  { projectId }: Value,
): Promise<(Scope & { amount: number })[]> {
  const { policies } = await readBudgets(paperclip, company.id);
  const owners = [
    ["company", [company], MONTHLY],
    ["project", await listProjects(paperclip, company.id), "lifetime"],
    ["agent", await listAgents(paperclip, company.id), MONTHLY],
  ] as const;
  return owners.flatMap(([scopeType, named, windowKind]) =>
    named.flatMap(({ id, name }): (Scope & { amount: number })[] => {
      if (projectId && id !== projectId) return [];
      const own = policies.filter(({ scopeId }) => scopeId === id);
      return own.length > 0 ? own : [{ scopeType, scopeId: id, scopeName: name, windowKind, amount: 0 }];
    }),
  );
}

/** A budget at or below this would stop the work at once. */
async function readSpent({ paperclip, company, now }: CompanyContext, scope: Scope): Promise<number> {
  const from = scope.windowKind === "lifetime" ? new Date(0) : startOfMonth(now());
  const read = scope.scopeType === "project" ? readCostsByProject : readCostsByAgent;
  const rows = await read(paperclip, company.id, from);
  return totalOf(rows.filter(({ id }) => scope.scopeType === "company" || id === scope.scopeId)).cents;
}
