import { mayHaveArrived } from "../base/pending-write.ts";
import { capitalised, money } from "../base/text.ts";
import { readBoard } from "../board/mirror.ts";
import type { CompanyContext } from "../context.ts";
import { type Approval, findApproval, findDecision } from "../paperclip/approvals.ts";
import { readBudgets, stoppedBudgets } from "../paperclip/budgets.ts";
import { isByUser, listComments } from "../paperclip/comments.ts";
import { unlessUnavailable } from "../paperclip/error.ts";
import { type Interaction, listInteractions } from "../paperclip/interactions.ts";
import { type Placement, statusWords } from "../paperclip/issues.ts";
import { inline, quoted } from "../slack/text.ts";
import { Names } from "./names.ts";
import { requestOfApproval, requestsOfBudgets } from "./read-company.ts";
import { type IssueReading, readIssueRequests, withoutDecidedItems } from "./read-issue.ts";
import {
  type AgentRequest,
  type AnswerChoice,
  type AskOf,
  issueIdOf,
  type SavedAnswer,
  versionOf,
} from "./request.ts";
import { approvalShows, interactionShows, tickedIn, whoDidWhat } from "./send.ts";
import { answerText } from "./words.ts";

/** What has become of a request in Paperclip. */
export type Finding =
  | { is: "open"; request: AgentRequest; placement?: Placement }
  | { is: "changed"; request: AgentRequest }
  /** Paperclip has the answer that was looked for. */
  | { is: "landed"; at: Date }
  /** `outcome` is mrkdwn. */
  | { is: "ended"; outcome: string }
  /** Its issue is in the middle of a change. */
  | { is: "unclear" };

const GONE: Finding = {
  is: "ended",
  outcome: "Kiki can no longer find this in Paperclip. It was deleted or hidden.",
};

export async function lookUp(
  ctx: CompanyContext,
  request: AgentRequest,
  answer?: SavedAnswer,
): Promise<Finding> {
  const names = new Names(ctx);
  // Only an answer that has been sent can have landed.
  const sent = answer && mayHaveArrived(answer.write) ? answer : undefined;
  const { ask } = request;
  switch (ask.kind) {
    case "interaction":
      return lookUpInteraction(ctx, names, request, ask, sent);
    case "approval": {
      const approval = await findApproval(ctx.paperclip, ask.id);
      if (!approval) return GONE;
      if (approval.status !== "pending")
        return sent && approvalShows(approval, request, sent)
          ? { is: "landed", at: approval.updatedAt }
          : endOfApproval(names, approval);
      if (approval.updatedAt.getTime() === request.since) return { is: "open", request };
      return { is: "changed", request: await requestOfApproval(ctx, names, approval) };
    }
    case "decision": {
      const decision = await findDecision(ctx.paperclip, ask.id);
      if (!decision) return GONE;
      if (decision.status === "open") return { is: "open", request };
      if (decision.status !== "decided")
        return ended(`Nobody decided: it is ${inline(decision.status)} in Paperclip.`);
      return ended(
        `${capitalised(inline(await names.user(decision.decidedByUserId)))} decided it in Paperclip.`,
      );
    }
    case "budget":
      return lookUpBudget(ctx, request, ask, sent);
    case "review":
    case "task":
    case "blocked":
      return lookUpWait(ctx, names, request, sent);
  }
}

function ended(outcome: string): Finding {
  return { is: "ended", outcome };
}

function compared(shown: AgentRequest, current: AgentRequest): Finding {
  return { is: versionOf(shown) === versionOf(current) ? "open" : "changed", request: current };
}

function withWords(sentence: string, words: string | null | undefined): string {
  return words ? `${sentence}:\n${quoted(words, 1200)}` : `${sentence}.`;
}

async function lookUpInteraction(
  ctx: CompanyContext,
  names: Names,
  request: AgentRequest,
  ask: AskOf<"interaction">,
  sent?: SavedAnswer,
): Promise<Finding> {
  const interactions = await listInteractions(ctx.paperclip, issueIdOf(request));
  const interaction = interactions.find(({ id }) => id === ask.id);
  if (!interaction) return GONE;
  if (sent && interactionShows(interaction, request, sent) && (await isKikisUser(names, interaction)))
    return { is: "landed", at: new Date(interaction.resolvedAt ?? sent.at) };
  if (interaction.status !== "pending") return endOfInteraction(names, request, interaction);
  // A card never changes, but for the items that have got their verdict.
  const { card } = withoutDecidedItems(interaction);
  if (versionOf({ ...request, ask: { ...ask, card } }) === versionOf(request)) return { is: "open", request };
  const reading = await readIssueRequests(ctx, names, await readBoard(ctx), issueIdOf(request), interactions);
  const current = reading.requests.find(({ key }) => key === request.key);
  return current ? compared(request, current) : endOfWait(names, reading);
}

async function isKikisUser(names: Names, { resolvedByUserId }: Interaction): Promise<boolean> {
  return resolvedByUserId === (await names.keyOwner()).id;
}

async function endOfInteraction(
  names: Names,
  request: AgentRequest,
  interaction: Interaction,
): Promise<Finding> {
  const { status, result, resolvedByAgentId, resolvedByUserId } = interaction;
  const agent = inline(request.agent?.name ?? "the agent", 60);
  const verb = { answered: "answered", accepted: "accepted it", rejected: "declined it" }[status];
  if (verb) {
    const who = (await names.agent(resolvedByAgentId))?.name ?? (await names.user(resolvedByUserId));
    const words = result?.reason ?? result?.rejectionReason ?? answerText(choiceIn(interaction), request.ask);
    return ended(withWords(`${capitalised(inline(who, 60))} ${verb} in Paperclip`, words));
  }
  const why = result?.outcome ?? result?.expirationReason ?? "";
  if (why === "stale_target")
    return ended(
      `The document has changed since, so this can no longer be accepted. If ${agent} asks again, you get a new message.`,
    );
  if (why === "superseded_by_comment")
    return ended(`Someone wrote to ${agent} in Paperclip, which ended this request.`);
  if (why.startsWith("superseded")) return ended(`${capitalised(agent)} replaced this with a newer request.`);
  if (why === "issue_closed") return ended("The issue was closed, which ended this request unanswered.");
  return ended(withWords(`It was ${inline(why || status, 40)} in Paperclip, unanswered`, result?.reason));
}

