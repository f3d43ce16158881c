import type * as types from "@slack/types";
import { money, plural, sentences } from "../base/text.ts";
import type { Board } from "../board/board.ts";
import type { CompanyContext } from "../context.ts";
import { highestPriority, stoppedRoutineWords, waitingWords } from "../notices/held-up.ts";
import { withCompany } from "../notices/messages.ts";
import type { Notice } from "../notices/notices.ts";
import type { CardOf } from "../paperclip/interactions.ts";
import { issueUrl } from "../paperclip/issues.ts";
import { pageUrl } from "../paperclip/links.ts";
import { type Block, context, linkButton, section } from "../slack/blocks.ts";
import { issueLink } from "../slack/issue-link.ts";
import { renderMarkdown } from "../slack/markdown.ts";
import { inline, mention, quoted } from "../slack/text.ts";
import { cancelOlderButton, reassignButton, replyButton } from "../steering/controls.ts";
import { deliverableBlocks } from "../work/deliverables.ts";
import { askButton, controlsFor, readRequestButton } from "./controls.ts";
import { isShort } from "./forms.ts";
import { type AgentRequest, type Ask, type SavedAnswer, type Verb, versionOf } from "./request.ts";
import { answerText, paragraphs, pastTense } from "./words.ts";

const WORDS_BYTES = 4500;
/** A document is for Read all. Its start only has to tell what it is about. */
const WITH_DOCUMENT_BYTES = 2000;
const OPTION_BUTTONS = 4;
const BUTTON_LENGTH = 30;

/** With an answer, it says how far that has come, and has no buttons that would give another. */
export function noticeOf(
  ctx: CompanyContext,
  board: Board,
  request: AgentRequest,
  answer?: SavedAnswer,
): Notice {
  const { key, ask, issues, addressee, since, notInSlack } = request;
  const document = ask.kind === "interaction" ? ask.document : undefined;
  const words = renderMarkdown(
    paragraphs(request.words, document && "---", document?.start),
    document ? WITH_DOCUMENT_BYTES : WORDS_BYTES,
  );
  const shown = { key, version: versionOf(request) };
  const readAll = readRequestButton.button(ctx.company.id, "Read all", shown);
  const heldUp = heldUpBy(board, request);
  const repeated = request.routine?.olderFirings && !answer ? request.routine : undefined;
  const facts = answer
    ? `${answerWords(request, answer)}\n${progressOf(request, answer)}`
    : sentences(
        notInSlack ?? consequenceOf(request),
        addresseeWords(request),
        repeated &&
          `${plural(repeated.olderFirings, "older firing")} of its routine did not finish either. An answer is for this one only.`,
        ask.kind === "budget"
          ? waitingWords(ctx, issues, ask.stoppedIssues)
          : waitingWords(ctx, heldUp.slice(1)),
        stoppedRoutineWords(request.stoppedRoutines),
      );
  const buttons = answer || notInSlack ? [] : buttonsOf(ctx, request, words.isCut);
  return {
    key,
    kind: "request",
    audience: addressee?.slackId ? { userId: addressee.slackId, answersAlone: true } : "approvers",
    priority: highestPriority(
      heldUp,
      ask.kind === "budget" ? "high" : issues.length === 0 ? "medium" : "low",
    ),
    issueIds: issues.map(({ id }) => id),
    about: reachOf(ask),
    since: new Date(since),
    headline: headlineOf(ctx, request),
    blocks: [
      ...words.blocks,
      ...(words.isCut ? [section("✂️ This is only the beginning.", readAll)] : []),
      ...reviewedBlocks(ctx, request),
      ...(facts ? [section(facts)] : []),
    ],
    buttons: [
      ...buttons,
      ...(repeated
        ? [cancelOlderButton.button(ctx.company.id, "Cancel older firings", { routineId: repeated.id })]
        : []),
      ...(document && !words.isCut ? [readAll] : []),
      ...(!answer && canBeAsked(request) ? [askButton.button(ctx.company.id, "Ask…", shown)] : []),
      linkButton("Open in Paperclip", urlOf(ctx, request)),
    ],
    news: newsOf(request),
    waitsFor: answer ? "outcome" : "person",
  };
}

/** A hire, a strategy and an agent's budget are the whole company's, whichever issue they came from. */
function reachOf(ask: AgentRequest["ask"]): Notice["about"] {
  if (ask.kind === "budget")
    return { projectId: ask.policy.scopeType === "project" ? ask.policy.scopeId : null };
  return ask.kind === "approval" && ask.type !== "request_board_approval" ? { projectId: null } : undefined;
}

function reviewedBlocks(ctx: CompanyContext, { deliverables }: AgentRequest): Block[] {
  if (deliverables?.length === 0) return [context("No pull request, document or file is attached to it.")];
  return deliverableBlocks(ctx, "To review", deliverables ?? []);
}

