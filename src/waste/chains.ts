import { NUDGE_KINDS } from "../../db/reaper/nudges.ts";
import { andList, oneLine } from "../base/text.ts";
import { formatUtc, HOUR, later } from "../base/time.ts";
import { type BoardIssue, isOnBoard } from "../board/board.ts";
import { readHistory } from "../board/history.ts";
import { unavailability } from "../paperclip/agents.ts";
import { readRow } from "../paperclip/board-rows.ts";
import type { Paperclip } from "../paperclip/client.ts";
import { listComments } from "../paperclip/comments.ts";
import { unlessMissing } from "../paperclip/error.ts";
import { findRun, listIssuesOfRun } from "../paperclip/runs.ts";
import { movesAfterNotes } from "../reaper/history.ts";
import { editsByComment } from "../steering/lost-race.ts";
import { markerOf, NOTES_KEY } from "../steering/markers.ts";
import { agentOf, CHAIN_WITHIN, type Survey, type Waste } from "./waste.ts";

// Chains in which each issue was filed by a run on the one before. They need not share a parent.

const GENERATIONS = 10;
/** A chain whose last issue has been done for this long has ended by itself. */
const OVER_AFTER = HOUR;
const MOST_TOUCHED = 5;
const MOST_NAMED = 3;

export async function findChains(survey: Survey): Promise<Waste[]> {
  const from = later(survey.now(), -CHAIN_WITHIN);
  const isLink = (issue: BoardIssue): boolean =>
    Boolean(issue.createdByAgentId && issue.originRunId) && issue.createdAt > from;
  const links = [...survey.seen.filed.values()]
    .filter(isLink)
    .sort((a, b) => Number(b.createdAt) - Number(a.createdAt));
  const continued = new Set<string | undefined>();
  for (const link of links) continued.add((await sourceOf(survey, link))?.id);

  const found = new Map<string, Waste>();
  for (const tip of links.filter((link) => !continued.has(link.id) && goesOn(link, survey.now()))) {
    const chain = [tip];
    while (chain.length < GENERATIONS) {
      const source = await sourceOf(survey, chain.at(-1) ?? tip);
      if (!source || !isLink(source) || chain.some(({ id }) => id === source.id)) break;
      chain.push(source);
    }
    if (chain.length < GENERATIONS) continue;
    const filers = regularFilers(chain);
    const [id = ""] = filers;
    if (found.has(id) || !filers.every((one) => canRun(survey, one))) continue;
    if (!(await hasPersonBetween(survey, chain.slice(1)))) found.set(id, wasteOf(survey, chain, filers));
  }
  return [...found.values()];
}

function goesOn(tip: BoardIssue, now: Date): boolean {
  return isOnBoard(tip) || (tip.status === "done" && !tip.gone && tip.updatedAt > later(now, -OVER_AFTER));
}

function canRun({ agents }: Survey, agentId: string): boolean {
  return agents.some(
    (agent) => agent.id === agentId && [undefined, "wakes_off"].includes(unavailability(agent)),
  );
}

/** Without one that only set it off, and in a fixed order, so that the notice keeps its key as the chain grows. */
function regularFilers(chain: BoardIssue[]): string[] {
  const ids = chain.map(({ createdByAgentId }) => createdByAgentId ?? "");
  const repeated = ids.filter((id, index) => ids.indexOf(id) < index);
  return [...new Set(repeated.length > 0 ? repeated : ids.slice(0, 1))].sort();
}

/** The issue on which the run that filed this one worked. */
async function sourceOf(survey: Survey, { originRunId: runId }: BoardIssue): Promise<BoardIssue | undefined> {
  if (!runId) return undefined;
  const { paperclip, seen } = survey;
  const known = seen.sources.get(runId);
  if (known) return known.issue && (seen.filed.get(known.issue.id) ?? known.issue);
  const run = await findRun(paperclip, runId);
  const named = run?.contextSnapshot?.issueId;
  // A timer's run names no issue, and picks one up.
  const ids = named ? [named] : run ? ((await unlessMissing(listIssuesOfRun(paperclip, runId))) ?? []) : [];
  const older: BoardIssue[] = [];
  for (const id of ids.filter((one) => seen.filed.get(one)?.originRunId !== runId).slice(0, MOST_TOUCHED)) {
    const row = seen.filed.get(id) ?? survey.board.get(id) ?? (await readRow(paperclip, id))?.issues[0];
    if (row && row.originRunId !== runId) older.push(row);
  }
  const [issue] = older.sort((a, b) => Number(b.createdAt) - Number(a.createdAt));
  seen.sources.set(runId, { issue });
  return issue;
}

async function hasPersonBetween({ paperclip, seen }: Survey, issues: BoardIssue[]): Promise<boolean> {
  for (const { id, updatedAt } of issues) {
    const version = `${id}:${Number(updatedAt)}`;
    if (!seen.handled.has(version)) seen.handled.set(version, await wasHandled(paperclip, id));
    if (seen.handled.get(version)) return true;
  }
  return false;
}

/** Kiki writes under a person's name, and its restarts are nobody's look at the work. */
async function wasHandled(paperclip: Paperclip, issueId: string): Promise<boolean> {
  const events = (await unlessMissing(readHistory(paperclip, issueId))) ?? [];
  const moves = movesAfterNotes(events);
  const byUser = events.filter(
    (one) => one.by === "person" && one.documentKey !== NOTES_KEY && !moves.includes(one),
  );
  if (byUser.length === 0) return false;
  const comments = (await unlessMissing(listComments(paperclip, issueId))) ?? [];
  const restarts = comments.filter((comment) => NUDGE_KINDS.some((kind) => kind === markerOf(comment)?.kind));
  const edits = editsByComment(events);
  return byUser.some(
    (event) => !restarts.some(({ id }) => id === event.commentId || edits.get(id) === event),
  );
}

function wasteOf(survey: Survey, chain: BoardIssue[], filers: string[]): Waste {
  const [tip] = chain as [BoardIssue];
  const agent = agentOf(survey, filers[0] ?? "");
  const names = andList(filers.map((id) => agentOf(survey, id).name));
  const since = (chain.at(-1) ?? tip).createdAt;
  return {
    ...{ kind: "chain", id: agent.id, agent, issue: tip, since },
    summary: `${names} ${filers.length > 1 ? "keep" : "keeps"} filing new work, with no end in sight`,
    story: `Each of the last ${GENERATIONS} issues, since ${formatUtc(since)}, was filed while working on the one before, and no person had a hand in any.`,
    advice: `Pause agent stops ${agent.name}, with all its work. The latest:`,
    quote: chain
      .slice(0, MOST_NAMED)
      .map(({ identifier, title }) => `${identifier} ${oneLine(title, 100)}`)
      .join("\n"),
  };
}
