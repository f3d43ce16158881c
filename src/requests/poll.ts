import pLimit from "p-limit";
import { z } from "zod";
import { readState, writeState } from "../../db/company-state.ts";
import { listOpenRequests, type OpenRequest } from "../../db/requests.ts";
import { throwFirstFailure } from "../base/errors.ts";
import { fingerprint } from "../base/fingerprint.ts";
import { elapsed, MINUTE } from "../base/time.ts";
import type { Board, BoardIssue } from "../board/board.ts";
import { takeChanges } from "../board/poll.ts";
import type { CompanyContext } from "../context.ts";
import { whileNoDelivery } from "../notices/deliver.ts";
import { resolveNotice, standingNotices } from "../notices/notices.ts";
import { searchDmsOnce } from "../notices/recover.ts";
import { type Approval, BUDGET_APPROVAL, listApprovals, listOpenDecisions } from "../paperclip/approvals.ts";
import { readAttentionFeed } from "../paperclip/attention.ts";
import { readBudgets } from "../paperclip/budgets.ts";
import { PaperclipError } from "../paperclip/error.ts";
import { listInteractions } from "../paperclip/interactions.ts";
import { isClosed } from "../paperclip/issues.ts";
import { routineOf } from "../paperclip/routines.ts";
import { unescaped } from "../slack/text.ts";
import { continueAnswer } from "./answer.ts";
import { showUnlessRepeated } from "./firings.ts";
import { endOfWait, type Finding, lookUp, replyTo } from "./look.ts";
import { Names } from "./names.ts";
import { requestOfApproval, requestOfDecision, requestsOfBudgets } from "./read-company.ts";
import { asksPerson, holdsAgentsUpSince, mayWaitForPerson, readIssueRequests } from "./read-issue.ts";
import { auditRequest, endRequest, recordedIn, reviseRequest, showRequest, withRequest } from "./record.ts";
import { type AgentRequest, requestKey } from "./request.ts";
import { postBudgetWarnings } from "./set-budget.ts";

// One poll: finish the answers on their way, then make the notices match what Paperclip wants of people.
// A quiet poll adds two conditional requests to the board's poll, and one more each minute.

const DUE = "requests.due";

const dueSchema = z.object({
  /** When each issue is to be read, by its id. */
  issues: z.record(z.string(), z.number()),
  /** Too many issues changed to read each, so Paperclip's feed has to say which of them ask. */
  feed: z.boolean(),
});

type Due = z.output<typeof dueSchema>;

const FEED_FROM = 50;
const ISSUES_PER_TURN = 100;
const ISSUES_AT_ONCE = 4;
const ON_ISSUE = ["interaction", "review", "task", "blocked"];

/** What this process has last seen. */
export interface SeenRequests {
  checkedAt?: Date;
  /** By key: an approval's time of submission, or what waited behind a request. */
  marks: Map<string, string>;
  budgetApprovals?: string;
  hasEndedInherited?: boolean;
}

interface Poll {
  ctx: CompanyContext;
  names: Names;
  board: Board;
  open: OpenRequest[];
  due: Due;
  seen: SeenRequests;
  /** Paperclip files an approval at a budget's first stop, which is a cheaper sign than the budgets. */
  hasNewStop?: boolean;
  /** Runs one part. If Paperclip refuses it, the others go on, and the poll fails at its end. */
  attempt(part: () => Promise<unknown>): Promise<void>;
}

