import { findMessage } from "../../db/messages.ts";
import {
  latestWarningKey,
  placeWarnings,
  type SavedNote,
  saveNote,
  unpostedWarnings,
  warningsIn,
} from "../../db/reaper/notes.ts";
import { agentsNotAnswering, handoversTo } from "../../db/reaper/nudges.ts";
import { notableWatches } from "../../db/reaper/watches.ts";
import { plural } from "../base/text.ts";
import { DAY, elapsed, formatSpan, HOUR, later } from "../base/time.ts";
import { type CompanyContext, inTransaction } from "../context.ts";
import { type Agent, unavailability } from "../paperclip/agents.ts";
import { asLiteral } from "../paperclip/comments.ts";
import { hasPendingStage } from "../paperclip/issue-detail.ts";
import { statusWords } from "../paperclip/issues.ts";
import { belongingOf } from "../projects/belonging.ts";
import { issueHeading } from "../slack/issue-link.ts";
import { show } from "../slack/outbox.ts";
import { inline } from "../slack/text.ts";
import { writeNote } from "../steering/markers.ts";
import { outcomeOf, progressOf } from "../steering/order.ts";
import { addToTimeline } from "../steering/timeline.ts";
import type { Assessment } from "./assess.ts";
import { CAUSES, isProvidersRefusal } from "./causes.ts";
import { isWatched } from "./facts.ts";
import { handOver, moveBackToTodo } from "./nudge.ts";
import { readingIn } from "./reading.ts";
import { agentName, crashRoot } from "./symptoms.ts";

// What follows when nudges run out, and the warning for an issue that stays too long in one status.

const HANDOVERS_A_DAY = 2;
/** So many agents failing at once points to a shared cause, which a manager would meet too. */
const SEVERAL_AGENTS = 3;

/** Paperclip's side of an escalation: the note, then a handover or a reset. Returns whether the issue changed. */
export async function finishEscalation(
  ctx: CompanyContext,
  assessment: Assessment,
  note: SavedNote,
): Promise<boolean> {
  const { facts, reading, count } = assessment;
  const { limit, resetToTodo } = ctx.company.reaper;
  if (!isWatched(facts.issue) || count.ref !== note.ref) return false;
  const refusal = count.last?.refusal;
  const why = refusal
    ? `A nudge started no run: ${asLiteral(refusal, 500)}`
    : `No progress after ${count.handedOver ? "the handover" : plural(count.nudges.length, "nudge")}`;
  if (!facts.notes.some(({ kind, ref }) => kind === "escalated" && ref === note.ref)) {
    const text = `${why}. Kiki has stopped nudging, and is escalating to the leads.`;
    await writeNote(ctx, note.issueId, { ...note, kind: "escalated" }, text);
  }
  const isOnLadder = reading.move.whose === "nobody" && CAUSES[reading.move.stall.cause].kiki === "nudges";
  const isAsking = hasPendingStage(facts.issue) || facts.waits.question || facts.waits.questionToAgent;
  if (!isOnLadder || refusal || count.nudges.length < limit || isAsking) return false;

  const toTodo = resetToTodo && facts.issue.status === "in_progress";
  // Issues are read side by side, and a manager's share must be counted between them.
  const handedOver = await ctx.locks.exclusive(`handover:${ctx.company.id}`, async () => {
    const manager = await managerToTakeOver(ctx, assessment);
    if (!manager) return false;
    const order = await handOver(ctx, assessment, manager, toTodo ? { status: "todo" } : {});
    if (order && outcomeOf(order)?.is === "refused") return false;
    // The escalation stays unfinished, and the next sweep takes it up.
    if (!order || (progressOf(order) !== "landed" && outcomeOf(order)?.is !== "undone"))
      throw new Error(`The handover of ${facts.issue.identifier} is put off`);
    return true;
  });
  if (handedOver || !toTodo) return handedOver;
  const reset = await moveBackToTodo(ctx, assessment);
  return reset !== undefined && progressOf(reset) === "landed";
}

/** A handover waits out a run of Paperclip's that came between it and its escalation. */
export function handoverMustWait({ reading, count }: Assessment, note: SavedNote): boolean {
  return (
    note.kind === "escalated" &&
    count.ref === note.ref &&
    reading.move.whose === "agent" &&
    !count.last?.refusal
  );
}