/** An agent that a budget has stopped cannot answer. */
function canBeAsked({ agent, ask }: AgentRequest): boolean {
  return agent !== undefined && ask.kind !== "budget";
}

export function headlineOf(ctx: CompanyContext, request: AgentRequest): string {
  const [issue] = request.ask.kind === "budget" ? [] : request.issues;
  const wanted = wantedOf(request);
  if (!issue) return withCompany(ctx, wanted);
  const project = issue.project ? ` · ${inline(issue.project, 40)}` : "";
  return withCompany(
    ctx,
    `${issueLink(ctx, issue.identifier)} ${inline(issue.title, 80)} · ${wanted}${project}`,
  );
}

export function wantedOf({ ask, agent, addressee }: AgentRequest): string {
  const who = agent ? inline(agent.name, 60) : "Someone in Paperclip";
  switch (ask.kind) {
    case "interaction":
      return `${who} ${wantedOfCard(ask)}`;
    case "approval":
      if (ask.hire) return `${who} wants to hire ${inline(ask.hire, 60)}`;
      return `${who} asks for ${ask.type === "approve_ceo_strategy" ? "approval of a strategy" : "an approval"}`;
    case "decision":
      return `${who} asks for a decision`;
    case "review":
      if (ask.way.startsWith("no_reviewer")) return "It is in review, and nobody was asked";
      return agent ? `${who} asks for a review` : "It waits for a review";
    case "task":
      if (!ask.filedBy) return "Agents are waiting for this task";
      return `${inline(ask.filedBy, 60)} filed a task for ${inline(addressee?.name ?? "a person", 60)}`;
    case "blocked":
      return `${who} is blocked`;
    case "budget": {
      const { scopeType, scopeName, observedAmount: spent, amount } = ask.policy;
      const name = `${scopeType === "project" ? "Project " : ""}${inline(scopeName, 60)}`;
      return spent < amount
        ? `${name} is still stopped for a budget that it spent earlier`
        : `${name} has spent ${money(spent)} of its ${money(amount)}, and is stopped`;
    }
  }
}

function wantedOfCard({ card: { kind, payload }, document }: Extract<Ask, { kind: "interaction" }>): string {
  switch (kind) {
    case "ask_user_questions":
      return payload.questions.length === 1 ? "has a question" : `has ${payload.questions.length} questions`;
    case "request_confirmation":
      if (payload.toolAction) return `wants to use ${inline(payload.toolAction.toolDisplayName, 60)}`;
      if (payload.secretProposal) return "asks for access to a secret";
      return document?.key === "plan" ? "has a plan to accept" : "asks for a go-ahead";
    case "request_checkbox_confirmation":
      return "asks you to choose from a list";
    case "suggest_tasks":
      return `suggests ${plural(payload.tasks.length, "task")}`;
    case "request_item_verdicts":
      return `asks for a verdict on ${plural(payload.items.length, "item")}`;
    case "connection_intent":
      return `wants to connect ${inline(payload.serviceName, 60)}`;
    case "unreadable":
      return "asks for something";
  }
}

function consequenceOf({ ask, agent }: AgentRequest): string | undefined {
  if (ask.kind === "interaction" && ask.card.kind === "suggest_tasks")
    return "Tasks that you accept start at once.";
  if (ask.kind === "approval" && ask.hire)
    return `Rejecting ends the agent ${inline(ask.hire, 60)} for good.`;
  if (ask.kind === "review" && ask.way !== "stage") return "Approving marks the issue done.";
  if (ask.kind === "blocked")
    return `${inline(agent?.name ?? "The agent", 60)} does nothing more on it until someone replies.`;
  if (ask.kind === "budget") return "Its work stays stopped until the budget is raised.";
  return undefined;
}

function addresseeWords({ addressee }: AgentRequest): string | false {
  if (!addressee || addressee.slackId) return false;
  return `It is for ${inline(addressee.name, 60)}, whom Kiki cannot find in Slack.`;
}

/** The issues that cannot go on until this is settled, the one that it is about first. */
function heldUpBy(board: Board, { issues }: AgentRequest): AgentRequest["issues"] {
  const [first] = issues;
  return first ? [...issues, ...board.waitingBehind(first.id)] : issues;
}

