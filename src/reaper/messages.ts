import type * as types from "@slack/types";
import { andFew, capitalised, oneLine, plural, sentences } from "../base/text.ts";
import { earliest, elapsed, formatSpan, formatUtc, latest } from "../base/time.ts";
import type { BoardIssue } from "../board/board.ts";
import type { CompanyContext } from "../context.ts";
import { highestPriority, stoppedRoutineWords, waitingWords } from "../notices/held-up.ts";
import type { Notice } from "../notices/notices.ts";
import { issueUrl, priorityRank } from "../paperclip/issues.ts";
import { routineOf } from "../paperclip/routines.ts";
import { type Block, context, linkButton, section } from "../slack/blocks.ts";
import { issueHeading, issueLink } from "../slack/issue-link.ts";
import { renderMarkdown } from "../slack/markdown.ts";
import { dateTime, inline } from "../slack/text.ts";
import { cancelOlderButton } from "../steering/controls.ts";
import { type AccountEntry, sinceOf } from "./account.ts";
import { CAUSES, problemOf, type Remedy, remediesFor, type Stall } from "./causes.ts";
import { remedyButtons } from "./controls.ts";
import type { Knowledge } from "./next-move.ts";
import { type StallReading, wordsOf } from "./reading.ts";

/** A stalled issue, as a message needs it. */
export interface StalledIssue {
  issue: BoardIssue;
  stall: Stall;
  /** Undefined for a stall that lies between issues. */
  reading?: StallReading;
  circle?: BoardIssue[];
  /** What a person last did about it, as mrkdwn. */
  remedy?: string | null;
}

const MOST_LISTED = 8;
const MOST_QUOTES = 3;
const QUOTE_BYTES = 1200;
const TRIED_AGAIN = "being tried again";

/** Plain words as mrkdwn, with each time in the reader's own zone. */
export function inSlack(words: string, most = 1200): string {
  return inline(words, most).replace(/(?:\bat )?(\d{4}-\d\d-\d\d) (\d\d:\d\d) UTC/g, (text, day, time) => {
    const at = new Date(`${day}T${time}Z`);
    return Number.isNaN(at.getTime()) ? text : dateTime(at);
  });
}

/** What Kiki will do by itself, if anything. */
export function nextStepWords(reading: StallReading | undefined): string | undefined {
  if (!reading || /^(leave it|watch that run)/.test(reading.next)) return undefined;
  return inSlack(`Kiki will ${reading.next}.`);
}

/** One line for a list. */
export function entryLine(ctx: CompanyContext, entry: AccountEntry): string {
  const { issue, root, move, behind, agentName } = entry;
  const age = formatSpan(elapsed(sinceOf(entry), ctx.now()));
  const state =
    move.whose === "nobody"
      ? `${inSlack(capitalised(stallWords(move.stall, entry.reading)), 300)} (${age})`
      : inSlack(move.words, 300).replace(/\.$/, move.whose === "person" ? ` (${age})` : "");
  return [
    issueHeading(ctx, issue),
    ["critical", "high"].includes(issue.priority) && issue.priority,
    agentName && !(issue === root && state.includes(inline(agentName))) && inline(agentName),
    issue === root ? state : `waits for ${issueLink(ctx, root.identifier)}`,
    behind > 0 && `${plural(behind, "issue waits", "issues wait")} for it`,
  ]
    .filter(Boolean)
    .join(" · ");
}

function stallWords(stall: Stall, reading: StallReading | undefined): string {
  return reading?.open?.isCurrent === false ? TRIED_AGAIN : CAUSES[stall.cause].summary(stall);
}

function isCurrent({ reading }: StalledIssue): boolean {
  return reading?.open?.isCurrent ?? true;
}