/** An answer that was given in Paperclip, in the shape of one given in Slack. */
function choiceIn({ result }: Interaction): AnswerChoice {
  const ticked = tickedIn(result);
  const parts = [
    ...(result?.answers ?? []).map(({ questionId, optionIds, otherText }) => ({
      id: questionId,
      optionIds,
      text: otherText ?? undefined,
    })),
    ...(result?.items ?? []).map(({ id, verdict, reason }) => ({
      id,
      optionIds: [verdict],
      text: reason ?? undefined,
    })),
    ...(ticked ? [{ id: "", optionIds: ticked }] : []),
  ];
  return { verb: "answer", parts };
}

async function endOfApproval(
  names: Names,
  { status, decidedByUserId, decisionNote }: Approval,
): Promise<Finding> {
  const verb = { approved: "approved it", rejected: "rejected it", revision_requested: "asked for changes" }[
    status
  ];
  if (!verb) return ended(`It is ${inline(status, 40)} in Paperclip.`);
  return ended(
    withWords(
      `${capitalised(inline(await names.user(decidedByUserId), 60))} ${verb} in Paperclip`,
      decisionNote,
    ),
  );
}

async function lookUpBudget(
  ctx: CompanyContext,
  request: AgentRequest,
  ask: AskOf<"budget">,
  sent?: SavedAnswer,
): Promise<Finding> {
  const budgets = await readBudgets(ctx.paperclip, ctx.company.id);
  const policy = budgets.policies.find(({ policyId }) => policyId === ask.policy.policyId);
  if (!policy) return GONE;
  const isStopped = stoppedBudgets(budgets).includes(policy);
  const current = (await requestsOfBudgets(ctx, await readBoard(ctx), budgets)).find(
    ({ key }) => key === request.key,
  );
  const isRaised =
    sent?.choice.cents === policy.amount && (!isStopped || policy.amount !== ask.policy.amount);
  const isKept = sent?.choice.verb === "keep_paused" && isStopped && !current;
  if (isRaised || isKept) return { is: "landed", at: ctx.now() };
  if (current) return compared(request, current);
  if (isStopped) return ended("Someone chose in Paperclip to keep it paused.");
  if (policy.amount === ask.policy.amount) return ended("The budget no longer stops any work.");
  return ended(
    `The budget was ${policy.amount > 0 ? `set to ${money(policy.amount)}` : "removed"} in Paperclip.`,
  );
}

async function lookUpWait(
  ctx: CompanyContext,
  names: Names,
  request: AgentRequest,
  sent?: SavedAnswer,
): Promise<Finding> {
  const issueId = issueIdOf(request);
  const [board, interactions] = await Promise.all([readBoard(ctx), listInteractions(ctx.paperclip, issueId)]);
  const reading = await readIssueRequests(ctx, names, board, issueId, interactions);
  if (sent && reading.issue) {
    const opening = whoDidWhat(request.ask, sent);
    const comment = (await listComments(ctx.paperclip, issueId)).find(
      (each) => isByUser(each) && each.body.startsWith(opening) && each.createdAt.getTime() > request.since,
    );
    if (comment) return { is: "landed", at: comment.createdAt };
  }
  const current = reading.requests.find(({ key }) => key === request.key);
  if (!current) return endOfWait(names, reading);
  const finding = compared(request, current);
  return finding.is === "open" ? { ...finding, placement: reading.issue } : finding;
}

const REPLY = /`([^`\n]+)` wrote in Slack:\n\n(`{3,})text\n(.*)\n\2/s;

/** A reply is no answer on record, so only its comment tells who said what. The result is whole lines of mrkdwn. */
export async function replyTo(ctx: CompanyContext, request: AgentRequest): Promise<string | undefined> {
  const comments = await unlessUnavailable(listComments(ctx.paperclip, issueIdOf(request)));
  const last = comments?.find((each) => isByUser(each) && each.createdAt.getTime() > request.since);
  const [, name, , words] = REPLY.exec(last?.body ?? "") ?? [];
  return name && words ? `${withWords(`${inline(name, 60)} answered`, words)}\n` : undefined;
}

/** What became of an issue that no longer waits for a person in the way that it did. */
export async function endOfWait(
  names: Names,
  { issue, requests, pendingApprovalIds, isUnclear }: IssueReading,
): Promise<Finding> {
  if (!issue) return GONE;
  if (isUnclear) return { is: "unclear" };
  const identifier = inline(issue.identifier);
  if (issue.status === "done") return ended(`${identifier} was marked done in Paperclip.`);
  if (issue.status === "cancelled") return ended(`${identifier} was cancelled in Paperclip.`);
  if (requests.length > 0 || pendingApprovalIds.length > 0)
    return ended(`${identifier} now waits for something else, which has a message of its own.`);
  const holder = (await names.agent(issue.assigneeAgentId))?.name;
  const place = statusWords(issue.status);
  return ended(
    `${identifier} is now ${inline(place)}${holder ? `, with ${inline(holder, 60)}` : ""}, and needs no answer.`,
  );
}
