import { andFew } from "../base/text.ts";
import { PRIORITIES, type Priority } from "../config/notice-settings.ts";
import type { CompanyContext } from "../context.ts";
import { priorityRank } from "../paperclip/issues.ts";
import { issueLink } from "../slack/issue-link.ts";
import { inline } from "../slack/text.ts";

// What a stall or a request holds up decides how much its notice matters.

const MOST_NAMED = 5;

/** That of the most urgent of these issues, and at least `least`. */
export function highestPriority(issues: { priority: string }[], least: Priority = "low"): Priority {
  const rank = issues.reduce((best, one) => Math.min(best, priorityRank(one.priority)), priorityRank(least));
  return PRIORITIES[rank] ?? least;
}

/** "ACM-7 and ACM-8 wait for this." `total` is for when only the first of them are given. */
export function waitingWords(
  ctx: CompanyContext,
  waiting: { identifier: string }[],
  total?: number,
): string | false {
  const identifiers = [...new Set(waiting.map(({ identifier }) => identifier))];
  const count = total ?? identifiers.length;
  const links = identifiers.slice(0, MOST_NAMED).map((identifier) => issueLink(ctx, identifier));
  return count > 0 && `${andFew(links, MOST_NAMED, { count })} ${count === 1 ? "waits" : "wait"} for this.`;
}

export function stoppedRoutineWords(titles: string[] = []): string | false {
  const names = titles.slice(0, MOST_NAMED).map((title) => `“${inline(title, 60)}”`);
  const { length: count } = titles;
  return (
    count > 0 &&
    `It also stops the ${count === 1 ? "routine" : "routines"} ${andFew(names, MOST_NAMED, { count })}.`
  );
}