/** The one notice for the issues that share a root cause. It holds no age, so it changes only when the facts do. */
export function stallNotice(
  ctx: CompanyContext,
  key: string,
  unsorted: StalledIssue[],
  known: Knowledge,
  stoppedRoutines: string[] = [],
): Notice {
  const members = unsorted.toSorted(
    (a, b) =>
      Number(isCurrent(b)) - Number(isCurrent(a)) ||
      Number(a.stall.cause === "queued") - Number(b.stall.cause === "queued") ||
      priorityRank(a.issue.priority) - priorityRank(b.issue.priority) ||
      a.issue.identifier.localeCompare(b.issue.identifier, "en", { numeric: true }),
  );
  const [lead, another] = members as [StalledIssue, ...StalledIssue[]];
  const own = new Set(members.flatMap(({ issue, circle = [] }) => [issue, ...circle.slice(0, 50)]));
  const behind = new Set<BoardIssue>();
  for (const { issue } of members)
    if (!behind.has(issue))
      for (const other of known.board.waitingBehind(issue.id)) if (!own.has(other)) behind.add(other);
  const { summary, story } = storyOf(members);
  const named = another
    ? `${lead.issue.identifier} and ${plural(members.length - 1, "more issue")}`
    : `${lead.issue.identifier} ${oneLine(lead.issue.title, 60)}`;
  const routineId = routineOf(lead.issue);
  const older = routineId
    ? known.board.issues().filter((one) => routineOf(one) === routineId && isOvertaken(known, one.id))
    : [];
  const place = [issueLink(ctx, lead.issue.identifier), ...placeOf(lead.issue, known)].join(" · ");
  return {
    ...{ key, kind: "stall", priority: highestPriority([...own, ...behind]) },
    audience: lead.stall.kind === "filed" ? "approvers" : "leads",
    waitsFor: isCurrent(lead) ? "person" : "outcome",
    issueIds: [...own].map(({ id }) => id),
    ...(stoppedRoutines.length > 0 && { about: { agentId: lead.stall.agentId ?? undefined } }),
    since: members.reduce((first, { stall }) => earliest(first, stall.since), lead.stall.since),
    headline: inline(`${named}: ${summary}`, 400),
    blocks: [
      ...(another ? [] : [context(place)]),
      section(
        sentences(
          story,
          older.length > 0 && `${plural(older.length, "older firing")} of its routine did not finish either.`,
          waitingWords(ctx, [...behind]),
          stoppedRoutineWords(stoppedRoutines),
        ),
      ),
      ...(another ? [section(memberLines(ctx, members, known))] : []),
      ...quotesOf(members),
    ],
    buttons: [
      ...(routineId && older.length > 0
        ? [cancelOlderButton.button(ctx.company.id, "Cancel older firings", { routineId })]
        : []),
      ...stallButtons(ctx, members, key),
    ],
    news: lead.stall.root === "old" ? [] : members.flatMap((member) => newsOf(ctx, member)),
  };
}

function isOvertaken({ readings }: Knowledge, issueId: string): boolean {
  const move = readings.get(issueId)?.move;
  return move?.whose === "aside" && move.overtaken !== undefined;
}

/** What is wrong, in plain words for the lock screen and as mrkdwn for the message. */
export function storyOf(members: StalledIssue[]): { summary: string; story: string } {
  const [lead, another] = members as [StalledIssue, ...StalledIssue[]];
  const { reading, remedy } = lead;
  if (lead.stall.root === "old" && isCurrent(lead)) {
    const story =
      "Nothing has happened for over 7 days, and Kiki does not restart such old work unasked. Retry what still matters, and close the rest in Paperclip.";
    return { summary: "stalled over 7 days ago", story };
  }
  const next = nextStepWords(reading);
  const tried = reading?.open && inSlack(reading.open.tried);
  if (reading && !isCurrent(lead)) {
    const story = sentences(remedy ?? undefined, tried, inSlack(wordsOf(reading.move)), next);
    return { summary: TRIED_AGAIN, story };
  }
  const current = members.filter(isCurrent).map(({ stall }) => stall);
  const names = [...new Set(current.map(({ agent }) => agent))].sort();
  const stall = {
    ...lead.stall,
    agent: andFew(names, names.length > 4 ? 3 : 4, { noun: "agent" }),
    runs: another ? current.reduce((sum, { runs = 0 }) => sum + runs, 0) : lead.stall.runs,
  };
  const failed = remedy && reading?.open?.told?.isRepeat ? `${remedy} That did not cure it.` : undefined;
  const story = sentences(inSlack(problemOf(stall)), tried, failed, (another && trialWords(members)) ?? next);
  return { summary: CAUSES[stall.cause].summary(stall), story };
}

