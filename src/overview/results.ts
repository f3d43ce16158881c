import pLimit from "p-limit";
import { andList, plural } from "../base/text.ts";
import type { CompanyContext } from "../context.ts";
import type { BoardIssue } from "../paperclip/board-rows.ts";
import { unlessMissing } from "../paperclip/error.ts";
import { listFinished, type Period } from "../paperclip/work-done.ts";
import { inSight } from "../projects/sight.ts";
import { issueHeading } from "../slack/issue-link.ts";
import { inline, listed } from "../slack/text.ts";
import { checkResult, type Doubt } from "../work/check.ts";

// What was marked done in a period, parted by whether that holds.

export interface Results {
  finished: BoardIssue[];
  doubted: { issue: BoardIssue; doubts: Doubt[] }[];
  /** How many more were marked done than Kiki checks at once. */
  unchecked: number;
}

/** Each takes four requests or more. */
const MOST_CHECKED = 300;
const AT_ONCE = 3;

/** Each ends in the key or the time by which Kiki finds that task again. */
const OWN_TITLES = [
  /^(Maintenance review of .*|Suggest rules from Slack) \([\d-]+ [\d:]+ UTC\)$/,
  /^Question about .*\([\w:.-]+\)$/,
];

/** A task that Kiki gave for its own ends. An agent's copy of such a title does not count. */
export function isKikisOwn({
  title,
  createdByAgentId,
}: Pick<BoardIssue, "title" | "createdByAgentId">): boolean {
  return !createdByAgentId && OWN_TITLES.some((own) => own.test(title));
}

/** Highest priority first. */
export async function readResults(ctx: CompanyContext, period: Period): Promise<Results> {
  const done = (await listFinished(ctx.paperclip, ctx.company.id, period)).filter(
    (one) => !isKikisOwn(one) && inSight(ctx, one.projectId),
  );
  const checks = await pLimit(AT_ONCE).map(done.slice(0, MOST_CHECKED), async (issue) => {
    const doubts = await unlessMissing(checkResult(ctx, issue.id));
    return doubts ? [{ issue, doubts }] : [];
  });
  return {
    finished: checks.flat().flatMap(({ issue, doubts }) => (doubts.length === 0 ? issue : [])),
    doubted: checks.flat().filter(({ doubts }) => doubts.length > 0),
    unchecked: done.length - checks.length,
  };
}

/** Kiki does not know whose the unchecked ones are, so they count as the company's. */
export function resultsInSight(ctx: CompanyContext, { finished, doubted, unchecked }: Results): Results {
  return {
    finished: finished.filter(({ projectId }) => inSight(ctx, projectId)),
    doubted: doubted.filter(({ issue }) => inSight(ctx, issue.projectId)),
    unchecked: inSight(ctx, null) ? unchecked : 0,
  };
}

/** "3 issues finished", and what else was marked done. */
export function resultCounts({ finished, doubted, unchecked }: Results): string[] {
  const others = doubted.length + unchecked;
  return [
    `${plural(finished.length, "issue")} finished`,
    ...(others > 0 ? [`${others.toLocaleString("en")} only marked done`] : []),
  ];
}

/** `since` follows each title. */
export function resultLines(ctx: CompanyContext, results: Results, most: number, since = ""): string[] {
  const { finished, doubted, unchecked } = results;
  // An open subtask or pull request matters more than work that left nothing to show.
  const isEmpty = ({ doubts }: { doubts: Doubt[] }): number => Number(doubts[0]?.is === "nothing");
  return [
    ...listed(`Finished${since} (${finished.length})`, finished, (issue) => issueHeading(ctx, issue), most),
    ...listed(
      `Marked done${since}, but… (${doubted.length})`,
      doubted.toSorted((a, b) => isEmpty(a) - isEmpty(b)),
      ({ issue, doubts }) =>
        `${issueHeading(ctx, issue)} · ${inline(andList(doubts.map(({ words }) => words)))}`,
      most,
    ),
    ...(unchecked > 0
      ? [
          `${plural(unchecked, "more issue was", "more issues were")} marked done. Kiki checks only the ${MOST_CHECKED} of highest priority.`,
        ]
      : []),
  ];
}

export function finishedIds(results: Results | undefined): Set<string> {
  return new Set(results?.finished.map(({ id }) => id));
}
