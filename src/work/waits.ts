import { isDeepStrictEqual } from "node:util";
import type { NoticeRow } from "../../db/notices.ts";
import type { Snapshot, Waits } from "../../db/schema/work.ts";
import { changeWorkIssue, issuesThatMayWait, stalledIssueIds } from "../../db/work.ts";
import { sentences } from "../base/text.ts";
import type { CompanyContext } from "../context.ts";
import { audienceOf, membersOf, presentFor, readTeam, type Team } from "../notices/audience.ts";
import { someOf } from "../notices/messages.ts";
import { listAsking } from "../notices/notices.ts";
import { inline, mention } from "../slack/text.ts";
import { openSubtasks } from "./check.ts";

// Whom an issue or its subtasks wait for. It comes from Kiki's own notices, so it costs no request.

const MOST_LINES = 4;

interface Holdups {
  notices: NoticeRow[];
  stalled: Set<string>;
  team: Team;
}

export async function readHoldups(ctx: CompanyContext): Promise<Holdups> {
  const notices = await listAsking(ctx);
  return { notices, stalled: new Set(await stalledIssueIds(ctx)), team: await readTeam(ctx) };
}

/** It says nothing of what is asked, which may be for one person, nor of a stall of its own that `isExplained`. */
export function waitsOf(
  snapshot: Snapshot,
  { notices, stalled, team }: Holdups,
  isExplained = false,
): Waits | null {
  const lines = [snapshot, ...openSubtasks(snapshot)].flatMap(({ id, identifier }) => {
    const notice = notices.find(({ issueIds }) => issueIds.includes(id));
    const isStalled = stalled.has(id) || notice?.kind === "stall";
    const name = id === snapshot.id ? "It" : inline(identifier);
    const whom =
      notice &&
      (notice.takenBy
        ? mention(notice.takenBy)
        : someOf(presentFor(team, membersOf(team, audienceOf(notice)))));
    if (!isStalled || (isExplained && id === snapshot.id))
      return whom ? `:raised_hand: ${name} waits for ${whom}.` : [];
    return sentences(
      `:warning: *${id === snapshot.id ? "Stalled" : `${name} is stalled`}.*`,
      whom && `It waits for ${whom}.`,
      `\`/kiki ${inline(identifier)}\` says why.`,
    );
  });
  const isAsking = notices.some(
    ({ key, issueIds }) => key.startsWith("request:interaction:") && issueIds.includes(snapshot.id),
  );
  return lines.length > 0 ? { lines: lines.slice(0, MOST_LINES), isAsking } : null;
}

export async function updateWaits(ctx: CompanyContext): Promise<void> {
  const holdups = await readHoldups(ctx);
  const heldUp = [...holdups.stalled, ...holdups.notices.flatMap(({ issueIds }) => issueIds)];
  for (const { issueId, snapshot, waits: before, staleSince } of await issuesThatMayWait(ctx, heldUp)) {
    const waits = waitsOf(snapshot, holdups);
    if (isDeepStrictEqual(waits, before)) continue;
    // A run that dies may leave the issue's row as it was.
    const readAt = snapshot.liveRun && { readAt: ctx.now() };
    await changeWorkIssue(ctx, issueId, { waits, staleSince: staleSince ?? ctx.now(), ...readAt });
  }
}
