import { snoozeEnd } from "../../db/reaper/snoozes.ts";
import { oneLine } from "../base/text.ts";
import { formatUtc, later, latest, MINUTE } from "../base/time.ts";
import type { Blocker, Board, BoardIssue } from "../board/board.ts";
import { isChat, isPaperclipsOwn } from "../paperclip/issue-detail.ts";
import { OPEN_STATUSES } from "../paperclip/issues.ts";
import type { Cause, Stall } from "./causes.ts";
import type { OwnMove, OwnMoveOf, StallReading } from "./reading.ts";

// Gives every open issue exactly one next move, across the graph of blockers and children.

export interface Knowledge {
  board: Board;
  /** Of the issues whose move does not follow from their row. */
  readings: ReadonlyMap<string, StallReading>;
  /** When each snooze ends, by the id of an issue or an agent. */
  snoozes: ReadonlyMap<string, Date>;
  /** The issues that a standing notice of a stall names. */
  inStallNotices: ReadonlySet<string>;
  /** Those about which a standing notice asks a person. It is known before the issue is next read. */
  requested: ReadonlyMap<string, OwnMoveOf<"person">>;
  /** Of agents and projects. */
  names: ReadonlyMap<string, string>;
}

export interface NextMove {
  issue: BoardIssue;
  /** The issue whose move it is: this one, or the end of the chain in which it waits. */
  root: BoardIssue;
  /** Never another issue's. */
  move: OwnMove;
  /** For a stall that lies between issues, when the leads are to hear of it. People get time to arrange things. */
  tellAt?: Date;
  /** Set at the root of a deadlock. */
  circle?: BoardIssue[];
}

/** Of several chains in which an issue waits, the one that most needs attention counts. */
const NEED: Record<OwnMove["whose"], number> = {
  nobody: 0,
  person: 1,
  agent: 2,
  clock: 3,
  aside: 4,
  issue: 5,
};

/** Takes time in proportion to the issues and their links, and no stack. */
export function nextMoves(known: Knowledge, silentAfter: number, now: Date): Map<string, NextMove> {
  const { board } = known;
  // In a fixed order, so that the same circle is found each time.
  const issues = board.issues().sort((a, b) => (a.id < b.id ? -1 : 1));
  const own = new Map(issues.map((issue) => [issue.id, ownMove(issue, known, now)]));
  const waitsOf = (issue: BoardIssue): BoardIssue[] =>
    own.get(issue.id)?.whose === "issue" ? awaitedBy(board, issue) : [];

  const holdsUpAgents = new Set(issues.filter(({ assigneeAgentId }) => assigneeAgentId).flatMap(waitsOf));
  // The loop also visits what it adds.
  for (const issue of holdsUpAgents) for (const next of waitsOf(issue)) holdsUpAgents.add(next);

  const moves = new Map<string, NextMove>();
  function stall(issue: BoardIssue, cause: Cause, since: Date, more: Partial<Stall>): NextMove {
    const agent = known.names.get(issue.assigneeAgentId ?? "") ?? "Its agent";
    const found = { cause, since, root: issue.id, agent, said: [], barred: [], ...more };
    // An agent that files an issue assigns it at once, or never.
    const grace = more.kind === "filed" ? Math.min(silentAfter, MINUTE) : silentAfter;
    const tellAt = known.inStallNotices.has(issue.id) ? now : later(since, grace);
    return { issue, root: issue, move: { whose: "nobody", stall: found }, tellAt };
  }

  function atRoot(issue: BoardIssue, move: OwnMove): NextMove {
    const stays = { issue, root: issue, move };
    if (move.whose !== "aside") return stays;
    if (move.why === "task" && holdsUpAgents.has(issue)) {
      const words = "It is a person's task.";
      return { ...stays, move: { whose: "person", on: "task", since: issue.updatedAt, words } };
    }
    if (move.why !== "unassigned" && move.why !== "dropped") return stays;
    const critical = issue.priority === "critical";
    const filed = critical && issue.createdByAgentId !== null;
    const reasons = { dropped: move.why === "dropped", filed, awaited: holdsUpAgents.has(issue), critical };
    const [kind] = Object.entries(reasons).find(([, is]) => is) ?? [];
    if (!kind) return stays;
    const found = stall(issue, "unassigned", move.since ?? issue.updatedAt, { kind });
    return found.tellAt && now < found.tellAt ? { ...stays, tellAt: found.tellAt } : found;
  }

  function behindOthers(issue: BoardIssue, waits: BoardIssue[]): NextMove {
    const dead = board.blockersOf(issue.id).find(({ id }) => !board.get(id));
    if (dead && OPEN_STATUSES.includes(dead.status) && !board.isHidden(dead)) {
      const detail = `It waits for ${dead.identifier}, which Kiki cannot read.`;
      return stall(issue, "unknown", issue.updatedAt, { detail });
    }
    if (dead) return stall(issue, "dead_end", issue.updatedAt, deadEnd(board, dead));
    const chains = waits.flatMap(({ id }) => moves.get(id) ?? []);
    const { root, move } = chains.reduce((most, one) =>
      NEED[one.move.whose] < NEED[most.move.whose] ? one : most,
    );
    return { issue, root, move };
  }

  function closeCircle(circle: BoardIssue[]): void {
    const { first, ...more } = deadlock(board, circle);
    const found = stall(
      first,
      "deadlock",
      latest(first.updatedAt, ...circle.map((one) => one.updatedAt)),
      more,
    );
    for (const issue of circle)
      moves.set(issue.id, issue === first ? { ...found, circle } : { issue, root: first, move: found.move });
  }

  // Depth first. An issue that turns up on its own path closes a circle.
  const path: { issue: BoardIssue; waits: BoardIssue[]; seen: number }[] = [];
  const depths = new Map<string, number>();
  function enter(issue: BoardIssue): void {
    const move = own.get(issue.id);
    if (move && move.whose !== "issue") moves.set(issue.id, atRoot(issue, move));
    else depths.set(issue.id, path.push({ issue, waits: waitsOf(issue), seen: 0 }) - 1);
  }
  for (const issue of issues) {
    if (!moves.has(issue.id)) enter(issue);
    for (let top = path.at(-1); top; top = path.at(-1)) {
      const next = top.waits[top.seen++];
      const depth = next && depths.get(next.id);
      if (!next) moves.set(top.issue.id, behindOthers(top.issue, path.pop()?.waits ?? []));
      else if (moves.has(next.id)) continue;
      else if (depth === undefined) enter(next);
      else closeCircle(path.splice(depth).map((step) => step.issue));
    }
  }
  return moves;
}

