import { z } from "zod";
import { readState, writeState } from "../../db/company-state.ts";
import { sentences } from "../base/text.ts";
import { formatUtc, later, latest } from "../base/time.ts";
import type { Board } from "../board/board.ts";
import type { CompanyContext } from "../context.ts";
import { OPEN_STATUSES } from "../paperclip/issues.ts";
import { isOwn, type Routine } from "../paperclip/routines.ts";
import type { Halt } from "../reaper/halt.ts";
import { inSlack } from "../reaper/messages.ts";
import { wordsOf } from "../reaper/reading.ts";
import { mayRead } from "../slack/access.ts";
import { issueLink } from "../slack/issue-link.ts";
import { postOnce } from "../slack/outbox.ts";
import { postResult } from "../work/post-result.ts";
import { endFollow, type Follow, isDm, placeOfFollow } from "./follows.ts";
import {
  graceOf,
  isOverBudget,
  missedSlot,
  type RoutineFacts,
  type Setting,
  SKIPPED_BY_CHOICE,
  whyOff,
} from "./judge.ts";
import { routineLink } from "./messages.ts";
import { HALTS, reasonFor, whatHappened } from "./words.ts";

// Tells each place that follows a routine of each firing's result, or that there is none.

const STATE = "routines.followed";
const time = z.coerce.date();

const cursorSchema = z.object({
  /** Firings and missed slots up to these times have been taken up. */
  firedUntil: time,
  missedUntil: time,
  /** Each firing's issue that has had no result, with the open issues that it waits for. */
  awaited: z.record(z.string(), z.array(z.string())),
});
const cursorsSchema = z.record(z.string(), cursorSchema);

type Cursor = z.output<typeof cursorSchema>;

interface Seen {
  routines: RoutineFacts[];
  setting: Setting;
  board: Board;
  halt?: Halt;
  /** Every routine's row could be read. */
  isWhole: boolean;
}

/** A firing that is under way is the first to have its result posted. */
function cursorAt(now: Date, { lastRun }: Routine): Cursor {
  const issue = lastRun?.issue;
  const awaited = issue && OPEN_STATUSES.includes(issue.status) ? { [issue.id]: [] } : {};
  return { firedUntil: lastRun?.triggeredAt ?? new Date(0), missedUntil: now, awaited };
}

export async function beginFollowing(ctx: CompanyContext, { key }: Follow, routine: Routine): Promise<void> {
  const cursors = await readState(ctx, STATE, cursorsSchema);
  await writeState(ctx, STATE, { ...cursors, [key]: cursorAt(ctx.now(), routine) });
}

/** Every post has a key, so a turn that breaks off repeats none. */
export async function tellFollowers(ctx: CompanyContext, follows: Follow[], seen: Seen): Promise<void> {
  if (follows.length === 0) return;
  const before = (await readState(ctx, STATE, cursorsSchema)) ?? {};
  const after: typeof before = {};
  for (const follow of follows) {
    const facts = seen.routines.find(({ routine }) => routine.id === follow.routineId);
    const about = { projectId: facts?.routine.projectId };
    const cursor = before[follow.key];
    if (isDm(follow) && !(await mayRead(ctx, follow.by, about)))
      await endFollow(ctx, follow, "You may no longer read that work.");
    else if (facts)
      after[follow.key] = await tellPlace(
        ctx,
        follow,
        facts,
        cursor ?? cursorAt(ctx.now(), facts.routine),
        seen,
      );
    else if (seen.isWhole) {
      const text =
        "A routine that is followed here is no longer listed in Paperclip, so no result will come.";
      await postOnce(ctx, `gone:${follow.key}`, text, placeOfFollow(follow));
      await endFollow(ctx, follow, "Paperclip no longer lists it.");
    } else if (cursor) after[follow.key] = cursor;
  }
  if (JSON.stringify(after) !== JSON.stringify(before)) await writeState(ctx, STATE, after);
}

async function tellPlace(
  ctx: CompanyContext,
  follow: Follow,
  { routine, firings }: RoutineFacts,
  cursor: Cursor,
  { setting, board, halt }: Seen,
): Promise<Cursor> {
  const { company, now, readings, told } = setting;
  const place = placeOfFollow(follow);
  const keyOf = (what: string): string => `routine-result:${follow.placeId}:${what}`;
  const tellAbsence = (what: string, words: string, yet = ""): Promise<boolean> =>
    postOnce(
      ctx,
      keyOf(`none:${what}`),
      `*No result${yet} from ${routineLink(ctx, routine)}.* ${words}`,
      place,
    );
  const awaited = { ...cursor.awaited };

  const fresh = firings.filter(({ triggeredAt }) => triggeredAt > cursor.firedUntil).reverse();
  for (const firing of fresh) {
    const { id, issue, triggeredAt: at, failureReason } = firing;
    if (issue && isOwn(firing)) awaited[issue.id] = [];
    if (issue) continue;
    const failure = { kind: "refused", at, said: failureReason ?? undefined } as const;
    const choice = !isOverBudget(routine, company) && SKIPPED_BY_CHOICE[failureReason ?? ""];
    const words = choice
      ? `Paperclip skipped it at ${formatUtc(at)}. ${choice}`
      : sentences(whatHappened(failure), reasonFor(routine, failure, company));
    await tellAbsence(id, inSlack(words));
  }

  const at = whyOff(routine, company) ? undefined : missedSlot(routine, setting, cursor.missedUntil);
  if (at) {
    const failure = { kind: "missed", at } as const;
    const reason = halt ? `${HALTS[halt.why].summary}.` : reasonFor(routine, failure, company);
    await tellAbsence(`${routine.id}:${Number(at)}`, inSlack(sentences(whatHappened(failure), reason)));
  }

  for (const [issueId, waitsFor] of Object.entries(awaited)) {
    const issue = board.get(issueId);
    const move = readings.get(issueId)?.move;
    if (issue && move && (told.has(issueId) || move.whose === "nobody" || move.whose === "aside"))
      await tellAbsence(issueId, `${issueLink(ctx, issue.identifier)}: ${inSlack(wordsOf(move))}`, " yet");
    if (issue || waitsFor.some((id) => board.get(id))) continue;
    const result = await postResult(ctx, issueId, keyOf(issueId), place);
    if (result.is === "open") awaited[issueId] = result.waitsFor;
    else delete awaited[issueId];
    if (result.is === "none")
      await tellAbsence(`${issueId}:gone`, "Its firing was put in the backlog, hidden or deleted.");
  }
  return {
    firedUntil: fresh.at(-1)?.triggeredAt ?? cursor.firedUntil,
    missedUntil: at ? latest(at, later(now, -graceOf(setting.policy))) : cursor.missedUntil,
    awaited,
  };
}