export async function pollRequests(ctx: CompanyContext, signal?: AbortSignal): Promise<void> {
  ctx.memory.requests ??= { marks: new Map() };
  const seen = ctx.memory.requests;
  const failures: unknown[] = [];
  const attempt: Poll["attempt"] = async (part) => {
    if (signal?.aborted) return;
    await part().catch((error) => {
      if (error instanceof PaperclipError && error.status === undefined) throw error;
      failures.push(error);
    });
  };

  const due = (await readState(ctx, DUE, dueSchema)) ?? { issues: {}, feed: false };
  let saved = JSON.stringify(due);
  const saveDue = async (): Promise<void> => {
    if (JSON.stringify(due) === saved) return;
    saved = JSON.stringify(due);
    await writeState(ctx, DUE, due);
  };

  let open = await listOpenRequests(ctx);
  const answered = open.filter(({ isAnswered }) => isAnswered);
  for (const { key, issueId } of answered) {
    await attempt(() => continueAnswer(ctx, key));
    if (issueId) due.issues[issueId] = 0;
  }
  if (answered.length > 0) open = await listOpenRequests(ctx);
  let hasChanges = false;
  const { board } = await takeChanges(ctx, "requests", async (changed, latest) => {
    hasChanges = true;
    markDue(due, changed, open);
    markLaterFiringsDue(due, changed, open, latest);
    await saveDue();
  });

  const poll: Poll = { ctx, names: new Names(ctx), board, open, due, seen, attempt };
  const isCheckDue = !seen.checkedAt || Math.abs(elapsed(seen.checkedAt, ctx.now())) >= MINUTE;
  try {
    if (isCheckDue) markTasksDue(poll);
    await attempt(() => readDueIssues(poll));
    await attempt(() => readApprovals(poll));
    await attempt(() => readDecisions(poll));
    if (isCheckDue || hasChanges || poll.hasNewStop) await attempt(() => readBudgetStops(poll));
    if (due.feed) await attempt(() => readFeed(poll));
  } finally {
    await saveDue();
  }
  if (isCheckDue) {
    await refreshNotices(poll);
    seen.checkedAt = ctx.now();
    // More DMs can be found later, when Kiki first writes to someone.
    seen.hasEndedInherited = false;
  }
  if (failures.length > 0) throw failures[0];
  if (!signal?.aborted) await endInherited(poll);
}

/** Any change can be a new interaction. Few are, unless the issue then waits. */
function markDue(due: Due, changed: BoardIssue[], open: OpenRequest[]): void {
  const asking = new Set(open.map(({ issueId }) => issueId));
  const isLikely = (issue: BoardIssue): boolean => asking.has(issue.id) || (!issue.gone && seemsToAsk(issue));
  const others = changed.filter((issue) => !isLikely(issue) && !issue.gone && !isClosed(issue.status));
  if (others.length >= FEED_FROM) due.feed = true;
  for (const { id } of [...changed.filter(isLikely), ...(others.length < FEED_FROM ? others : [])])
    due.issues[id] = 0;
}

/** A firing's request counts the older ones that are open. */
function markLaterFiringsDue(due: Due, changed: BoardIssue[], open: OpenRequest[], board: Board): void {
  const routineIds = new Set(changed.flatMap((issue) => (isClosed(issue.status) && routineOf(issue)) || []));
  for (const issue of open.flatMap(({ issueId }) => board.get(issueId ?? "") ?? []))
    if (routineIds.has(routineOf(issue) ?? "")) due.issues[issue.id] = 0;
}

function seemsToAsk(issue: BoardIssue): boolean {
  const { status, blockedBy, assigneeAgentId } = issue;
  const isOwnBlock =
    status === "blocked" && assigneeAgentId && blockedBy.every((blocker) => blocker.status === "done");
  return (
    status === "in_review" || Boolean(isOwnBlock) || Boolean(issue.createdByAgentId && issue.assigneeUserId)
  );
}

/** A person's task becomes a request through time alone, and ends as one when nothing waits for it. */
function markTasksDue({ ctx, board, open, due }: Poll): void {
  const tasks = new Set(open.filter(({ kind }) => kind === "task").map(({ issueId }) => issueId));
  const others = new Set(open.filter(({ kind }) => kind !== "task").map(({ issueId }) => issueId));
  for (const { id, assigneeUserId, createdByAgentId } of board.issues()) {
    // One that an agent filed ends with a change to itself.
    if (!assigneeUserId || others.has(id) || (createdByAgentId && tasks.has(id))) continue;
    if (tasks.has(id) !== Boolean(holdsAgentsUpSince(board, id, ctx.company, ctx.now()))) due.issues[id] = 0;
  }
}