/** The open issues that this one waits for. */
function awaitedBy(board: Board, { id }: BoardIssue): BoardIssue[] {
  return [
    ...board.blockersOf(id).flatMap((blocker) => board.get(blocker.id) ?? []),
    ...board.childrenOf(id).filter((child) => !isPaperclipsOwn(child)),
  ].sort((a, b) => (a.id < b.id ? -1 : 1));
}

export function waitsForOthers(board: Board, issue: BoardIssue): boolean {
  const { id } = issue;
  return board.blockersOf(id).length > 0 || board.childrenOf(id).some((child) => !isPaperclipsOwn(child));
}

/** By its notices and its last reading, or else by its row. */
function ownMove(issue: BoardIssue, known: Knowledge, now: Date): OwnMove {
  const { id, assigneeAgentId, assigneeUserId } = issue;
  const until = snoozeEnd(known.snoozes, issue);
  if (until && now < until)
    return { whose: "aside", why: "choice", until, words: `It is snoozed until ${formatUtc(until)}.` };
  if (isChat(issue)) return { whose: "aside", why: "closed", words: "It is a chat." };

  const waits = waitsForOthers(known.board, issue);
  const { move, open } = known.readings.get(id) ?? {};
  if (open) return { whose: "nobody", stall: open.stall };
  const requested = known.requested.get(id);
  const isSetAside = move?.whose === "aside" && (move.why === "choice" || move.why === "pause");
  if (requested && move?.whose !== "person" && !isSetAside) return requested;
  // A run on an issue that waits in vain, such as one that answers a reply, is no way out.
  const runsInVain = move?.whose === "agent" && waits && known.inStallNotices.has(id);
  if (move && move.whose !== "issue" && !runsInVain) return move;
  if (assigneeUserId && !assigneeAgentId)
    return { whose: "aside", why: "task", words: "It is a person's own task." };
  if (waits) return { whose: "issue", words: "It waits for other issues." };
  return assigneeAgentId
    ? {
        whose: "agent",
        running: false,
        words: `It is with ${known.names.get(assigneeAgentId) ?? "its agent"}.`,
      }
    : { whose: "aside", why: "unassigned", words: "Nobody is assigned." };
}

function deadEnd(board: Board, blocker: Blocker): Partial<Stall> {
  return {
    root: `blocker:${blocker.id}`,
    kind: board.isHidden(blocker) ? "hidden" : blocker.status,
    detail: blocker.title ? `${blocker.identifier} “${oneLine(blocker.title, 50)}”` : blocker.identifier,
    blockerId: blocker.id,
  };
}

const MOST_LINKS_SHOWN = 8;

/** Each issue waits for the next. Parents form a tree, so one of the links is a blocker, and it comes first. */
function deadlock(board: Board, circle: BoardIssue[]): Partial<Stall> & { first: BoardIssue } {
  const links = circle.map((from, index) => {
    const to = circle[(index + 1) % circle.length] ?? from;
    return { from, to, isBlocker: board.blockersOf(from.id).some(({ id }) => id === to.id) };
  });
  const cut = links.reduce((best, link) =>
    link.isBlocker && (!best.isBlocker || link.from.id < best.from.id) ? link : best,
  );
  const start = links.indexOf(cut);
  const shown = [...links.slice(start), ...links.slice(0, start)]
    .slice(0, MOST_LINKS_SHOWN)
    .map(({ from, to, isBlocker }) =>
      [from.identifier, isBlocker ? "is blocked by" : "waits for its child", to.identifier].join(" "),
    );
  const more = links.length > shown.length ? `, and so on through ${links.length} issues` : "";
  const cure = `Remove blocker lets ${cut.from.identifier} go on without ${cut.to.identifier}.`;
  return { first: cut.from, blockerId: cut.to.id, detail: `${shown.join("; ")}${more}. ${cure}` };
}
