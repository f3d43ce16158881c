import { startWithoutSecrets } from "../base/secrets.ts";
import { elapsed, MINUTE, SECOND } from "../base/time.ts";
import type { Board, BoardIssue } from "../board/board.ts";
import { type IssueEvent, readHistory } from "../board/history.ts";
import type { Company } from "../config/company.ts";
import type { CompanyContext } from "../context.ts";
import { listApprovalsOfIssue } from "../paperclip/approvals.ts";
import { type Comment, isByUser, listComments } from "../paperclip/comments.ts";
import { listDeliverables } from "../paperclip/deliverables.ts";
import { unlessMissing } from "../paperclip/error.ts";
import { type Interaction, readRevision } from "../paperclip/interactions.ts";
import { hasLabel } from "../paperclip/issue-detail.ts";
import { getIssue, isClosed, OPEN_STATUSES } from "../paperclip/issues.ts";
import { type AwaitedIssue, awaitedIssueSchema } from "../paperclip/reviews.ts";
import { inline } from "../slack/text.ts";
import { fitsSlack } from "./forms.ts";
import type { Names } from "./names.ts";
import { type AgentRequest, type AskOf, requestKey } from "./request.ts";
import { paragraphs, subjectOf, wordsOfInteraction } from "./words.ts";

// What one issue asks of people: its interactions, or else a review, a reply or a person's own task.

export interface IssueReading {
  /** Undefined if it is hidden or deleted. */
  issue?: AwaitedIssue;
  requests: AgentRequest[];
  pendingApprovalIds: string[];
  /** Set if a request may arise without a change that the board would show. */
  lookAgainIn?: number;
  /** It is in the middle of a change, so that it has no request proves nothing. */
  isUnclear?: boolean;
}

/** Paperclip writes a change, its log entry, its comment and its wake one after another. */
const SETTLES_IN = 15 * SECOND;
const DOCUMENT_START = 3000;
const PASSING_PATHS = ["active_run", "queued_wake"];

export function asksPerson({ status, addresseeAgentId }: Interaction): boolean {
  return status === "pending" && !addresseeAgentId;
}

export async function readIssueRequests(
  ctx: CompanyContext,
  names: Names,
  board: Board,
  issueId: string,
  interactions: Interaction[],
): Promise<IssueReading> {
  const issue = await unlessMissing(getIssue(ctx.paperclip, issueId, awaitedIssueSchema));
  const nothing = { issue, requests: [], pendingApprovalIds: [] };
  if (!issue || issue.hiddenAt) return { ...nothing, issue: undefined };
  if (isClosed(issue.status)) return nothing;

  const asking = interactions.filter(asksPerson);
  // Paperclip's own chat connector has posted these, so they come here only if that gets no answer.
  const connectorsTurn = issue.externalChannelBinding
    ? ctx.company.reaper.silentAfter / 2
    : Number.NEGATIVE_INFINITY;
  const ageOf = ({ createdAt }: Interaction): number => elapsed(new Date(createdAt), ctx.now());
  const due = asking.filter((interaction) => ageOf(interaction) >= connectorsTurn);
  const early = asking.filter((interaction) => !due.includes(interaction));
  const requests = await Promise.all(
    due.map((interaction) => requestOfInteraction(ctx, names, issue, interaction)),
  );
  if (early.length > 0)
    return { ...nothing, requests, lookAgainIn: connectorsTurn - Math.max(...early.map(ageOf)) };
  // Approving or replying would expire what is pending.
  if (interactions.some(({ status }) => status === "pending")) return { ...nothing, requests };
  if (!mayWaitForPerson(issue)) return nothing;

  const approvals = await listApprovalsOfIssue(ctx.paperclip, issue.id);
  const pendingApprovalIds = approvals.filter(({ status }) => status === "pending").map(({ id }) => id);
  if (pendingApprovalIds.length > 0) return { ...nothing, pendingApprovalIds };
  return { ...nothing, ...(await readWait(ctx, names, board, issue)) };
}

/** Whether the issue's own state can be a request, whatever its interactions. */
export function mayWaitForPerson({
  status,
  assigneeUserId,
}: Pick<BoardIssue, "status" | "assigneeUserId">): boolean {
  return (
    status === "in_review" ||
    status === "blocked" ||
    (assigneeUserId !== null && OPEN_STATUSES.includes(status))
  );
}