/** Last in a poll, since it is slow. The next poll reads the issues that it names. */
async function readFeed({ ctx, due }: Poll): Promise<void> {
  for (const { sourceKind, relatedIssue } of await readAttentionFeed(ctx.paperclip, ctx.company.id)) {
    if (sourceKind === "issue_thread_interaction" && relatedIssue) due.issues[relatedIssue.id] = 0;
  }
  due.feed = false;
}

async function readDueIssues(poll: Poll): Promise<void> {
  const { ctx, due } = poll;
  const now = ctx.now().getTime();
  const changedAt = (id: string): number => Number(poll.board.get(id)?.updatedAt ?? now);
  // A new request does not wait behind a first start's backlog, nor behind an issue that keeps failing.
  const ids = Object.entries(due.issues)
    .filter(([, at]) => at <= now)
    .sort(([a, aAt], [b, bAt]) => aAt - bAt || changedAt(b) - changedAt(a))
    .slice(0, ISSUES_PER_TURN)
    .map(([id]) => id);
  const limit = pLimit(ISSUES_AT_ONCE);
  const outcomes = await Promise.allSettled(
    ids.map((id) => limit(() => poll.attempt(() => readIssue(poll, id)))),
  );
  throwFirstFailure(outcomes);
}

async function readIssue(poll: Poll, issueId: string): Promise<void> {
  const { ctx, names, board, open, due, seen } = poll;
  const readAt = ctx.now();
  due.issues[issueId] = readAt.getTime();
  const onIssue = open.filter((row) => row.issueId === issueId);
  const own = onIssue.filter(({ kind }) => ON_ISSUE.includes(kind));
  const interactions = await listInteractions(ctx.paperclip, issueId);
  const row = board.get(issueId);
  if (own.length === 0 && !interactions.some(asksPerson) && !(row && mayWaitForPerson(row))) {
    delete due.issues[issueId];
    return;
  }

  const reading = await readIssueRequests(ctx, names, board, issueId, interactions);
  // Until the agent has an answer, its issue only seems to be left blocked or in review.
  const isAnswering = onIssue.some(({ isAnswered }) => isAnswered);
  const requests = reading.requests.filter(({ ask }) => !isAnswering || ask.kind === "interaction");
  for (const request of requests) await showUnlessRepeated(ctx, board, request, readAt);
  for (const { key, kind } of absent(own, reading.requests)) {
    const isWait = kind !== "interaction" || !reading.issue;

    await closeRequest(poll, key, isWait ? () => endOfWait(names, reading) : undefined);
  }
  // An approval can be linked to an issue after it was made.
  for (const key of reading.pendingApprovalIds.map((id) => requestKey("approval", id)))
    seen.marks.delete(key);
  if (reading.lookAgainIn === undefined && !isAnswering) delete due.issues[issueId];
  else due.issues[issueId] = readAt.getTime() + (reading.lookAgainIn ?? 0);
}

function absent(rows: OpenRequest[], present: { key: string }[]): OpenRequest[] {
  const keys = new Set(present.map(({ key }) => key));
  return rows.filter(({ key, isAnswered }) => !keys.has(key) && !isAnswered);
}

/** Being absent from a list proves nothing, so Paperclip is asked what became of it. */
function closeRequest({ ctx, due }: Poll, key: string, known?: () => Promise<Finding>): Promise<void> {
  return withRequest(ctx, key, async (row) => {
    const recorded = recordedIn(row);
    if (!recorded || recorded.answer) return;
    const { request } = recorded;
    const found = await (known?.() ?? lookUp(ctx, request));
    if (found.is !== "ended") return;
    const reply = known && (await replyTo(ctx, request));
    await endRequest(ctx, recorded, (reply ?? "") + found.outcome, (tx) =>
      auditRequest(tx, recorded, "paperclip", "ended", unescaped(found.outcome).replace("\n>", "")),
    );
    // Its issue is not marked as changed, though it may now be in review with nobody asked.
    if (request.ask.kind === "approval") for (const { id } of request.issues) due.issues[id] = 0;
  });
}

