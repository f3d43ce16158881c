import { agentsNotAnswering, attemptsSince } from "../../../db/reaper/attempts.ts";
import type { Mark } from "../../../db/reaper/marks.ts";
import { plural } from "../../base/text.ts";
import { DAY, later } from "../../base/time.ts";
import type { CompanyContext } from "../../context.ts";
import { type Agent, unavailability } from "../../paperclip/agents.ts";
import { asLiteral } from "../../paperclip/comments.ts";
import { PaperclipError } from "../../paperclip/error.ts";
import { updateIssue } from "../../paperclip/issue-writes.ts";
import { isClosed } from "../../paperclip/issues.ts";
import type { Assessment } from "../assess.ts";
import type { Board, Facts } from "../facts.ts";
import { addToTimeline } from "../timeline.ts";
import { isUnchanged, makeAttempt } from "./attempt.ts";
import { isNudgeable } from "./next-step.ts";
import { writeNote } from "./notes.ts";

const HANDOVERS_A_DAY = 2;
/** So many agents failing at once points to a shared cause, which a manager would meet too. */
const SEVERAL_AGENTS = 3;

/** The agents that are on the ladder now, and not answering. */
export function failingAgents(ctx: CompanyContext): Promise<string[]> {
  const { silentAfter, every, limit } = ctx.company.reaper;
  return agentsNotAnswering(ctx, later(ctx.now(), -(limit + 2) * (silentAfter + every)));
}

/** Paperclip's side of an escalation: the note, then a handover or a reset. Returns whether the issue changed. */
export async function finishEscalation(
  ctx: CompanyContext,
  board: Board,
  assessment: Assessment,
  mark: Mark,
): Promise<boolean> {
  const { facts, diagnosis, count } = assessment;
  const { limit, resetToTodo } = ctx.company.reaper;
  if (diagnosis.kind === "unwatched" || count.ref !== mark.ref) return false;
  const refusal = count.last?.refusal;
  const why = refusal
    ? `Paperclip refused a nudge: ${asLiteral(refusal)}`
    : `No progress after ${plural(count.nudges.length, "nudge")}`;
  if (!isNoted(facts, mark))
    await writeNote(
      ctx,
      mark.issueId,
      mark,
      `${why}. Kiki has stopped nudging, and is escalating to the leads.`,
    );
  if (!isNudgeable(diagnosis) || refusal || count.nudges.length < limit) return false;

  const reset = resetToTodo && facts.issue.status === "in_progress";
  // Issues are tended side by side, and a manager's share must be counted between them.
  const handedOver = await ctx.locks.exclusive(`handover:${ctx.company.id}`, async () => {
    const manager = await managerToTakeOver(ctx, board, assessment);
    if (!manager) return false;
    const { kind } = await makeAttempt(ctx, assessment, { kind: "handover", to: manager, reset });
    if (kind === "changed" || kind === "unconfirmed")
      throw new Error(
        `The handover of ${facts.issue.identifier} is ${kind === "changed" ? "put off" : kind}`,
      );
    return kind !== "refused";
  });
  return handedOver || (reset && (await moveBackToTodo(ctx, assessment)));
}

/** A handover waits out a run of Paperclip's that came between it and its escalation. */
export function mustWait({ facts, diagnosis, count }: Assessment, mark: Mark): boolean {
  return (
    count.ref === mark.ref &&
    isNoted(facts, mark) &&
    (diagnosis.kind === "running" || diagnosis.kind === "quiet")
  );
}

function isNoted({ notes }: Facts, mark: Mark): boolean {
  return notes.some(({ kind, ref }) => kind === mark.kind && ref === mark.ref);
}

async function managerToTakeOver(
  ctx: CompanyContext,
  board: Board,
  { facts, count }: Assessment,
): Promise<Agent | undefined> {
  const manager = board.agents.find(({ id }) => id === facts.agent?.reportsTo);
  if (!ctx.company.reaper.reassignToLead || count.wasEverHandedOver || !manager || unavailability(manager))
    return undefined;
  const today = await attemptsSince(ctx, later(ctx.now(), -DAY));
  const taken = today.filter(({ kind, agentId }) => kind === "handover" && agentId === manager.id);
  if (taken.length >= HANDOVERS_A_DAY) return undefined;
  const failing = new Set([facts.issue.assigneeAgentId, ...(await failingAgents(ctx))]);
  return failing.size < SEVERAL_AGENTS ? manager : undefined;
}

async function moveBackToTodo(ctx: CompanyContext, assessment: Assessment): Promise<boolean> {
  const { id, identifier } = assessment.facts.issue;
  // Without the note, Kiki would later take this move for a person's, and so for progress.
  const note = { kind: "reset", ref: assessment.count.ref, at: ctx.now() } as const;
  if (!(await writeNote(ctx, id, note, "Kiki is moving this issue back to todo."))) return false;
  if (!(await isUnchanged(ctx, assessment))) return false;
  try {
    const from = String((await updateIssue(ctx.paperclip, id, { status: "todo" })).changes?.status?.from);
    if (isClosed(from) || from === "backlog") await updateIssue(ctx.paperclip, id, { status: from });
    else await addToTimeline(ctx, identifier, "reset", "Moved it back to todo.");
    return true;
  } catch (error) {
    if (error instanceof PaperclipError && error.outcome === "refused") return false;
    throw error;
  }
}
