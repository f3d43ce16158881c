import {
  type Blocker,
  type BoardIssue,
  type UnreadableIssue,
  walkOpenRows,
} from "../paperclip/board-rows.ts";
import type { Paperclip } from "../paperclip/client.ts";
import { OPEN_STATUSES } from "../paperclip/issues.ts";

export type { Blocker, BoardIssue };

export function isOnBoard({ status, gone }: BoardIssue): boolean {
  return !gone && OPEN_STATUSES.includes(status);
}

/** A company's open issues, and which of them waits for which. It does no input or output. */
export class Board {
  private readonly byId = new Map<string, BoardIssue>();
  private readonly unreadableById = new Map<string, UnreadableIssue>();
  private readonly children = new Links();
  private readonly dependents = new Links();

  constructor(issues: Iterable<BoardIssue> = []) {
    for (const issue of issues) this.put(issue);
  }

  /** Undefined unless the issue is open. */
  get(id: string): BoardIssue | undefined {
    return this.byId.get(id);
  }

  get size(): number {
    return this.byId.size;
  }

  issues(): BoardIssue[] {
    return [...this.byId.values()];
  }

  /** Rows that cannot be read now. One that could be read before stays among the issues as it was then. */
  unreadable(): UnreadableIssue[] {
    return [...this.unreadableById.values()];
  }

  /** Those that still hold the issue up, which a cancelled one does too. */
  blockersOf(id: string): Blocker[] {
    return this.get(id)?.blockedBy.filter(({ status }) => status !== "done") ?? [];
  }

  /** Paperclip names a hidden issue as a blocker, and leaves it out of every list. */
  isHidden({ id, status, mayBePrivate }: Blocker): boolean {
    if (mayBePrivate) return false;
    return OPEN_STATUSES.includes(status) && !this.byId.has(id) && !this.unreadableById.has(id);
  }

  childrenOf(id: string): BoardIssue[] {
    return this.among(this.children.from(id));
  }

  /** The open issues that have this one as a blocker, whatever its own status. */
  dependentsOf(id: string): BoardIssue[] {
    return this.among(this.dependents.from(id));
  }

  /** Every open issue that waits for this one through blockers or children, nearest first. */
  waitingBehind(id: string): BoardIssue[] {
    const reached = new Set([id]);
    // The loop also visits what it adds.
    for (const next of reached) {
      for (const dependent of this.dependents.from(next)) {
        if (this.blockersOf(dependent).some((blocker) => blocker.id === next)) reached.add(dependent);
      }
      const parentId = this.get(next)?.parentId;
      if (parentId && this.byId.has(parentId)) reached.add(parentId);
    }
    reached.delete(id);
    return this.among(reached);
  }

  /** Takes in an issue's latest row. One that is not open leaves the board. */
  put(issue: BoardIssue): void {
    this.remove(issue.id);
    if (!isOnBoard(issue)) return;
    this.byId.set(issue.id, issue);
    if (issue.parentId) this.children.add(issue.parentId, issue.id);
    for (const blocker of issue.blockedBy) this.dependents.add(blocker.id, issue.id);
  }

  putUnreadable(row: UnreadableIssue): void {
    this.unreadableById.set(row.id, row);
  }

  remove(id: string): void {
    const issue = this.get(id);
    this.byId.delete(id);
    this.unreadableById.delete(id);
    if (issue?.parentId) this.children.delete(issue.parentId, id);
    for (const blocker of issue?.blockedBy ?? []) this.dependents.delete(blocker.id, id);
  }

  private among(ids: Iterable<string>): BoardIssue[] {
    return [...ids].flatMap((id) => this.get(id) ?? []);
  }
}

/** Reads the whole board from Paperclip, for a command that has no database. */
export async function scanBoard(paperclip: Paperclip, companyId: string): Promise<Board> {
  const board = new Board();
  for await (const { issues, unreadable } of walkOpenRows(paperclip, companyId)) {
    for (const issue of issues) board.put(issue);
    for (const row of unreadable) board.putUnreadable(row);
  }
  return board;
}

class Links {
  private readonly targets = new Map<string, Set<string>>();

  from(id: string): Iterable<string> {
    return this.targets.get(id) ?? [];
  }

  add(from: string, to: string): void {
    this.targets.set(from, (this.targets.get(from) ?? new Set<string>()).add(to));
  }

  delete(from: string, to: string): void {
    const targets = this.targets.get(from);
    targets?.delete(to);
    if (targets?.size === 0) this.targets.delete(from);
  }
}