async function requestOfInteraction(
  ctx: CompanyContext,
  names: Names,
  issue: AwaitedIssue,
  interaction: Interaction,
): Promise<AgentRequest> {
  const open = withoutDecidedItems(interaction);
  const { id, card, createdByAgentId, addresseeUserId } = open;
  const target = "target" in card.payload ? card.payload.target : null;
  const revision = target?.type === "issue_document" &&
    target.revisionId && {
      issueId: target.issueId ?? issue.id,
      key: target.key,
      revisionId: target.revisionId,
    };
  const text = revision ? await readRevision(ctx.paperclip, revision) : undefined;
  const request: AgentRequest = {
    key: requestKey("interaction", id),
    since: Date.parse(open.createdAt),
    ask: {
      kind: "interaction",
      id,
      card,
      document:
        revision && text !== undefined
          ? { ...revision, start: startWithoutSecrets(text, DOCUMENT_START) }
          : undefined,
    },
    words: wordsOfInteraction(open, await names.ofAgents()),
    subject: subjectOf(open.title, "prompt" in card.payload && card.payload.prompt),
    agent: await names.agent(createdByAgentId),
    issues: [await names.issue(issue)],
    addressee: await names.addressee(addresseeUserId),
  };
  const reason =
    (await whyNotForKiki(names, issue, open)) ??
    (revision && text === undefined
      ? "Kiki cannot read the document that this is about, so answer it in Paperclip."
      : undefined) ??
    (fitsSlack(request) ? undefined : "This is more than a Slack form can hold, so answer it in Paperclip.");
  return { ...request, notInSlack: reason };
}

/** Verdicts can be given a few at a time in Paperclip. */
export function withoutDecidedItems(interaction: Interaction): Interaction {
  const { card, result } = interaction;
  if (card.kind !== "request_item_verdicts") return interaction;
  const items = card.payload.items.filter(({ id }) => !result?.items?.some((decided) => decided.id === id));
  return { ...interaction, card: { ...card, payload: { ...card.payload, items } } };
}

async function whyNotForKiki(
  names: Names,
  issue: AwaitedIssue,
  interaction: Interaction,
): Promise<string | undefined> {
  const { card, addresseeUserId, createdByUserId, effectiveResolverPolicy } = interaction;
  const binding = issue.externalChannelBinding;
  if (binding) {
    return `Paperclip asked this in ${inline(binding.externalLabel, 80)} (${inline(binding.provider, 30)}), and has no answer yet. Answer it there, or in Paperclip.`;
  }
  if (card.kind === "connection_intent")
    return "Connecting an account takes a sign-in, so do it in Paperclip.";
  if (card.kind === "unreadable")
    return "Kiki does not know this kind of request, so answer it in Paperclip.";
  if (card.kind === "request_confirmation" && card.payload.toolAction)
    return "Accepting runs the tool at once, so decide it in Paperclip, which shows all that it would do.";
  if (card.kind === "request_confirmation" && card.payload.secretProposal)
    return "Accepting gives an agent a secret, so decide it in Paperclip.";
  if (
    createdByUserId &&
    effectiveResolverPolicy === "not_creator" &&
    (await names.keyOwner()).id === createdByUserId
  )
    return "Paperclip takes no answer from the user who asked, and Kiki writes as that user. Answer it in Paperclip.";
  return addresseeUserId ? whyNotAs(names, addresseeUserId) : undefined;
}

async function whyNotAs(names: Names, userId: string): Promise<string | undefined> {
  const owner = await names.keyOwner();
  if (owner.id === userId) return undefined;
  const [name, own] = [await names.user(userId), owner.name ?? "another user"].map((each) =>
    inline(each, 60),
  );
  return `Paperclip takes this answer only from ${name}, and Kiki writes as ${own}. So it has to be given in Paperclip.`;
}

type Wait = Pick<IssueReading, "requests" | "lookAgainIn" | "isUnclear">;

