import { runningSnoozes } from "../../db/reaper/snoozes.ts";
import { notableWatches, readIssues, unreadIssues, type Watch } from "../../db/reaper/watches.ts";
import { andList, plural, sentences } from "../base/text.ts";
import { elapsed, later, MINUTE } from "../base/time.ts";
import { readCoverage } from "../board/coverage.ts";
import { readBoard } from "../board/mirror.ts";
import type { CompanyContext } from "../context.ts";
import { type StandingNotice, standingNotices } from "../notices/notices.ts";
import { priorityRank } from "../paperclip/issues.ts";
import { inSight, isHidden, isListed } from "../projects/sight.ts";
import { type Knowledge, type NextMove, nextMoves } from "./next-move.ts";
import { type OwnMove, type OwnMoveOf, readingIn, type StallReading } from "./reading.ts";
import { readLastSeen } from "./schedule.ts";

// The one account of the whole board, which every list shows.

/** Most urgent first. `unread` would pass for moving by its row, but Kiki has yet to read it. */
export const STANDINGS = ["stalled", "waiting", "unread", "moving", "aside"] as const;

export type Standing = (typeof STANDINGS)[number];

export interface AccountEntry extends NextMove {
  standing: Standing;
  agentName?: string;
  /** Of its root. Undefined where the row says all. */
  reading?: StallReading;
  /** At a root, how many issues wait for its move. */
  behind: number;
}

export interface Account {
  /** One for each open issue, most urgent first. */
  entries: AccountEntry[];
  /** They sum to the entries. */
  counts: Record<Standing, number>;
  /** Plain sentences. While there is one, no list may say that nothing is stalled. */
  caveats: string[];
  /** How many more open issues there are in private projects. */
  withheld?: number;
  /** The issues of the notices that are not in sight, such as one that spans projects. */
  toldElsewhere?: string[];
}

const STANDING_OF: Record<OwnMove["whose"], Standing> = {
  nobody: "stalled",
  person: "waiting",
  agent: "moving",
  clock: "moving",
  issue: "moving",
  aside: "aside",
};

const FAILURES_BEFORE_TELLING = 5;

/** Why Kiki knows too little of an issue. One that is `not_due` cannot have stalled yet. */
export type Unread = "not_due" | "overdue";

/** By the start of a notice's key. */
const WAITS: Record<string, Pick<OwnMoveOf<"person">, "on" | "words">> = {
  "request:interaction:": { on: "question", words: "It waits for the answer to a question." },
  "request:decision:": { on: "question", words: "It waits for a decision." },
  "request:approval:": { on: "approval", words: "It waits for an approval." },
  "request:review:": { on: "review", words: "It waits for a review." },
  "request:blocked:": { on: "blocked", words: "An agent marked it blocked." },
  "request:budget": { on: "budget", words: "A spent budget stops it." },
  "request:task:": { on: "task", words: "It is a person's task." },
  "unknown:": { on: "question", words: "Paperclip wants a person to look at it." },
};

/** What is in sight, as of each issue's last reading: it asks Paperclip nothing. */
export async function readAccount(ctx: CompanyContext): Promise<Account & { notices: StandingNotice[] }> {
  const { every, silentAfter } = ctx.company.reaper;
  const now = ctx.now();
  const { known, notices, hasSynced } = await readKnowledge(ctx);
  const read = new Set(await readIssues(ctx, now));
  const overdue = new Set(await unreadIssues(ctx, now, later(now, -(2 * every + MINUTE))));
  const unread = new Map<string, Unread>();
  for (const { id } of known.board.issues()) {
    if (!hasSynced || overdue.has(id)) unread.set(id, "overdue");
    else if (!read.has(id)) unread.set(id, "not_due");
  }
  const account = accountOf(known, unread, silentAfter, now);
  const { caveat } = await readCoverage(ctx);
  const entries = account.entries.filter(({ issue }) => inSight(ctx, issue.projectId));
  const hidden = account.entries.filter(({ issue }) => isHidden(ctx, [issue.projectId]));
  return {
    entries,
    counts: countStandings(entries),
    ...(ctx.sight?.company && { withheld: hidden.length }),
    notices: notices.filter(({ belonging }) => isListed(ctx, belonging)),
    toldElsewhere: notices.flatMap(({ belonging, issueIds }) => (isListed(ctx, belonging) ? [] : issueIds)),
    caveats: caveat ? [caveat, ...account.caveats] : account.caveats,
  };
}

export async function readKnowledge(
  ctx: CompanyContext,
): Promise<{ known: Knowledge; notices: StandingNotice[]; hasSynced: boolean }> {
  const seen = await readLastSeen(ctx);
  const notices = await standingNotices(ctx);
  const requested = requestedIn(notices);
  const readings = new Map<string, StallReading>();
  for (const watch of await notableWatches(ctx)) {
    const reading = readingOrUnreadable(watch, ctx.now());
    const isAnswered =
      reading?.move.whose === "person" && !reading.unnoticedSince && !requested.has(watch.issueId);
    if (reading && !(isAnswered && watch.dueAt)) readings.set(watch.issueId, reading);
  }
  const known = {
    readings,
    snoozes: await runningSnoozes(ctx, ctx.now()),
    inStallNotices: new Set(notices.flatMap(({ kind, issueIds }) => (kind === "stall" ? issueIds : []))),
    requested,
    names: new Map(Object.entries(seen?.names ?? {})),
    board: await readBoard(ctx),
  };
  return { known, notices, hasSynced: seen !== undefined };
}