function buttonsOf(ctx: CompanyContext, request: AgentRequest, isCut: boolean): types.Button[] {
  const { key, ask, agent, issues } = request;
  const { id: companyId } = ctx.company;
  const { button, formButton } = controlsFor(request);
  const shown = { key, version: versionOf(request) };
  const now = (label: string, verb: Verb): types.Button =>
    button.button(companyId, label, { ...shown, verb }, verb === "keep_paused" ? undefined : "primary");
  const form = (label: string, verb: Verb, style?: "primary"): types.Button =>
    formButton.button(companyId, `${label.replace(/[.…]+$/, "")}…`, { ...shown, verb }, style);
  const onIssue = { issueId: issues[0]?.id ?? "" };
  const reassign = reassignButton.button(companyId, "Reassign…", onIssue);

  switch (ask.kind) {
    case "interaction": {
      const { kind, payload } = ask.card;
      const options = kind === "ask_user_questions" && !isCut && quickOptions(payload);
      if (options) {
        const buttons = options.labels.map((label, option) =>
          button.button(
            companyId,
            agentsLabel(label, "Answer"),
            { ...shown, verb: "answer", option },
            "primary",
          ),
        );
        return options.takesText ? [...buttons, form("Other", "answer")] : buttons;
      }
      const decline = form(
        agentsLabel("rejectLabel" in payload ? payload.rejectLabel : null, "Decline"),
        "decline",
      );
      if (kind === "request_confirmation")
        return [now(agentsLabel(payload.acceptLabel, "Accept"), "accept"), decline];
      const canDecline = kind === "suggest_tasks" || kind === "request_checkbox_confirmation";
      return [form("Answer", "answer", "primary"), ...(canDecline ? [decline] : [])];
    }
    case "approval":
      return [now("Approve", "approve"), form("Reject", "reject"), form("Ask for changes", "revise")];
    case "review":
      return [
        now("Approve", "approve"),
        agent || ask.way === "stage" ? form("Send back", "send_back") : reassign,
      ];
    case "task":
      return [now("Done", "done"), reassign];
    case "blocked":
      return [replyButton.button(companyId, "Reply…", onIssue, "primary"), reassign];
    case "budget":
      return [form("Raise budget", "raise", "primary"), now("Keep paused", "keep_paused")];
    case "decision":
      return [];
  }
}

/** A button that answers must not pass for one of Kiki's that only shows something. */
function agentsLabel(label: string | null, verb: string): string {
  if (!label) return verb;
  const letters = label.normalize("NFKD").replace(/[^a-z]/gi, "");
  return /readall|paperclip|imonit/i.test(letters) ? `${verb}: ${label}` : label;
}

/** The options of a single question, if each fits on a button. */
function quickOptions({
  questions,
}: CardOf<"ask_user_questions">): { labels: string[]; takesText: boolean } | false {
  const [question, second] = questions;
  if (!question || second || question.selectionMode !== "single") return false;
  const labels = question.options.filter(({ freeText }) => !freeText).map(({ label }) => label);
  const fits =
    labels.length > 0 &&
    labels.length <= OPTION_BUTTONS &&
    labels.every((label) => isShort(label, BUTTON_LENGTH));
  return fits && { labels, takesText: question.allowOther || labels.length < question.options.length };
}

function urlOf({ paperclip, company }: CompanyContext, { ask, issues: [issue] }: AgentRequest): string {
  const page = (path: string): string => pageUrl(paperclip, company.issuePrefix, path);
  if (ask.kind === "approval") return page(`approvals/${ask.id}`);
  if (ask.kind === "decision") return page(`decisions?decisionId=${ask.id}`);
  return issue && ask.kind !== "budget" ? issueUrl(paperclip, issue.identifier) : page("costs");
}

/** An edit notifies nobody, so a request that is made anew under the same key is announced. */
function newsOf(request: AgentRequest): Notice["news"] {
  const { ask, since, agent } = request;
  if (ask.kind === "task") return [];
  if (ask.kind === "budget") return [{ id: versionOf(request), text: `${wantedOf(request)}.` }];
  // A later firing that asks the same is no news, but an agent's reply to a person is.
  if (request.routine && !(ask.kind === "blocked" && request.hasReplied)) return [];
  const text =
    ask.kind === "blocked"
      ? `${inline(agent?.name ?? "The agent", 60)} has answered, and is still blocked.`
      : "This request has changed. Read it again before you answer.";
  return [{ id: String(since), text }];
}

/** Such as "@Ann answered:", and her words as a quote. */
export function answerWords({ ask }: AgentRequest, { by, choice }: SavedAnswer): string {
  const said = answerText(choice, ask);
  return `${mention(by.id)} ${pastTense(choice, ask)}${said ? `:\n${quoted(said, 1200)}` : "."}`;
}

function progressOf({ ask, agent }: AgentRequest, { landed }: SavedAnswer): string {
  if (!landed)
    return "⏳ Paperclip has not confirmed that yet. Kiki keeps trying, and will send it only once.";
  const who = ask.kind === "budget" || !agent ? "the work" : inline(agent.name, 60);
  return `⏳ Paperclip has it. Kiki is watching for ${who} to start again.`;
}
