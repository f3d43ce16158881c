import pLimit from "p-limit";
import { pendingAttempts } from "../../db/reaper/attempts.ts";
import { type DueNudge, findWatch, updateWatch } from "../../db/reaper/watches.ts";
import { errorText } from "../base/errors.ts";
import { oneLine } from "../base/text.ts";
import { elapsed, later, SECOND } from "../base/time.ts";
import type { CompanyContext } from "../context.ts";
import { PaperclipError } from "../paperclip/error.ts";
import type { Assessment } from "./assess.ts";
import { nudgesLeft } from "./brakes.ts";
import { type Board, readBoard } from "./facts.ts";
import { makeAttempt } from "./ladder/attempt.ts";
import { settleAttempt } from "./ladder/settle.ts";
import { tend } from "./tend.ts";

const AT_ONCE = 4;
/** A reading older than this is made again before a nudge. */
const FRESH_FOR = 3 * SECOND;

/** One sweep's work on single issues. A failure on one leaves the others alone. */
export class Round {
  private readonly readings = new Map<string, { at: Date; assessment?: Assessment }>();
  private readonly nudgedAgentIds = new Set<string>();
  private readonly limit = pLimit(AT_ONCE);
  private board?: Promise<Board>;
  private unanswered = 0;

  constructor(
    private readonly ctx: CompanyContext,
    private readonly signal?: AbortSignal,
  ) {}

  async settlePending(): Promise<void> {
    for (const attempt of await pendingAttempts(this.ctx)) {
      // A comment that has only just arrived needs time for its run, however old the attempt.
      await this.each([attempt.issueId], () => settleAttempt(this.ctx, attempt, true));
    }
  }

  read(issueIds: string[]): Promise<void> {
    return this.each(issueIds, (issueId) => this.tend(issueId));
  }

  /** The first of these that the brakes allow. */
  async nudge(due: DueNudge[], most: number): Promise<void> {
    const chosen = due
      .filter(({ agentId }) => !this.nudgedAgentIds.has(agentId))
      .slice(0, Math.min(most - this.nudgedAgentIds.size, await nudgesLeft(this.ctx)));
    for (const { agentId } of chosen) this.nudgedAgentIds.add(agentId);
    const issueIds = chosen.map(({ issueId }) => issueId);
    await this.each(issueIds, async (issueId) => {
      const reading = this.readings.get(issueId);
      const isFresh = reading && elapsed(reading.at, this.ctx.now()) < FRESH_FOR;
      const assessment = isFresh ? reading.assessment : await this.tend(issueId);
      if (assessment?.step.kind !== "nudge") return;
      const { kind } = await makeAttempt(this.ctx, assessment, { kind: assessment.step.as });
      if (kind === "refused") await this.tend(issueId);
    });
  }

  private async tend(issueId: string): Promise<Assessment | undefined> {
    const at = this.ctx.now();
    // Not before something is due, so that an idle sweep does without it.
    this.board ??= readBoard(this.ctx.paperclip, this.ctx.company.id);
    const assessment = await tend(this.ctx, await this.board, issueId);
    this.readings.set(issueId, { at, assessment });
    return assessment;
  }

  private async each(issueIds: string[], work: (issueId: string) => Promise<unknown>): Promise<void> {
    const outcomes = await Promise.allSettled(
      issueIds.map((issueId) =>
        this.limit(async () => {
          if (this.signal?.aborted || this.unanswered >= AT_ONCE) return;
          await work(issueId).catch((error) => this.putOff(issueId, error));
        }),
      ),
    );
    for (const outcome of outcomes) if (outcome.status === "rejected") throw outcome.reason;
  }

  /** The next sweep tries again. One that keeps failing is tried ever more rarely, to spare the budget. */
  private async putOff(issueId: string, err: unknown): Promise<void> {
    const { ctx } = this;
    const { every, silentAfter } = ctx.company.reaper;
    if (err instanceof PaperclipError && err.status === undefined) this.unanswered++;
    ctx.log.warn({ err, issueId }, "An issue could not be tended, and will be tried again");
    const failures = (await findWatch(ctx, issueId))?.failedReads ?? 0;
    const dueAt = later(ctx.now(), Math.min(silentAfter, every * (2 ** failures - 1)));
    await updateWatch(ctx, issueId, {
      dueAt,
      recheckAt: null,
      nudgeDue: false,
      failedReads: failures + 1,
      failure: oneLine(errorText(err), 200),
    });
  }
}