function requestedIn(notices: StandingNotice[]): Knowledge["requested"] {
  const requested = new Map<string, OwnMoveOf<"person">>();
  for (const { key, issueIds, since } of notices.toReversed()) {
    const [, wait] = Object.entries(WAITS).find(([prefix]) => key.startsWith(prefix)) ?? [];
    if (wait) for (const id of issueIds) requested.set(id, { whose: "person", since, ...wait });
  }
  return requested;
}

/** An issue that keeps failing to be read is a stall itself, unless the leads know of one there already. */
function readingOrUnreadable(watch: Watch, now: Date): StallReading | undefined {
  const reading = readingIn(watch);
  if ((watch.failedReads ?? 0) < FAILURES_BEFORE_TELLING || reading?.open?.told) return reading;
  const about = { root: "unreadable", kind: "unreadable", detail: watch.failure ?? "", agent: "" };
  const stall = { ...about, cause: "unknown" as const, since: now, said: [], barred: [] };
  const open = { stall, isCurrent: true, told: { episode: "", isRepeat: false }, tried: "" };
  return { move: { whose: "nobody", stall }, open, next: "keep trying to read it", trial: "open" };
}

export function accountOf(
  known: Knowledge,
  unread: ReadonlyMap<string, Unread>,
  silentAfter: number,
  now: Date,
): Account {
  const moves = [...nextMoves(known, silentAfter, now).values()];
  const behind = new Map<string, number>();
  for (const { issue, root } of moves)
    if (issue !== root) behind.set(root.id, 1 + (behind.get(root.id) ?? 0));
  const entries = moves.map((next): AccountEntry => {
    const { issue, root, move } = next;
    const byMove = STANDING_OF[move.whose];
    const standing = byMove === "moving" && unread.has(root.id) ? "unread" : byMove;
    const agentName = known.names.get(issue.assigneeAgentId ?? "");
    return {
      ...next,
      standing,
      agentName,
      reading: known.readings.get(root.id),
      behind: behind.get(issue.id) ?? 0,
    };
  });
  const doubtful = moves.filter(
    ({ issue }) => unread.get(issue.id) === "overdue" && !known.requested.has(issue.id),
  ).length;
  const caveat = `Kiki has yet to read ${plural(doubtful, "issue")}, so more may be stalled.`;
  return {
    entries: entries.sort(mostUrgentFirst),
    counts: countStandings(entries),
    caveats: doubtful > 0 ? [caveat] : [],
  };
}

function mostUrgentFirst(a: AccountEntry, b: AccountEntry): number {
  return (
    STANDINGS.indexOf(a.standing) - STANDINGS.indexOf(b.standing) ||
    priorityRank(a.issue.priority) - priorityRank(b.issue.priority) ||
    b.behind - a.behind ||
    elapsed(sinceOf(b), sinceOf(a))
  );
}

export function sinceOf({ move, issue }: NextMove): Date {
  if (move.whose === "nobody") return move.stall.since;
  return move.whose === "person" ? move.since : issue.updatedAt;
}

/** The entries of that standing whose own move it is. Each knows how many wait behind it. */
export function rootsOf({ entries }: Pick<Account, "entries">, standing: Standing): AccountEntry[] {
  return entries.filter((entry) => entry.standing === standing && entry.issue === entry.root);
}

/** What people stopped or put off, and what nobody was given. A person's own task is neither. */
export function restingWork(account: Account): { setAside: AccountEntry[]; unassigned: AccountEntry[] } {
  const because = (...reasons: string[]): AccountEntry[] =>
    rootsOf(account, "aside").filter(({ move }) => move.whose === "aside" && reasons.includes(move.why));
  return { setAside: because("choice", "pause"), unassigned: because("unassigned", "dropped") };
}

export function countStandings(entries: AccountEntry[]): Account["counts"] {
  const counts = { stalled: 0, waiting: 0, unread: 0, moving: 0, aside: 0 };
  for (const { standing } of entries) counts[standing]++;
  return counts;
}

/** "12 open issues: 2 stalled, 1 waiting for a person, 8 moving and 1 set aside." */
export function summaryOf({ withheld = 0, ...account }: Omit<Account, "entries">): string {
  return sentences(
    countWords(account),
    withheld > 0 && `Private projects have ${plural(withheld, "more open issue")}.`,
  );
}

function countWords({ counts, caveats }: Omit<Account, "entries">): string {
  const open = STANDINGS.reduce((sum, standing) => sum + counts[standing], 0);
  if (open === 0) return caveats.length > 0 ? "No open issue is known." : "No open issues.";
  const words: Record<Standing, string> = {
    stalled: "stalled",
    waiting: "waiting for a person",
    unread: "not checked yet",
    moving: "moving",
    aside: "set aside",
  };
  const parts = STANDINGS.filter((standing) => counts[standing] > 0).map(
    (standing) => `${counts[standing].toLocaleString("en")} ${words[standing]}`,
  );
  const none = counts.stalled + counts.unread === 0 && caveats.length === 0 ? ["none stalled"] : [];
  return `${plural(open, "open issue")}: ${andList([...parts, ...none])}.`;
}
