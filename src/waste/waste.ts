import { LRUCache } from "lru-cache";
import { oneLine } from "../base/text.ts";
import { elapsed, HOUR } from "../base/time.ts";
import type { Board, BoardIssue } from "../board/board.ts";
import type { Company } from "../config/company.ts";
import type { CompanyContext } from "../context.ts";
import type { Agent } from "../paperclip/agents.ts";

// Work that costs without stalling. Each kind has a finder, which only reads.

export const WASTE_KINDS = ["chain", "long_run", "costly", "unowned", "idle"] as const;
export type WasteKind = (typeof WASTE_KINDS)[number];

export const CHAIN_WITHIN = 6 * HOUR;

/** Its words are plain text, with times as `formatUtc` writes them. */
export interface Waste {
  kind: WasteKind;
  /** The agent, run or issue that it is about. */
  id: string;
  agent: Pick<Agent, "id" | "name">;
  issue?: BoardIssue;
  since: Date;
  /** For a lock screen. */
  summary: string;
  story: string;
  /** What the buttons do. A quote follows it. */
  advice?: string;
  /** Outside text of several lines. */
  quote?: string;
  /** The milliseconds that a run has lasted, or the last mark in cents that an issue has passed. */
  amount?: number;
  /** Its usual remedy is spent: the agent skips idle runs already, or no agent has the issue any more. */
  isPastRemedy?: boolean;
}

/** What a person has said about one key. */
export interface Allowance {
  /** Nobody is told while the waste's amount is below this. */
  upTo: number;
  at: Date;
  by: string;
}

/** All that a finder is given. */
export interface Survey extends Pick<CompanyContext, "paperclip" | "now" | "memory"> {
  company: Pick<Company, "id" | "reaper" | "spend"> & { proposals?: { fromAgentIds: string[] } };
  board: Board;
  agents: readonly Agent[];
  seen: SeenWaste;
  /** The keys of the notices that stand. */
  standing: ReadonlySet<string>;
  allowances: ReadonlyMap<string, Allowance>;
}

/** What earlier turns have read, so that only changes cost a request. */
export class SeenWaste {
  /** The recent and the critical issues that agents have filed, in any status. */
  readonly filed = new LRUCache<string, BoardIssue>({ max: 5000, ttl: CHAIN_WITHIN });
  /** By run: the issue that it worked on. */
  readonly sources = new LRUCache<string, { issue?: BoardIssue }>({ max: 5000 });
  /** By issue and its version: whether a person had a hand in it. */
  readonly handled = new LRUCache<string, boolean>({ max: 1000 });
  /** By a timer's run: whether it served an issue. */
  readonly served = new LRUCache<string, boolean>({ max: 30_000 });
  /** By agent: its spend this month, and the billed runs that were known then. */
  readonly spent = new Map<string, { cents: number; runIds: string[] }>();
  /** By issue, for those that have passed `warnPerIssue`. */
  readonly costs = new Map<string, { cents: number; runs: number; since: Date }>();
  /** By long run. */
  readonly lastLines = new LRUCache<string, string>({ max: 200, ttl: HOUR / 4 });

  /** In the board's changes. */
  position = 0;

  take(changed: BoardIssue[], now: Date): void {
    for (const issue of changed) {
      const matters =
        elapsed(issue.createdAt, now) < CHAIN_WITHIN ||
        issue.priority === "critical" ||
        this.filed.has(issue.id);
      if (issue.createdByAgentId && matters) this.filed.set(issue.id, issue);
    }
  }
}

export function keyOf({ kind, id }: Pick<Waste, "kind" | "id">): string {
  return `waste:${kind}:${id}`;
}

/** The ids of that kind's standing notices. */
export function standingIds({ standing }: Survey, kind: WasteKind): string[] {
  const prefix = keyOf({ kind, id: "" });
  return [...standing].flatMap((key) => (key.startsWith(prefix) ? key.slice(prefix.length) : []));
}

export function isAllowed({ allowances }: Survey, waste: Pick<Waste, "kind" | "id" | "amount">): boolean {
  return (waste.amount ?? 0) < (allowances.get(keyOf(waste))?.upTo ?? 0);
}

export function agentOf({ agents }: Survey, id: string): Waste["agent"] {
  return { id, name: oneLine(agents.find((agent) => agent.id === id)?.name ?? "An agent", 60) };
}

/** The last of the limit and its doublings that this amount has reached, or 0. */
export function markPassed(amount: number, limit: number): number {
  return amount < limit ? 0 : limit * 2 ** Math.floor(Math.log2(amount / limit));
}
