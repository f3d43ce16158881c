import { capitalised, oneLine, shorten } from "../base/text.ts";
import type { CompanyContext } from "../context.ts";
import { type Approval, decideApproval } from "../paperclip/approvals.ts";
import { resolveBudgetIncident, setBudget } from "../paperclip/budgets.ts";
import { asLiteral, asLiteralBlock } from "../paperclip/comments.ts";
import { answerInteraction, type Interaction, type InteractionAnswer } from "../paperclip/interactions.ts";
import type { Placement } from "../paperclip/issues.ts";
import type { NewOrder } from "../steering/carry-out.ts";
import { type AgentRequest, type Ask, issueIdOf, type SavedAnswer } from "./request.ts";
import { answerLines, paragraphs, pastTense } from "./words.ts";

// The one call that gives Paperclip an answer, and how that answer is recognised afterwards.
// The person's name goes inside it: a comment of its own would expire the agent's other questions.

const APPROVAL_VERBS = {
  approve: { verb: "approve", status: "approved" },
  reject: { verb: "reject", status: "rejected" },
  revise: { verb: "request-revision", status: "revision_requested" },
} as const;

const SUMMARY_LENGTH = 12_000;

export type Sent =
  | { is: "landed"; at: Date }
  /** Paperclip answered 200, but kept an answer that came a moment earlier. */
  | { is: "second" };

export async function sendAnswer(
  { paperclip, company, now }: CompanyContext,
  request: AgentRequest,
  answer: SavedAnswer,
): Promise<Sent> {
  const { ask } = request;
  const { cents } = answer.choice;
  const note = signedNote(request, answer);
  if (ask.kind === "interaction") {
    const reply = await answerInteraction(
      paperclip,
      issueIdOf(request),
      ask.id,
      interactionAnswer(request, answer),
    );
    const at = new Date(reply.resolvedAt ?? answer.at);
    return interactionShows(reply, request, answer) ? { is: "landed", at } : { is: "second" };
  }
  if (ask.kind === "approval") {
    const reply = await decideApproval(paperclip, ask.id, verdictOf(answer).verb, note);
    return approvalShows(reply, request, answer) ? { is: "landed", at: reply.updatedAt } : { is: "second" };
  }
  if (ask.kind !== "budget") throw new Error(`${request.key} is answered by an order`);
  const action = cents === undefined ? "keep_paused" : "raise_budget_and_resume";
  // A second stop has no incident, and keeping that one takes no call.
  if (ask.incidentId)
    await resolveBudgetIncident(paperclip, company.id, ask.incidentId, {
      action,
      amount: cents,
      decisionNote: note,
    });
  else if (cents !== undefined) await setBudget(paperclip, company.id, ask.policy, cents);
  return { is: "landed", at: now() };
}

/** A review or a task is answered by changing its issue, which only an order does. */
export function isAnsweredByOrder({ ask }: AgentRequest): boolean {
  return ask.kind === "review" || ask.kind === "task";
}

export function orderKeyOf({ key }: AgentRequest, { at }: SavedAnswer): string {
  return `${key}:${at}`;
}

/** `placement` is as it was read a moment ago. */
export function verdictFor(request: AgentRequest, answer: SavedAnswer, placement?: Placement): NewOrder {
  const { ask, agent } = request;
  const { verb, note } = answer.choice;
  const review = ask.kind === "review" ? ask : undefined;
  // Paperclip itself returns a stage's issue to its agent, and records the decision.
  const back =
    review?.way === "stage"
      ? { status: "in_progress" }
      : { status: "todo", assigneeAgentId: agent?.id, assigneeUserId: null };
  const expect = placement && {
    statuses: [placement.status],
    assigneeAgentId: placement.assigneeAgentId,
    stageId: review?.stageId,
  };
  return {
    ...{
      key: orderKeyOf(request, answer),
      kind: "review",
      issueId: issueIdOf(request),
      by: answer.by.id,
      words: note,
    },
    action: {
      ...{ do: "verdict", move: verb === "send_back" ? back : { status: "done" }, expect },
      say: `${whoDidWhat(ask, answer)}${note ? ":" : "."}`,
      ...(review?.way === "no_reviewer" && { isStalledReview: true }),
    },
  };
}