async function readWait(ctx: CompanyContext, names: Names, board: Board, issue: AwaitedIssue): Promise<Wait> {
  const age = elapsed(issue.updatedAt, ctx.now());
  const soon: Wait = { requests: [], lookAgainIn: Math.min(Math.max(age / 4, SECOND), 10 * MINUTE) };
  const unclear: Wait = { ...soon, isUnclear: true };
  const stage = issue.executionState?.status === "pending" ? issue.executionState : undefined;
  const paths = issue.reviewAttention?.paths ?? [];
  if (stage && !stage.currentParticipant?.userId) return { requests: [] };
  if (!issue.assigneeUserId && issue.status === "in_review" && paths.length > 0)
    return paths.every(({ kind }) => PASSING_PATHS.includes(kind)) ? soon : { requests: [] };

  const [history, comments] = await Promise.all([
    readHistory(ctx.paperclip, issue.id),
    listComments(ctx.paperclip, issue.id),
  ]);
  const moved = history.findLast(movesIssue);
  const lastWords = comments.find(isByAgent);
  const isLogged =
    (moved?.to.status ?? issue.status) === issue.status &&
    (!moved?.withComment || history.some(({ kind, at }) => kind === "comment" && at >= moved.at));
  if (age < SETTLES_IN && !isLogged) return unclear;

  const since = (moved?.at ?? issue.createdAt).getTime();
  const base = { since, words: lastWords?.body ?? "", issues: [await names.issue(issue)] };
  const review = async (
    ask: Omit<AskOf<"review">, "kind">,
    agentId?: string | null,
  ): Promise<AgentRequest> => ({
    ...base,
    key: requestKey("review", issue.id),
    ask: { kind: "review", ...ask },
    words: paragraphs(base.words, stage?.reviewRequest?.instructions),
    deliverables: await listDeliverables(ctx.paperclip, issue.id),
    agent: await names.agent(agentId),
    addressee: await names.addressee(stage?.currentParticipant?.userId ?? issue.assigneeUserId),
  });

  if (stage?.currentParticipant?.userId) {
    const request = await review(
      { way: "stage", stageId: stage.currentStageId ?? undefined },
      stage.returnAssignee?.agentId,
    );
    // From anyone else, Paperclip would take the answer, erase the stages and record no decision.
    return { requests: [{ ...request, notInSlack: await whyNotAs(names, stage.currentParticipant.userId) }] };
  }
  if (issue.assigneeUserId) {
    const formerAgentId = history.findLast(({ from }) => from.assigneeAgentId)?.from.assigneeAgentId;
    if (issue.status === "in_review" || (moved?.by === "agent" && moved.from.assigneeAgentId))
      return { requests: [await review({ way: "handed" }, formerAgentId)] };
    // A person who has moved it knows of it.
    const isNews = moved?.by !== "person" && !hasLabel(issue, ctx.company.reaper.ignoreLabel);
    const filedBy = isNews ? (await names.agent(issue.createdByAgentId))?.name : undefined;
    const waitedSince = filedBy
      ? issue.createdAt
      : holdsAgentsUpSince(board, issue.id, ctx.company, ctx.now());
    if (!waitedSince) return { requests: [] };
    const addressee = await names.addressee(issue.assigneeUserId);
    const task = {
      key: requestKey("task", issue.id),
      ask: { kind: "task", filedBy } as const,
      words: issue.description ?? "",
    };
    return { requests: [{ ...base, ...task, since: waitedSince.getTime(), addressee }] };
  }

  const isUnsettled = age < SETTLES_IN || issue.executionRunId !== null;
  const byItsAgent = moved?.by === "agent" && moved.agentId === issue.assigneeAgentId;
  if (issue.status === "in_review") {
    if (isUnsettled) return unclear;
    if (!issue.reviewAttention && !byItsAgent) return { requests: [] };
    const way = issue.reviewAttention ? "no_reviewer" : "no_reviewer_unnoticed";
    return { requests: [await review({ way }, issue.assigneeAgentId)] };
  }

  const hasOtherCause = issue.activeRecoveryAction || issue.blockedBy.some(({ status }) => status !== "done");
  if (moved?.by !== "agent" || hasOtherCause || hasLabel(issue, ctx.company.reaper.ignoreLabel))
    return { requests: [] };
  // Without a reason of its own, it may have waited for a blocker or an answer that has just come.
  if (!issue.unblockDescriptor && isUnsettled) return unclear;
  const blocked: AgentRequest = {
    ...base,
    key: requestKey("blocked", issue.id),
    ask: { kind: "blocked" },
    since: Math.max(since, lastAnsweredAt(comments)),
    hasReplied: lastAnsweredAt(comments) > 0 || undefined,
    words: paragraphs(base.words, issue.unblockDescriptor?.action),
    agent: await names.agent(issue.assigneeAgentId),
  };
  return { requests: [blocked] };
}

function movesIssue({ status, from, to }: IssueEvent): boolean {
  const differs = (field: "assigneeAgentId" | "assigneeUserId"): boolean =>
    from[field] !== undefined && to[field] !== undefined && from[field] !== to[field];
  return status !== undefined || differs("assigneeAgentId") || differs("assigneeUserId");
}

function isByAgent({ authorAgentId, derivedAuthorAgentId }: Comment): boolean {
  return Boolean(authorAgentId ?? derivedAuthorAgentId);
}

/** When the agent last wrote back to a person. */
function lastAnsweredAt(newestFirst: Comment[]): number {
  const talk = newestFirst.filter((comment) => isByAgent(comment) || isByUser(comment));
  const reply = talk.find(
    (comment, index) => isByAgent(comment) && talk[index + 1] && !isByAgent(talk[index + 1] as Comment),
  );
  return reply?.createdAt.getTime() ?? 0;
}

/** Since when agents' work has waited for a person's own task, once that is `stageWarnAfter` ago. */
export function holdsAgentsUpSince(
  board: Board,
  issueId: string,
  company: Company,
  now: Date,
): Date | undefined {
  const { ignoreLabel, stageWarnAfter } = company.reaper;
  const task = board.get(issueId);
  if (!task?.assigneeUserId || hasLabel(task, ignoreLabel) || board.blockersOf(issueId).length > 0)
    return undefined;
  const first = board
    .waitingBehind(issueId)
    .filter((waiter) => waiter.assigneeAgentId && !hasLabel(waiter, ignoreLabel))
    .reduce(
      (oldest, waiter) => Math.min(oldest, Number(waiter.blockedTransitionAt ?? waiter.createdAt)),
      Number(now),
    );
  const since = new Date(Math.max(first, Number(task.createdAt)));
  return elapsed(since, now) >= stageWarnAfter ? since : undefined;
}
