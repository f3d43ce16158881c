import { listOpenRequests, updateRequest } from "../../db/requests.ts";
import { failed, nextTry, sending, UNSENT } from "../base/pending-write.ts";
import { plural } from "../base/text.ts";
import { MINUTE, SECOND } from "../base/time.ts";
import { readBoard } from "../board/mirror.ts";
import type { CompanyContext } from "../context.ts";
import { tellNews } from "../notices/notices.ts";
import { listAgents } from "../paperclip/agents.ts";
import { listApprovalRuns } from "../paperclip/approvals.ts";
import { readBudgets, stoppedBudgets } from "../paperclip/budgets.ts";
import { asLiteral } from "../paperclip/comments.ts";
import { PaperclipError } from "../paperclip/error.ts";
import { getVisibleIssue, isClosed } from "../paperclip/issues.ts";
import { isLive, listRuns } from "../paperclip/runs.ts";
import { wakeAgent } from "../paperclip/wake.ts";
import { readAccount } from "../reaper/account.ts";
import { hasLabel } from "../reaper/facts.ts";
import { restartIssue } from "../reaper/remedies/restart.ts";
import { issueLink } from "../slack/issue-link.ts";
import { escaped, inline } from "../slack/text.ts";
import { answerWords, headlineOf } from "./notice.ts";
import { workStoppedBy } from "./read-company.ts";
import { auditRequest, endRequest, type Recorded } from "./record.ts";
import type { AgentRequest, AnswerChoice, AskOf, SavedAnswer } from "./request.ts";
import { whoDidWhat } from "./send.ts";

// An answer is finished when the agent has it. Where Paperclip wakes nobody, Kiki does, once.

type Landed = NonNullable<SavedAnswer["landed"]>;

/** Paperclip wakes an agent only after it has replied, and a second wake would be a second run. */
const PAPERCLIPS_TURN = 10 * SECOND;
/** After this, a run that does not start is the reaper's to find. */
const WAIT_FOR_RUN = 10 * MINUTE;
const RESTARTS_AT_ONCE = 5;

export function needsFollowUp({ ask, agent }: AgentRequest, { verb }: AnswerChoice): boolean {
  if (ask.kind === "approval") return agent !== undefined;
  return ask.kind === "interaction" || verb === "send_back" || verb === "raise";
}

type WakeStep = "has_it" | "wait" | "wake" | "still_busy" | "no_run";

/** `runs` are those of the agent that would show it the answer, as read at `now`. */
export function nextWakeStep(
  landed: Landed,
  runs: { status: string; startedAt: Date | null }[],
  now: Date,
): WakeStep {
  const waited = now.getTime() - landed.seenAt;
  if (runs.some(({ startedAt }) => startedAt && startedAt.getTime() >= landed.at)) return "has_it";
  // Paperclip holds its own wake back until the run that asked has ended.
  if (runs.some(isLive)) return waited < WAIT_FOR_RUN ? "wait" : "still_busy";
  if (waited < PAPERCLIPS_TURN) return "wait";
  if (landed.wake === "accepted") return "no_run";
  return nextTry(landed.wake ?? UNSENT, now).kind === "send" ? "wake" : "wait";
}

export async function followUp(ctx: CompanyContext, recorded: Recorded, answer: SavedAnswer): Promise<void> {
  const { request } = recorded;
  const { ask } = request;
  const ending =
    ask.kind === "budget"
      ? await restartStoppedWork(ctx, request, ask, answer)
      : await watchForRun(ctx, recorded, answer);
  if (!ending) return;
  await endRequest(ctx, recorded, `${answerWords(request, answer)}\n${ending.words}`, async (tx) => {
    // The notice is only edited, and whoever answered has put their phone away.
    if (!ending.isStuck) return;
    const news = `${headlineOf(tx, request)}\nPaperclip has your answer. ${ending.words}`;
    await tellNews(tx, `answer-stuck:${request.key}:${answer.at}`, news, {
      audience: { userId: answer.by.id, only: true },
    });
  });
}

interface Ending {
  /** Mrkdwn. */
  words: string;
  isStuck?: boolean;
}