/** Such as "`Ann Lee`, in Slack, sent it back". */
export function whoDidWhat(ask: Ask, { by, choice }: SavedAnswer): string {
  return `${asLiteral(by.name, 80)}, in Slack, ${pastTense(choice, ask)}`;
}

/** That sentence, and her words. */
function signedNote({ ask }: AgentRequest, answer: SavedAnswer): string {
  const { note } = answer.choice;
  return whoDidWhat(ask, answer) + (note ? `:\n\n${asLiteralBlock(note)}` : ".");
}

/** The checkboxes or tasks that Paperclip holds as accepted. */
export function tickedIn(result: Interaction["result"]): string[] | undefined {
  return result?.selectedOptionIds ?? result?.createdTasks?.map(({ clientKey }) => clientKey);
}

function verdictOf({ choice }: SavedAnswer): (typeof APPROVAL_VERBS)[keyof typeof APPROVAL_VERBS] {
  return APPROVAL_VERBS[choice.verb as keyof typeof APPROVAL_VERBS];
}

export function approvalShows(
  { status, decisionNote }: Approval,
  request: AgentRequest,
  answer: SavedAnswer,
): boolean {
  return status === verdictOf(answer).status && decisionNote === signedNote(request, answer);
}

/** An acceptance has no room for a name. Only Kiki's audit trail has that. */
function interactionAnswer(request: AgentRequest, answer: SavedAnswer): InteractionAnswer {
  const { ask } = request;
  const { verb, parts, note } = answer.choice;
  const who = `${oneLine(answer.by.name, 80)}, in Slack`;
  const ticked = parts[0]?.optionIds;
  if (verb === "decline")
    return { verb: "reject", reason: note ? `${who}: ${note}` : `${who}, gave no reason.` };
  switch (ask.kind === "interaction" && ask.card.kind) {
    case "ask_user_questions": {
      // The agent's prompt shows this summary. It has the answers themselves further down, whole.
      const lines = answerLines(answer.choice, ask).flatMap(({ about = "", said }) => [
        asLiteral(about, 200),
        asLiteralBlock(said),
      ]);
      return {
        verb: "respond",
        answers: parts.map(({ id, optionIds, text }) => ({ questionId: id, optionIds, otherText: text })),
        summaryMarkdown: shorten(paragraphs(signedNote(request, answer), ...lines), SUMMARY_LENGTH),
      };
    }
    case "request_item_verdicts": {
      const verdicts = parts.map(({ id, optionIds: [verdict = ""], text }) => ({
        id,
        verdict,
        reason: text ? `${who}: ${text}` : capitalised(who),
      }));
      return { verb: "verdicts", verdicts };
    }
    case "request_checkbox_confirmation":
      return { verb: "accept", selectedOptionIds: ticked };
    case "suggest_tasks":
      return { verb: "accept", selectedClientKeys: ticked };
    default:
      return { verb: "accept" };
  }
}

export function interactionShows(
  { status, result }: Interaction,
  request: AgentRequest,
  answer: SavedAnswer,
): boolean {
  const sent = interactionAnswer(request, answer);
  switch (sent.verb) {
    case "respond":
      return result?.summaryMarkdown === sent.summaryMarkdown;
    case "reject":
      return (result?.reason ?? result?.rejectionReason) === sent.reason;
    case "verdicts":
      return sent.verdicts.every(({ id, verdict, reason }) =>
        result?.items?.some((item) => item.id === id && item.verdict === verdict && item.reason === reason),
      );
    case "accept": {
      const kept = tickedIn(result) ?? [];
      const ticked = sent.selectedOptionIds ?? sent.selectedClientKeys ?? [];
      return (
        status === "accepted" && kept.length === ticked.length && ticked.every((id) => kept.includes(id))
      );
    }
  }
}