async function readApprovals(poll: Poll): Promise<void> {
  const { ctx, names, open, seen } = poll;
  const readAt = ctx.now();
  const pending = await listApprovals(ctx.paperclip, ctx.company.id, "pending");
  const isStop = ({ type, requestedByAgentId }: Approval): boolean =>
    type === BUDGET_APPROVAL && !requestedByAgentId;
  const stops = fingerprint(pending.filter(isStop).map(({ id }) => id));
  poll.hasNewStop = stops !== seen.budgetApprovals;
  seen.budgetApprovals = stops;

  const asked = pending
    .filter((approval) => !isStop(approval))
    .map((approval) => ({ approval, key: requestKey("approval", approval.id) }));
  const rows = new Map(open.map((row) => [row.key, row]));
  for (const { approval, key } of asked) {
    const mark = approval.updatedAt.toISOString();
    if (rows.get(key)?.isAnswered || (rows.has(key) && seen.marks.get(key) === mark)) continue;
    await poll.attempt(async () => {
      await showRequest(ctx, await requestOfApproval(ctx, names, approval), readAt);
      seen.marks.set(key, mark);
    });
  }
  await closeAbsent(poll, "approval", asked);
}

async function readDecisions(poll: Poll): Promise<void> {
  const { ctx, names, board, open } = poll;
  const readAt = ctx.now();
  const decisions = await listOpenDecisions(ctx.paperclip, ctx.company.id);
  const asked = decisions.map((decision) => ({ decision, key: requestKey("decision", decision.id) }));
  const known = new Set(open.map(({ key }) => key));
  for (const { decision, key } of asked) {
    if (!known.has(key)) await showRequest(ctx, await requestOfDecision(names, board, decision), readAt);
  }
  await closeAbsent(poll, "decision", asked);
}

async function readBudgetStops(poll: Poll): Promise<void> {
  const { ctx, board } = poll;
  const readAt = ctx.now();
  const budgets = await readBudgets(ctx.paperclip, ctx.company.id);
  const requests = await requestsOfBudgets(ctx, board, budgets);
  for (const request of requests) await showRequest(ctx, request, readAt);
  await closeAbsent(poll, "budget", requests);
  await postBudgetWarnings(ctx, budgets.policies);
}

async function closeAbsent(
  poll: Poll,
  kind: AgentRequest["ask"]["kind"],
  present: { key: string }[],
): Promise<void> {
  const rows = poll.open.filter((row) => row.kind === kind);
  for (const { key } of absent(rows, present)) await poll.attempt(() => closeRequest(poll, key));
}

/** What waits behind an issue changes while the issue itself does not. */
async function refreshNotices({ ctx, board, open, seen }: Poll): Promise<void> {
  const kept = new Set(open.flatMap(({ key }) => [key, `behind:${key}`]));
  for (const name of seen.marks.keys()) if (!kept.has(name)) seen.marks.delete(name);
  for (const { key, issueId } of open) {
    const behind = fingerprint(
      board.waitingBehind(issueId ?? "").map(({ identifier, priority }) => [identifier, priority]),
    );
    if (seen.marks.get(`behind:${key}`) === behind) continue;
    await withRequest(ctx, key, async (row) => {
      const recorded = recordedIn(row);
      if (recorded) await reviseRequest(ctx, recorded, recorded.request, recorded.answer);
    });
    seen.marks.set(`behind:${key}`, behind);
  }
}

/** After a lost database, ends the notices whose requests ended meanwhile, once all has been read. */
async function endInherited({ ctx, names, due, seen }: Poll): Promise<void> {
  const now = ctx.now().getTime();
  if (seen.hasEndedInherited || due.feed || Object.values(due.issues).includes(0)) return;
  if (ctx.memory.mayLackDms) {
    const userIds = await names.addressees();
    await whileNoDelivery(ctx, () => searchDmsOnce(ctx, userIds));
    ctx.memory.mayLackDms = false;
  }
  const inherited = (await standingNotices(ctx, { prefix: "request:" })).filter((notice) => notice.inherited);
  const over = inherited.filter(({ issueIds }) => !issueIds.some((id) => (due.issues[id] ?? 0) > now));
  for (const { key } of over)
    await resolveNotice(ctx, key, "This no longer waits for an answer in Paperclip.");
  seen.hasEndedInherited = over.length === inherited.length;
}