async function watchForRun(
  ctx: CompanyContext,
  recorded: Recorded,
  answer: SavedAnswer,
): Promise<Ending | undefined> {
  const { paperclip, company } = ctx;
  const { ask, agent: asker, issues } = recorded.request;
  const landed = answer.landed as Landed;
  const found = issues[0] && (await getVisibleIssue(paperclip, company.id, issues[0].id));
  // An approval goes to whoever asked for it, with or without an issue. The rest goes with the issue.
  const isAskers =
    found && found.assigneeAgentId === asker?.id && !isClosed(found.status) && found.status !== "backlog";
  const issue = ask.kind !== "approval" || isAskers ? found : undefined;
  const agentId = ask.kind === "approval" ? asker?.id : (issue?.assigneeAgentId ?? asker?.id);
  const agent = (await listAgents(paperclip, company.id)).find(({ id }) => id === agentId);
  const name = inline(agent?.name ?? asker?.name ?? "The agent", 60);

  const lookedAt = ctx.now();
  const runs = issue
    ? (await listRuns(paperclip, issue.id)).filter(
        (run) => [agentId, asker?.id].includes(run.agentId) && (run.contextIssueId ?? issue.id) === issue.id,
      )
    : ask.kind === "approval" && agentId
      ? await listApprovalRuns(paperclip, company.id, agentId)
      : [];
  const step = nextWakeStep(landed, runs, lookedAt);
  if (step === "has_it")
    return {
      words: `${landed.wake ? `Kiki woke ${name}, and a run began` : `${name} has it, and began a run`}.`,
    };
  if (ask.kind !== "approval") {
    if (!issue || isClosed(issue.status)) return { words: "The issue is closed, so no agent needs to run." };
    if (issue.status === "backlog") return { words: "The issue is in the backlog, so Kiki woke nobody." };
    if (!issue.assigneeAgentId)
      return { words: "No run began, because the issue is not assigned to an agent.", isStuck: true };
  }
  if (step === "still_busy") return { words: `${name} is busy with another run, and has not seen it yet.` };
  if (step === "no_run") return { words: `Kiki woke ${name}, but no run began.`, isStuck: true };
  if (step === "wake" && agent?.status === "paused")
    return { words: `No run began, because ${name} is paused.`, isStuck: true };
  const refusal = step === "wake" && agentId && (await wake(ctx, recorded, answer, agentId, issue?.id));
  return refusal
    ? {
        words: `No run began, because Paperclip would not wake ${name}: ${escaped(refusal, 300)}`,
        isStuck: true,
      }
    : undefined;
}

/** Returns Paperclip's reason, if it refuses. */
async function wake(
  ctx: CompanyContext,
  recorded: Recorded,
  answer: SavedAnswer,
  agentId: string,
  issueId?: string,
): Promise<string | undefined> {
  const { row, request } = recorded;
  const landed = answer.landed as Landed;
  const save = (state: Landed["wake"]): Promise<void> =>
    updateRequest(ctx, row.id, {
      answer: { ...answer, landed: { ...landed, wake: state, seenAt: ctx.now().getTime() } },
    });
  const write = sending(
    typeof landed.wake === "object" ? landed.wake : UNSENT,
    ctx.paperclip.timeout,
    ctx.now(),
  );
  await save(write);
  try {
    const result = await wakeAgent(ctx.paperclip, agentId, {
      issueId,
      reason: wakeReason(request, answer),
      intentKey: `${row.key}:${answer.at}`,
    });
    if (!result.started && !result.isBehindRun) return result.reason;
  } catch (error) {
    if (!(error instanceof PaperclipError)) throw error;
    if (error.outcome === "refused") return error.reason;
    await save(failed(write, error.outcome, ctx.now()));
    throw error;
  }
  await save("accepted");
  await auditRequest(
    ctx,
    recorded,
    "kiki",
    "woke_agent",
    "Paperclip woke nobody for the answer, so Kiki did.",
  );
  return undefined;
}

/** A run's prompt holds every interaction's result, but nothing of an approval. It does hold this. */
function wakeReason({ ask }: AgentRequest, answer: SavedAnswer): string {
  const { choice } = answer;
  const who = whoDidWhat(ask, answer);
  if (ask.kind !== "approval") return `request_answered: ${who}`;
  const note = choice.note ? `: ${asLiteral(choice.note, 1000)}` : "";
  return `approval_decided: ${who}${note}. Read decisionNote in GET /api/approvals/${ask.id}`;
}

/** Restarts each agent's most urgent issue now. The reaper's sweeps go on with the rest. */
async function restartStoppedWork(
  ctx: CompanyContext,
  { key }: AgentRequest,
  { policy }: AskOf<"budget">,
  answer: SavedAnswer,
): Promise<Ending> {
  const name = inline(policy.scopeName, 60);
  const stopped = stoppedBudgets(await readBudgets(ctx.paperclip, ctx.company.id));
  if (stopped.some(({ scopeId }) => scopeId === policy.scopeId))
    return { words: `${name} has reached a budget again, so Kiki restarted nothing.` };

  const board = await readBoard(ctx);
  const asking = (await listOpenRequests(ctx)).map(({ issueId }) => issueId);
  const setAside = (await readAccount(ctx)).entries
    .filter(({ move }) => move.whose === "aside" && move.why === "choice")
    .map(({ issue }) => issue.id);
  const leftAlone = new Set([...asking, ...setAside]);
  const left = workStoppedBy(board, policy).filter(
    (issue) =>
      !leftAlone.has(issue.id) &&
      !hasLabel(issue, ctx.company.reaper.ignoreLabel) &&
      board.blockersOf(issue.id).length === 0,
  );
  const firstOfAgent = new Map(left.toReversed().map((issue) => [issue.assigneeAgentId, issue]));
  const first = left
    .filter((issue) => firstOfAgent.get(issue.assigneeAgentId) === issue)
    .slice(0, RESTARTS_AT_ONCE);
  const lines = [`${name} can run again.`];
  for (const { id, identifier } of first) {
    const { words, obstacle } = await restartIssue(ctx, id, {
      key: `${key}:${answer.at}:${id}`,
      by: answer.by.id,
    });
    // Beside a raised budget, "Nothing was changed" would mislead.
    lines.push(`${issueLink(ctx, identifier)}: ${obstacle ?? words}`);
  }
  const rest = left.length - first.length;
  if (rest > 0) lines.push(`Kiki will restart ${plural(rest, "more issue")} in turn, where that is needed.`);
  return { words: lines.join("\n") };
}
