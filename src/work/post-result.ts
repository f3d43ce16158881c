import type { CompanyContext } from "../context.ts";
import { type Place, postOnce, saidOf } from "../slack/outbox.ts";
import { hasResult, workOf } from "./cards.ts";
import { startedSubtasks } from "./check.ts";
import { WAIT_FOR_RUN } from "./hear-back.ts";
import { resultMessage } from "./result.ts";
import { readIssue } from "./snapshot.ts";

/** Begins the key of a message that says that a routine is followed where it stands. */
export const FOLLOW_PREFIX = "routine-follow:";

/** `none` will have no result: it is in the backlog, hidden or deleted. */
export type Posting = { is: "posted" | "none" } | { is: "open"; waitsFor: string[] };

/** Posts an issue's checked result, once it has one, as a message by itself. For work that has no card. */
export async function postResult(
  ctx: CompanyContext,
  issueId: string,
  key: string,
  place: Place,
): Promise<Posting> {
  const read = await readIssue(ctx, issueId);
  if (!read || read.snapshot.status === "backlog") return { is: "none" };
  const { snapshot } = read;
  // A run goes on writing after it has closed its issue.
  const awaitsRun = snapshot.liveRun && Number(ctx.now()) - (snapshot.closedAt ?? 0) < WAIT_FOR_RUN;
  // Without a card nobody is asked about subtasks in the backlog, so the result does not wait for those.
  const subtasks = startedSubtasks(snapshot);
  if (!hasResult({ ...snapshot, subtasks }) || awaitsRun)
    return { is: "open", waitsFor: subtasks.map(({ id }) => id) };
  const message = resultMessage(ctx, await workOf(ctx, snapshot), read, { key, followerIds: [] }, []);
  await postOnce(ctx, key, message, saidOf(issueId, place));
  return { is: "posted" };
}