async function managerToTakeOver(ctx: CompanyContext, assessment: Assessment): Promise<Agent | undefined> {
  const { facts, count } = assessment;
  const { reassignToLead, silentAfter, every, limit } = ctx.company.reaper;
  const manager = facts.company.agents.find(({ id }) => id === facts.agent?.reportsTo);
  if (!reassignToLead || count.wasEverHandedOver || !manager || unavailability(manager)) return undefined;
  const taken = await handoversTo(ctx, manager.id, later(ctx.now(), -DAY));
  if (taken.length >= HANDOVERS_A_DAY || (await wouldFailToo(ctx, manager, assessment))) return undefined;
  const onLadder = await agentsNotAnswering(ctx, later(ctx.now(), -(limit + 2) * (silentAfter + every)));
  return new Set([facts.issue.assigneeAgentId, ...onLadder]).size < SEVERAL_AGENTS ? manager : undefined;
}

/** The provider refuses the manager, or the crash lies in what the two have in common. */
async function wouldFailToo(ctx: CompanyContext, manager: Agent, { facts }: Assessment): Promise<boolean> {
  const failure = facts.ending?.kind === "failed" ? facts.ending : undefined;
  const root = failure && crashRoot(failure.error);
  if (failure?.faults.includes("machine") || (root && root === crashRoot(manager.errorReason ?? "")))
    return true;
  return (await notableWatches(ctx)).some((watch) => {
    const stall = readingIn(watch)?.open?.stall;
    if (watch.agentId === manager.id)
      return stall && (isProvidersRefusal(stall.cause) || stall.root === root);
    // A second agent that dies of the same error shows that it is not the first one's own.
    return root && stall?.root === root && watch.agentId !== facts.agent?.id;
  });
}

const MOST_WARNINGS_SHOWN = 15;

function stageWords({ facts, history }: Assessment, at: Date): string {
  return `has been ${statusWords(facts.issue.status)} for ${formatSpan(elapsed(history.stage.since, at))}`;
}

/** Returns whether a warning was due. */
export async function saveWarning(tx: CompanyContext, assessment: Assessment): Promise<boolean> {
  const { facts, history, warnAt, records } = assessment;
  const { issue } = facts;
  const at = tx.now();
  if (!warnAt || warnAt > at || records.paused) return false;
  const words = stageWords(assessment, at);
  const line = `${issueHeading(tx, issue)} ${words}, with ${inline(agentName(facts))}.`;
  if (await saveNote(tx, { issueId: issue.id, kind: "warned", ref: history.stage.ref, at, line }))
    await addToTimeline(tx, issue.identifier, "warned", `Warned that it ${words}.`);
  return true;
}

export async function noteWarning(
  ctx: CompanyContext,
  assessment: Assessment,
  note: SavedNote,
): Promise<void> {
  const { facts, history } = assessment;
  if (!isWatched(facts.issue) || note.ref !== history.stage.ref) return;
  const text = `Warning: this issue ${stageWords(assessment, note.at)}.`;
  await writeNote(ctx, note.issueId, { ...note, kind: "warned" }, text);
}

/** An hour's warnings share one message in each project's channel, so that an old board does not flood it. */
export async function postWarnings(ctx: CompanyContext): Promise<void> {
  const byProject = new Map<string | null, [SavedNote, ...SavedNote[]]>();
  for (const note of await unpostedWarnings(ctx)) {
    const [projectId = null] = await belongingOf(ctx, { issueId: note.issueId });
    if (!byProject.get(projectId)?.push(note)) byProject.set(projectId, [note]);
  }
  for (const [projectId, notes] of byProject) await postWarningsOf(ctx, projectId, notes);
}

async function postWarningsOf(
  ctx: CompanyContext,
  projectId: string | null,
  notes: [SavedNote, ...SavedNote[]],
): Promise<void> {
  const [first] = notes;
  const prefix = projectId ? `stage-in:${projectId}:` : "stage:";
  await inTransaction(ctx, async (tx) => {
    const latestKey = await latestWarningKey(tx, prefix);
    const latest = latestKey ? await findMessage(tx, latestKey) : undefined;
    const isRecent = latest && elapsed(latest.createdAt, tx.now()) < HOUR;
    const key = isRecent ? latest.key : `${prefix}${first.issueId}:${first.ref}`;
    await placeWarnings(
      tx,
      key,
      notes.map(({ issueId }) => issueId),
    );
    const { total, lines } = await warningsIn(tx, key, MOST_WARNINGS_SHOWN);
    const span = formatSpan(tx.company.reaper.stageWarnAfter);
    const heading = `*Warning: ${plural(total, "issue has", "issues have")} made no progress for over ${span}*`;
    const more =
      total > lines.length ? [`And ${total - lines.length} more, each with a note on the issue.`] : [];
    await show(tx, key, [heading, ...lines, ...more].join("\n"), { about: { projectId } });
  });
}
