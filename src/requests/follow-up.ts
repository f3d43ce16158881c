import { findOrder } from "../../db/orders.ts";
import { plural } from "../base/text.ts";
import { readBoard } from "../board/mirror.ts";
import type { CompanyContext } from "../context.ts";
import { tellNews } from "../notices/notices.ts";
import { readBudgets, stoppedBudgets } from "../paperclip/budgets.ts";
import { agentInCharge, findIssueDetail } from "../paperclip/issue-detail.ts";
import { OPEN_STATUSES } from "../paperclip/issues.ts";
import { escaped, inline } from "../slack/text.ts";
import { giveOrder, type NewOrder, pursue } from "../steering/carry-out.ts";
import { hasFallenShort, outcomeOf } from "../steering/order.ts";
import { answerWords, headlineOf } from "./notice.ts";
import { workStoppedBy } from "./read-company.ts";
import { endRequest, type Recorded } from "./record.ts";
import type { AgentRequest, AnswerChoice, AskOf, SavedAnswer } from "./request.ts";
import { orderKeyOf, whoDidWhat } from "./send.ts";

// An answer is finished when the agent has it. Where Paperclip wakes nobody, an order does.

type Landed = NonNullable<SavedAnswer["landed"]>;

export function needsFollowUp({ ask, agent }: AgentRequest, { verb }: AnswerChoice): boolean {
  if (ask.kind === "approval") return agent !== undefined;
  return ask.kind === "interaction" || verb === "send_back" || verb === "raise";
}

export async function followUp(ctx: CompanyContext, recorded: Recorded, answer: SavedAnswer): Promise<void> {
  const { request } = recorded;
  const said = answerWords(request, answer);
  if (request.ask.kind === "budget")
    return endRequest(ctx, recorded, `${said}\n${await afterRaise(ctx, request.ask)}`);
  const saved = await findOrder(ctx, orderKeyOf(request, answer));
  const order = await (saved ? pursue(ctx, saved) : giveOrder(ctx, await wakeFor(ctx, request, answer)));
  const outcome = order && outcomeOf(order);
  if (!outcome) return;
  const words = escaped(outcome.words);
  await endRequest(ctx, recorded, `${said}\n${words}`, async (tx) => {
    // The notice is only edited, and whoever answered has put their phone away.
    if (!hasFallenShort(order)) return;
    const news = `${headlineOf(tx, request)}\nPaperclip has your answer. ${words}`;
    await tellNews(tx, `answer-stuck:${request.key}:${answer.at}`, news, {
      audience: { userId: answer.by.id, only: true },
    });
  });
}

/** An approval goes to whoever asked for it, with or without an issue. The rest goes with the issue. */
async function wakeFor(ctx: CompanyContext, request: AgentRequest, answer: SavedAnswer): Promise<NewOrder> {
  const { ask, agent: asker, issues } = request;
  const { at: since, seenAt } = answer.landed as Landed;
  const issue = issues[0] && (await findIssueDetail(ctx.paperclip, issues[0].id));
  const who = whoDidWhat(ask, answer);
  // A run that began in the very millisecond of the answer has it.
  const state: NewOrder["state"] = { is: "landed", since: since - 1, seenAt, tried: [] };
  const order = { key: orderKeyOf(request, answer), kind: "answer", by: answer.by.id, state } as const;
  if (ask.kind !== "approval") {
    const action = { do: "wake", say: `request_answered: ${who}` } as const;
    return { ...order, issueId: issues[0]?.id, agentId: issue && agentInCharge(issue), action };
  }
  const isAskers = issue && issue.assigneeAgentId === asker?.id && OPEN_STATUSES.includes(issue.status);
  // A run's prompt holds every interaction's result, but nothing of an approval. It does hold this.
  const say = `approval_decided: ${who}. Read decisionNote in GET /api/approvals/${ask.id}`;
  return {
    ...order,
    issueId: isAskers ? issue.id : null,
    agentId: asker?.id,
    words: answer.choice.note,
    action: { do: "wake", say },
  };
}

/** The sweep restarts what a budget had stopped, wherever that was raised. */
async function afterRaise(ctx: CompanyContext, { policy }: AskOf<"budget">): Promise<string> {
  const name = inline(policy.scopeName, 60);
  const stopped = stoppedBudgets(await readBudgets(ctx.paperclip, ctx.company.id));
  if (stopped.some(({ scopeId }) => scopeId === policy.scopeId))
    return `${name} has reached a budget again, so its work stays stopped.`;
  const { length } = workStoppedBy(await readBoard(ctx), policy);
  return `${name} can run again.${length > 0 ? ` Kiki looks at its ${plural(length, "open issue")}, and restarts what the stop cut off.` : ""}`;
}
