import { findRequest, listOpenRequests } from "../../db/requests.ts";
import type { Board } from "../board/board.ts";
import type { CompanyContext } from "../context.ts";
import { listFirings, olderFirings, routineOf, successorOf } from "../paperclip/routines.ts";
import { inline } from "../slack/text.ts";
import { endRequest, type Recorded, recordedIn, showRequest, withRequest } from "./record.ts";
import type { AgentRequest } from "./request.ts";

// Firings of a routine that ask alike share one DM, which is about the newest. To answer an older one too
// would have the job done twice.

/** `showRequest`, for one on an issue, which may be a routine's firing. */
export function showUnlessRepeated(
  ctx: CompanyContext,
  board: Board,
  request: AgentRequest,
  readAt: Date,
): Promise<void> {
  const issue = board.get(request.issues[0]?.id ?? "");
  const routineId = issue && routineOf(issue);
  const { kind } = request.ask;
  if (!issue || !routineId || (kind !== "blocked" && kind !== "interaction"))
    return showRequest(ctx, request, readAt);

  return ctx.locks.exclusive(`firings:${routineId}`, async () => {
    const firings = await listFirings(ctx.paperclip, routineId);
    const successor = successorOf(issue.id, firings);
    if (successor?.status === "done")
      return end(ctx, request.key, `A later firing, ${inline(successor.identifier)}, has done its job.`);
    const older = olderFirings(issue.id, firings).map(({ id }) => id);
    let continues: string | undefined;
    for (const other of await alikeTo(ctx, request)) {
      const { key, issueId } = other.row;
      if (olderFirings(issueId ?? "", firings).some(({ id }) => id === issue.id))
        return end(ctx, request.key, "A later firing asks the same, and has the message now.");
      if (older.includes(issueId ?? "")) continues = key;
    }
    const routine = { id: routineId, olderFirings: older.length };
    await showRequest(ctx, { ...request, routine }, readAt, continues);
    // Its notice has gone on as this one, unless this one had a notice already.
    if (continues) await end(ctx, continues, "A later firing asks the same, and has the message now.");
  });
}

function end(ctx: CompanyContext, key: string, outcome: string): Promise<void> {
  return withRequest(ctx, key, async (row) => {
    const recorded = recordedIn(row);
    if (recorded && !recorded.answer) await endRequest(ctx, recorded, outcome);
  });
}

/** The unanswered requests of other issues. */
async function alikeTo(ctx: CompanyContext, { ask, issues, words }: AgentRequest): Promise<Recorded[]> {
  const alike: Recorded[] = [];
  for (const { key, kind, issueId, isAnswered } of await listOpenRequests(ctx)) {
    if (kind !== ask.kind || isAnswered || issueId === issues[0]?.id) continue;
    const other = recordedIn(await findRequest(ctx, key));
    if (other?.request.routine && areAlike(words, other.request.words)) alike.push(other);
  }
  return alike;
}

/** An agent never says the same twice, so it is enough that half of the shorter text's words are shared. */
export function areAlike(a: string, b: string): boolean {
  const wordsIn = (text: string): Set<string> => new Set(text.toLowerCase().match(/\p{L}{4,}/gu));
  const [one, other] = [wordsIn(a), wordsIn(b)];
  if (one.size === 0 || other.size === 0) return a === b;
  const shared = [...one].filter((word) => other.has(word)).length;
  return shared >= Math.min(one.size, other.size) / 2;
}
