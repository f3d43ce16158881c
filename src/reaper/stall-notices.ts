import {
  addStall,
  findLatestStall,
  openStalls,
  type StallRecord,
  updateOpenStall,
} from "../../db/reaper/stalls.ts";
import { findWatch, makeDue, neverReadAmong } from "../../db/reaper/watches.ts";
import { sentences } from "../base/text.ts";
import { earliest, later } from "../base/time.ts";
import type { CompanyContext } from "../context.ts";
import { type Notice, raiseNotice, resolveNotice, type StandingNotice } from "../notices/notices.ts";
import { getVisibleIssue, type Issue, OPEN_STATUSES, statusWords } from "../paperclip/issues.ts";
import { routineOf, routineTitles } from "../paperclip/routines.ts";
import { issueLink } from "../slack/issue-link.ts";
import { addToTimeline } from "../steering/timeline.ts";
import { readKnowledge } from "./account.ts";
import { CAUSES } from "./causes.ts";
import { inSlack, type StalledIssue, stallNotice } from "./messages.ts";
import { type Knowledge, type NextMove, nextMoves } from "./next-move.ts";
import { BACKLOG, backlogNotice } from "./nudge-limit.ts";
import { readPause } from "./pause.ts";
import { readingIn, wordsOf } from "./reading.ts";
import { BETWEEN_ISSUES } from "./reconcile.ts";

// Keeps one notice standing for each root cause that needs a person.

const MOST_OUTCOMES = 8;
/** They begin the keys of notices about routines and timers, which become that of the first issue to share their root. */
export const ROUTINE_NOTICE = "routine:";
export const TIMER_NOTICE = "timer:";

export function markNoticesDue({ memory }: CompanyContext): void {
  memory.stallNoticesCurrentUntil = undefined;
}

export function areNoticesDue(ctx: CompanyContext): boolean {
  return (ctx.memory.stallNoticesCurrentUntil ?? new Date(0)) <= ctx.now();
}

export async function updateStallNotices(ctx: CompanyContext): Promise<void> {
  const { every, silentAfter } = ctx.company.reaper;
  const now = ctx.now();
  const { known, notices, hasSynced } = await readKnowledge(ctx);
  if (!hasSynced) return;
  const moves = nextMoves(known, silentAfter, now);
  const records = new Map((await openStalls(ctx)).map((record) => [record.issueId, record]));
  const standing = notices.filter(({ key }) => key.startsWith("stall:"));
  const isPaused = (await readPause(ctx)) !== undefined;

  // A run that Paperclip refused without a reason may be the first sign of a halt, which takes a few turns to find.
  // And a handover that is put off for a moment may yet spare the leads a DM.
  const heldUntil = new Map<string, Date>();
  for (const [id, { skippedAt, escalatingAt }] of known.readings) {
    const since = escalatingAt ?? skippedAt;
    if (since && !known.inStallNotices.has(id)) heldUntil.set(id, later(since, 4 * every));
  }

  const due = [...moves.values()].flatMap((next): StalledIssue[] => {
    const { issue, root, move, tellAt, circle } = next;
    const reading = tellAt ? undefined : known.readings.get(issue.id);
    // The notice about Paperclip itself has these.
    if (move.whose === "nobody" && move.stall.cause === "not_started") return [];
    if (now < (heldUntil.get(issue.id) ?? now)) return [];
    if (issue !== root || move.whose !== "nobody" || !(tellAt ? tellAt <= now : reading?.open?.told))
      return [];
    return [{ issue, stall: move.stall, reading, circle, remedy: records.get(issue.id)?.remedy }];
  });
  // Nothing is said about an issue, and nothing is taken back, before Kiki has read it.
  const inherited = standing.filter((notice) => notice.inherited);
  const inQuestion = [...due.map(({ issue }) => issue.id), ...inherited.flatMap(({ issueIds }) => issueIds)];
  const unread = new Set(await neverReadAmong(ctx, inQuestion));
  await makeDue(ctx, [...unread], now, 0);
  const untouched = inherited.filter(({ issueIds }) => issueIds.some((id) => unread.has(id)));
  const notYet = new Set([...unread, ...untouched.flatMap(({ issueIds }) => issueIds)]);

  const groups = new Map<string, StalledIssue[]>();
  for (const member of due.filter(({ issue }) => !notYet.has(issue.id))) {
    const key = `stall:${member.stall.root}`;
    const said = member.reading ? undefined : readingIn(await findWatch(ctx, member.issue.id))?.said;
    const members = groups.get(key) ?? [];
    members.push(said ? { ...member, stall: { ...member.stall, said } } : member);
    groups.set(key, members);
  }
  const wanted: Notice[] = [];
  for (const [key, members] of groups)
    wanted.push(stallNotice(ctx, key, members, known, await routinesStoppedWith(ctx, members)));
  wanted.push(
    ...(await backlogNotice(
      ctx,
      known.board,
      standing.some(({ key }) => key === BACKLOG),
    )),
  );
  const over = standing.filter(
    (notice) => !untouched.includes(notice) && !wanted.some(({ key }) => key === notice.key),
  );
  const continued = new Set<StandingNotice>();
  for (const notice of wanted) {
    const former = over.find((one) => (one.inherited || !continued.has(one)) && goesOnAs(one, notice, known));
    if (former) continued.add(former);
    if (former || !isPaused || standing.some(({ key }) => key === notice.key))
      await raiseNotice(ctx, notice, {
        continues: former?.key ?? scheduleNoticeOf(notice, notices),
      });
  }
  for (const notice of over.filter((one) => !continued.has(one) && !awaitsFiring(one, known)))
    await resolveNotice(ctx, notice.key, await outcomeOf(ctx, notice, moves));
  await recordStallsBetweenIssues(ctx, [...groups.values()].flat(), records, moves);

  // What a pause holds back is due the moment that it ends.
  if (isPaused) return;
  const times = [...moves.values()]
    .flatMap(({ tellAt }) => tellAt ?? [])
    .concat([...known.snoozes.values(), ...heldUntil.values()]);
  ctx.memory.stallNoticesCurrentUntil = times
    .filter((at) => at > now)
    .reduce(earliest, later(now, silentAfter));
}