/** Issues that share a trial wait until it is due for all of them. */
function trialWords(members: StalledIssue[]): string | undefined {
  const [first, ...others] = members.flatMap(({ reading }) => reading?.open?.tryAt ?? []);
  if (!first) return undefined;
  const trial = members.every(isCurrent)
    ? `Kiki will try again at ${formatUtc(latest(first, ...others))}, with one issue.`
    : "Kiki is trying one issue.";
  return inSlack(`${trial} If that works, the rest follow.`);
}

/** Its project and its agent. */
function placeOf({ projectId, assigneeAgentId }: BoardIssue, { names }: Knowledge): string[] {
  return [projectId, assigneeAgentId]
    .flatMap((id) => names.get(id ?? "") ?? [])
    .map((name) => inline(name, 40));
}

function memberLines(ctx: CompanyContext, members: StalledIssue[], known: Knowledge): string {
  const lines = members.slice(0, MOST_LISTED).map((member) => {
    const { issue, stall } = member;
    const state = !isCurrent(member) ? [TRIED_AGAIN] : stall.cause === "queued" ? ["waits for that run"] : [];
    return [`• ${issueHeading(ctx, issue)}`, ...placeOf(issue, known), ...state].join(" · ");
  });
  const rest = members.length - lines.length;
  return [...lines, ...(rest > 0 ? [`And ${rest} more, which \`/kiki status\` lists.`] : [])].join("\n");
}

/** The agents' last words, each only once. */
export function quotesOf(members: StalledIssue[]): Block[] {
  const quotes = new Map<string, BoardIssue>();
  for (const { issue, stall } of members)
    for (const words of stall.said) if (!quotes.has(words)) quotes.set(words, issue);
  const isMixed = new Set(quotes.values()).size > 1;
  return [...quotes]
    .slice(0, MOST_QUOTES)
    .flatMap(([words, issue]) => [
      ...(isMixed ? [context(`On ${inline(issue.identifier)}:`)] : []),
      ...renderMarkdown(words, QUOTE_BYTES).blocks,
    ]);
}

export function stallButtons(
  ctx: CompanyContext,
  members: StalledIssue[],
  noticeKey?: string,
): types.Button[] {
  const [lead] = members as [StalledIssue];
  const { stall, reading, issue } = lead;
  const isRunning = reading?.move.whose === "agent" && reading.move.running;
  const meanwhile: Remedy[] = isRunning ? ["reply", "reassign"] : ["reply", "retry", "reassign"];
  const remedies = isCurrent(lead)
    ? remediesFor(stall)
    : meanwhile.filter((one) => !stall.barred.includes(one));
  const issueIds = members.map((member) => member.issue.id);
  return [
    ...remedyButtons(ctx.company.id, remedies, { stall, issueIds, noticeKey }),
    linkButton("Open in Paperclip", issueUrl(ctx.paperclip, issue.identifier)),
  ];
}

/** An edit notifies nobody, so an issue that joins, or needs a person anew, is announced. */
function newsOf(ctx: CompanyContext, { issue, stall, reading }: StalledIssue): NonNullable<Notice["news"]> {
  const told = reading?.open?.told;
  const summary = inline(capitalised(CAUSES[stall.cause].summary(stall)));
  return told?.isRepeat
    ? [
        {
          id: `${issue.id}:${told.episode}`,
          text: `${issueHeading(ctx, issue)} needs you again. ${summary}.`,
        },
      ]
    : [
        {
          id: routineOf(issue) ?? issue.id,
          text: `The same trouble now holds up ${issueHeading(ctx, issue)}.`,
        },
      ];
}
