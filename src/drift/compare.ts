import { z } from "zod";
import { readState, writeState } from "../../db/company-state.ts";
import { watchedAmong } from "../../db/reaper/watches.ts";
import { listOpenRequests } from "../../db/requests.ts";
import { elapsed, MINUTE } from "../base/time.ts";
import { isOnBoard } from "../board/board.ts";
import { readBoard, readMirrorState } from "../board/mirror.ts";
import { compareSlice, handOverAgain } from "../board/poll.ts";
import type { CompanyContext } from "../context.ts";
import { readAttentionFeed } from "../paperclip/attention.ts";
import { placeSchema } from "../paperclip/board-rows.ts";
import { isChat } from "../paperclip/issue-detail.ts";
import { compareProposals } from "../proposals/poll.ts";
import { readKnowledge } from "../reaper/account.ts";
import { readLastSeen } from "../reaper/schedule.ts";
import { mayWaitForPerson } from "../requests/read-issue.ts";
import { requestKey } from "../requests/request.ts";

// The flows hear only of what Paperclip dates anew. For all else, Kiki goes round the unfinished issues a
// slice at a time, and hands the flows those on which its tables and Paperclip differ.

const STATE = "drift.comparison";
/** At a step a minute, each issue has its turn within the hour. */
const STEPS = 50;
const SMALLEST_SLICE = 25;

const time = z.coerce.date();
const stateSchema = z.object({
  beganAt: time,
  steppedAt: time,
  /** Where the round goes on. Absent once it has ended. */
  next: placeSchema.optional(),
  /** The rows of this round so far, and of the whole last one. */
  compared: z.number(),
  total: z.number(),
});

type State = z.output<typeof stateSchema>;

/** Takes a step if one is due. That costs one request, unless something differs. */
export async function compareWithPaperclip(ctx: CompanyContext): Promise<void> {
  const now = ctx.now();
  const step = Math.min(MINUTE, ctx.company.reaper.every);
  const hasPassed = (since: Date, steps: number): boolean => Math.abs(elapsed(since, now)) >= steps * step;
  const last = await readState(ctx, STATE, stateSchema);
  if (last && !(last.next ? hasPassed(last.steppedAt, 1) : hasPassed(last.beganAt, STEPS))) return;
  if ((await readMirrorState(ctx)).failure || !(await readLastSeen(ctx))) return;

  // At a first start, the requests are still being read.
  if (last && !last.next) await handOverAgain(ctx, await issuesWithOtherRequests(ctx));
  const round = last?.next ? last : { beganAt: now, next: {}, compared: 0, total: last?.compared ?? 0 };
  const total = Math.max(round.total, round.compared, (await readBoard(ctx)).size);
  const size = Math.max(SMALLEST_SLICE, Math.ceil(total / (STEPS - 5)));
  const { issues, next } = await compareSlice(ctx, round.next ?? {}, size);

  const open = issues.filter((issue) => isOnBoard(issue) && !isChat(issue)).map(({ id }) => id);
  const watched = new Set(await watchedAmong(ctx, open));
  await handOverAgain(
    ctx,
    open.filter((id) => !watched.has(id)),
  );
  await compareProposals(ctx, issues);
  const state: State = { ...round, steppedAt: now, next, compared: round.compared + issues.length };
  await writeState(ctx, STATE, state);
}

export async function beginComparisonAnew(ctx: CompanyContext): Promise<void> {
  const last = await readState(ctx, STATE, stateSchema);
  const total = Math.max(last?.total ?? 0, last?.compared ?? 0);
  await writeState(ctx, STATE, { beganAt: new Date(0), steppedAt: new Date(0), compared: total, total });
}

/** Approvals, decisions and budgets are listed whole at each turn, so only what is asked on an issue can differ. */
async function issuesWithOtherRequests(ctx: CompanyContext): Promise<string[]> {
  const feed = await readAttentionFeed(ctx.paperclip, ctx.company.id);
  const asked = new Map(
    feed
      .filter(({ sourceKind }) => sourceKind === "issue_thread_interaction")
      .map(({ subject, relatedIssue }) => [requestKey("interaction", subject.id), relatedIssue?.id]),
  );
  const { board, readings } = (await readKnowledge(ctx)).known;
  const over = (await listOpenRequests(ctx)).filter(({ key, kind, issueId }) => {
    if (kind === "interaction") return !asked.delete(key);
    const issue = board.get(issueId ?? "");
    return ["review", "task", "blocked"].includes(kind) && !(issue && mayWaitForPerson(issue));
  });
  const unasked = [...readings].filter(([, { unnoticedSince }]) => unnoticedSince).map(([id]) => id);
  return [...asked.values(), ...over.map(({ issueId }) => issueId), ...unasked].flatMap((id) => id ?? []);
}