/** An agent that cannot run has one notice, for its issues and its routines. */
async function routinesStoppedWith(ctx: CompanyContext, [lead]: StalledIssue[]): Promise<string[]> {
  const { cause, agentId } = lead?.stall ?? {};
  if (cause !== "agent_unavailable" || !agentId || lead?.reading?.open?.isCurrent === false) return [];
  return routineTitles(ctx.paperclip, ctx.company.id, ({ assigneeAgentId }) => assigneeAgentId === agentId);
}

/** The standing notice of routines or timers that have the same root, which a new one takes over. */
function scheduleNoticeOf({ key }: Notice, notices: StandingNotice[]): string | undefined {
  // Once the agent runs again, what its routines missed is a matter of its own.
  const stands = notices.some((notice) => notice.key === key);
  const prefixes = stands ? [TIMER_NOTICE] : [ROUTINE_NOTICE, TIMER_NOTICE];
  const keys = prefixes.map((prefix) => key.replace("stall:", prefix));
  return notices.find((notice) => keys.includes(notice.key))?.key;
}

/** A notice stays the same DM when its cause has changed, or a later firing of its routine has stalled too. */
function goesOnAs(former: StandingNotice, notice: Notice, { board }: Knowledge): boolean {
  const subjectOf = (id: string): string => routineOf(board.get(id) ?? { originKind: null }) ?? id;
  const subjects = new Set(notice.issueIds?.map(subjectOf));
  return former.issueIds.some((id) => subjects.has(subjectOf(id)));
}

/** A new firing is no all-clear until it has worked. */
function awaitsFiring({ issueIds }: StandingNotice, { readings, board }: Knowledge): boolean {
  return issueIds.some((id) => {
    const move = board.get(id) && readings.get(id)?.move;
    return move?.whose === "aside" && move.overtaken === "idle";
  });
}

/** Who did what, and what Kiki saw. */
async function outcomeOf(
  ctx: CompanyContext,
  notice: StandingNotice,
  moves: Map<string, NextMove>,
): Promise<string> {
  if (notice.key === BACKLOG)
    return "Kiki has caught up on its nudges, and will tell you of issues that stay stuck.";
  if (notice.key === "stall:unreadable") return "Kiki could not read some issues for a while. That is over.";
  const remedies = new Set<string>();
  const lines: string[] = [];
  for (const issueId of notice.issueIds.slice(0, MOST_OUTCOMES)) {
    const record = await findLatestStall(ctx, issueId);
    const next = moves.get(issueId);
    const identifier = next?.issue.identifier ?? record?.identifier;
    if (record?.remedy) remedies.add(record.remedy);
    if (!identifier) continue;
    // The board can be a moment behind, and these words stay.
    const issue = await getVisibleIssue(ctx.paperclip, ctx.company.id, issueId);
    lines.push(`${issueLink(ctx, identifier)}: ${inSlack(stateOf(issue, next, record))}`);
  }
  const rest = notice.issueIds.length > MOST_OUTCOMES ? ["`/kiki status` has the others."] : [];
  return (
    [...remedies, ...lines, ...rest].join("\n") || "This is over. `/kiki status` shows what is stalled now."
  );
}

function stateOf(
  seen: Issue | undefined,
  next: NextMove | undefined,
  record: StallRecord | undefined,
): string {
  if (!seen) return "It was hidden or deleted.";
  const status = `It is ${statusWords(seen.status)}.`;
  if (!OPEN_STATUSES.includes(seen.status)) return status;
  const move =
    next && (next.issue === next.root ? wordsOf(next.move) : `It now waits for ${next.root.identifier}.`);
  const hasAdvanced = record?.ending === "recovered" && record.startId !== BETWEEN_ISSUES;
  return sentences(hasAdvanced && "It has made progress.", move ?? status);
}

/** No reading of a single issue sees these begin or end. */
async function recordStallsBetweenIssues(
  ctx: CompanyContext,
  told: StalledIssue[],
  records: Map<string, StallRecord>,
  moves: Map<string, NextMove>,
): Promise<void> {
  const now = ctx.now();
  const between = new Map(told.filter(({ reading }) => !reading).map((member) => [member.issue.id, member]));
  for (const [issueId, { issue, stall }] of between) {
    const { identifier } = issue;
    const record = { issueId, identifier, cause: stall.cause, startId: BETWEEN_ISSUES, beganAt: stall.since };
    if (!records.has(issueId) && (await addStall(ctx, { ...record, seenAt: now, escalatedAt: now })))
      await addToTimeline(
        ctx,
        identifier,
        "escalated",
        `Told the leads that it is ${CAUSES[stall.cause].label}.`,
      );
  }
  for (const { issueId, startId, closedAs } of records.values()) {
    if (startId !== BETWEEN_ISSUES || between.has(issueId)) continue;
    const isFree =
      closedAs === "done" || !["aside", "nobody"].includes(moves.get(issueId)?.move.whose ?? "aside");
    await updateOpenStall(ctx, issueId, {
      endedAt: now,
      ending: isFree ? "recovered" : "withdrawn",
      withPerson: true,
    });
  }
}
