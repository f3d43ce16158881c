import pLimit from "p-limit";
import {
  countBacklog,
  type DueNudge,
  dueIssues,
  findWatch,
  firstDueNudges,
  issuesToRecheck,
  lastDueIssues,
  refusedAgents,
  updateWatch,
} from "../../db/reaper/watches.ts";
import { errorText, throwFirstFailure } from "../base/errors.ts";
import { pauseAfter } from "../base/pending-write.ts";
import { oneLine } from "../base/text.ts";
import { elapsed, later, SECOND } from "../base/time.ts";
import type { CompanyContext } from "../context.ts";
import { PaperclipError, unlessUnavailable } from "../paperclip/error.ts";
import { readDrain } from "../paperclip/routines.ts";
import { outcomeOf } from "../steering/order.ts";
import type { Assessment } from "./assess.ts";
import { compareWithFeed } from "./cross-check.ts";
import { postWarnings } from "./escalation.ts";
import type { CompanyFacts } from "./facts.ts";
import { nudge } from "./nudge.ts";
import { nudgesLeft } from "./nudge-limit.ts";
import { endExpiredPause, withReaperLock } from "./pause.ts";
import { reconcileIssue } from "./reconcile.ts";
import { advanceTrials } from "./remedies/retry-all.ts";
import { syncWatches } from "./schedule.ts";
import { areNoticesDue, markNoticesDue, updateStallNotices } from "./stall-notices.ts";

/** Issues whose details one sweep reads, at about ten requests each. */
const READ_BUDGET = 40;
const NEW_STALL_BUDGET = READ_BUDGET / 2;
const AT_ONCE = 4;
/** A reading older than this is made again before a nudge. */
const FRESH_FOR = 3 * SECOND;

export function sweep(ctx: CompanyContext, signal?: AbortSignal): Promise<void> {
  return withReaperLock(ctx, async () => {
    const pause = await endExpiredPause(ctx);
    const { company, changed } = await syncWatches(ctx);
    if (changed) markNoticesDue(ctx);
    const work = new IssueWork(ctx, company, signal);
    if (!pause) await advanceTrials(ctx);
    await readAndNudge(ctx, work);
    if (!areNoticesDue(ctx)) return;
    await postWarnings(ctx);
    await updateStallNotices(ctx);
    if (!pause) await compareWithFeed(ctx);
  });
}

/**
 * What looks troubled first, then by priority and age, unless more is waiting than one sweep can take. A new
 * stall would then wait for hours, so it goes ahead of the backlog, which keeps at least half of the reads.
 */
async function readAndNudge(ctx: CompanyContext, work: IssueWork): Promise<void> {
  const { every, silentAfter } = ctx.company.reaper;
  const now = ctx.now();
  ctx.memory.newStallsReadAt ??= later(now, -every);
  const unreadFor = elapsed(ctx.memory.newStallsReadAt, now);
  const grace = Math.max(every, Math.min(unreadFor, silentAfter)) + every + 10 * SECOND;
  const backlog = await countBacklog(ctx, now);
  const isBehind = backlog > READ_BUDGET;
  const promptWithin = isBehind ? silentAfter + grace : undefined;
  const fresh = isBehind ? await lastDueIssues(ctx, later(now, -grace), now, NEW_STALL_BUDGET) : [];
  const first = backlog > 0 ? await dueIssues(ctx, now, READ_BUDGET) : [];
  const due = [...new Set([...fresh, ...first])].slice(0, READ_BUDGET);

  if (fresh.length > 0) {
    await work.read(fresh);
    await work.nudge(
      (await firstDueNudges(ctx, promptWithin)).filter(({ issueId }) => fresh.includes(issueId)),
    );
  }
  await work.read(due.slice(fresh.length));
  if (backlog > 0) await work.nudge(await firstDueNudges(ctx, promptWithin));
  await work.read(await issuesToRecheck(ctx, ctx.now(), READ_BUDGET - due.length));
  if (fresh.length < NEW_STALL_BUDGET) ctx.memory.newStallsReadAt = now;
}

/** One sweep's work on single issues. A failure on one leaves the others alone. */
class IssueWork {
  private readonly readings = new Map<string, { at: Date; assessment?: Assessment }>();
  private readonly nudgedAgentIds = new Set<string>();
  private readonly limit = pLimit(AT_ONCE);
  private unanswered = 0;

  constructor(
    private readonly ctx: CompanyContext,
    private readonly company: CompanyFacts,
    private readonly signal?: AbortSignal,
  ) {}

  read(issueIds: string[]): Promise<void> {
    return this.each(issueIds, (issueId) => this.reconcile(issueId));
  }

  /** The first of these that the brakes allow: one for each agent, and none that its provider would refuse. */
  async nudge(due: DueNudge[]): Promise<void> {
    if (due.length === 0) return;
    // The job that watches for a halt may not have had its turn yet.
    if (await unlessUnavailable(readDrain(this.ctx.paperclip))) return;
    const refused = await refusedAgents(this.ctx);
    const chosen = due
      .filter(
        ({ agentId, retryAs }) =>
          !this.nudgedAgentIds.has(agentId) && (retryAs || !refused.includes(agentId)),
      )
      .slice(0, Math.min(READ_BUDGET - this.nudgedAgentIds.size, await nudgesLeft(this.ctx)));
    for (const { agentId } of chosen) this.nudgedAgentIds.add(agentId);
    const issueIds = chosen.map(({ issueId }) => issueId);
    await this.each(issueIds, async (issueId) => {
      const reading = this.readings.get(issueId);
      const isFresh = reading && elapsed(reading.at, this.ctx.now()) < FRESH_FOR;
      const assessment = isFresh ? reading.assessment : await this.reconcile(issueId);
      if (assessment?.step.kind !== "nudge") return;
      const order = await nudge(this.ctx, assessment, assessment.step.as);
      if (order && outcomeOf(order)?.is.endsWith("refused")) await this.reconcile(issueId);
    });
  }

  private async reconcile(issueId: string): Promise<Assessment | undefined> {
    const at = this.ctx.now();
    const assessment = await reconcileIssue(this.ctx, this.company, issueId);
    this.readings.set(issueId, { at, assessment });
    return assessment;
  }

  private async each(issueIds: string[], work: (issueId: string) => Promise<unknown>): Promise<void> {
    if (issueIds.length > 0) markNoticesDue(this.ctx);
    const outcomes = await Promise.allSettled(
      issueIds.map((issueId) =>
        this.limit(async () => {
          if (this.signal?.aborted || this.unanswered >= AT_ONCE) return;
          await work(issueId).catch((error) => this.putOff(issueId, error));
        }),
      ),
    );
    throwFirstFailure(outcomes);
  }

  /** The next sweep tries again. One that keeps failing is tried ever more rarely, to spare the budget. */
  private async putOff(issueId: string, err: unknown): Promise<void> {
    const { ctx } = this;
    const { every, silentAfter } = ctx.company.reaper;
    const rest = { recheckAt: null, nudgeDue: false };
    if (err instanceof PaperclipError && err.status === undefined) this.unanswered++;
    ctx.log.warn({ err, issueId }, "An issue could not be read or nudged, and will be tried again");
    const failures = (await findWatch(ctx, issueId))?.failedReads ?? 0;
    const dueAt = later(ctx.now(), pauseAfter(failures, { first: every, longest: silentAfter }));
    const failure = oneLine(errorText(err), 200);
    await updateWatch(ctx, issueId, { ...rest, dueAt, failedReads: failures + 1, failure });
  }
}
