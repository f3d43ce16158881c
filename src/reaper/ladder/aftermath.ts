import { setTimeout as sleep } from "node:timers/promises";
import type { Attempt } from "../../../db/reaper/attempts.ts";
import type { Paperclip } from "../../paperclip/client.ts";
import { listComments } from "../../paperclip/comments.ts";
import { type Change, listChanges } from "../../paperclip/issue-changes.ts";
import { listRuns, type Run } from "../../paperclip/runs.ts";
import { findIssueDetail, type IssueDetail } from "../../paperclip/watched-issues.ts";
import { type SeenAttempt, seenAttempts } from "../diagnosis/moments.ts";
import { ownRuns } from "../facts.ts";

/** What Paperclip shows of an attempt. */
export interface Aftermath {
  issue: IssueDetail;
  changes: Change[];
  /** Undefined while its comment is not there. */
  seen?: SeenAttempt;
  /** The runs of its agent since then. */
  runs: Run[];
}

/** Paperclip starts a run within 150 ms when it is idle. These add up to 3 s. */
const PAUSES = [100, 200, 400, 800, 1500];

export async function readAftermath(paperclip: Paperclip, attempt: Attempt): Promise<Aftermath | undefined> {
  const issue = await findIssueDetail(paperclip, attempt.issueId);
  if (!issue) return undefined;
  const [comments, changes, runs] = await Promise.all([
    listComments(paperclip, issue.id),
    listChanges(paperclip, issue.id),
    listRuns(paperclip, issue.id),
  ]);
  const seen = seenAttempts({ comments, changes }).find(({ number }) => number === attempt.number);
  const since = ownRuns({ issue: { ...issue, assigneeAgentId: attempt.agentId }, runs }).filter(
    ({ agentId, createdAt }) => seen && agentId === attempt.agentId && createdAt >= seen.at,
  );
  return { issue, changes, seen, runs: since };
}

/** Reads until there is `enough` to go on, or for 3 s. */
export async function awaitAftermath(
  paperclip: Paperclip,
  attempt: Attempt,
  enough: (aftermath: Aftermath) => boolean,
): Promise<Aftermath | undefined> {
  let aftermath = await readAftermath(paperclip, attempt);
  for (const pause of PAUSES) {
    if (!aftermath || enough(aftermath)) break;
    await sleep(pause);
    aftermath = await readAftermath(paperclip, attempt);
  }
  return aftermath;
}
