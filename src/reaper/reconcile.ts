import { addOrder } from "../../db/orders.ts";
import { finishNote, notesOn, saveNote } from "../../db/reaper/notes.ts";
import { numberedOrdersOn, saveCost } from "../../db/reaper/nudges.ts";
import { runningSnoozes, snoozeEnd } from "../../db/reaper/snoozes.ts";
import { addStall, findLatestStall, updateOpenStall } from "../../db/reaper/stalls.ts";
import { dropWatch, findWatch, saveWatch, updateWatch } from "../../db/reaper/watches.ts";
import type { Ending } from "../../db/schema/reaper.ts";
import { UserError } from "../base/errors.ts";
import { capitalised, sentences } from "../base/text.ts";
import { elapsed, formatSpan } from "../base/time.ts";
import { readCoverage } from "../board/coverage.ts";
import { type CompanyContext, inTransaction } from "../context.ts";
import { standingNotices } from "../notices/notices.ts";
import { isClosed, priorityRank } from "../paperclip/issues.ts";
import { isLive } from "../paperclip/runs.ts";
import { addToTimeline } from "../steering/timeline.ts";
import { type Assessment, assess, type IssueRecords } from "./assess.ts";
import { CAUSES, problemOf } from "./causes.ts";
import { finishEscalation, handoverMustWait, noteWarning, saveWarning } from "./escalation.ts";
import { type CompanyFacts, type IssueFacts, readIssueFacts } from "./facts.ts";
import { readHalt } from "./halt.ts";
import { canRetry, cappedUntil } from "./ladder.ts";
import { agentsPausedByLeads, readPause } from "./pause.ts";
import { readingIn, wordsOf } from "./reading.ts";
import { nextReading, nextRecheck } from "./schedule.ts";
import { agentName, openBlockers } from "./symptoms.ts";

/** In place of a stall's `startId`: it lies between issues, and `stall-notices.ts` keeps its record. */
export const BETWEEN_ISSUES = "graph";

/** Reads an issue and does all that is due, except to nudge: that waits for the brakes. */
export async function reconcileIssue(
  ctx: CompanyContext,
  company: CompanyFacts,
  issueId: string,
): Promise<Assessment | undefined> {
  const assessment = await assessIssue(ctx, company, issueId);
  if (!assessment) {
    await forgetDeleted(ctx, issueId);
    return undefined;
  }
  if (!(await saveAssessment(ctx, assessment))) return assessment;

  let changed = false;
  for (const note of (await notesOn(ctx, issueId)).filter(({ pending }) => pending)) {
    if (note.kind === "warned") await noteWarning(ctx, assessment, note);
    else changed = (await finishEscalation(ctx, assessment, note)) || changed;
    if (!handoverMustWait(assessment, note)) await finishNote(ctx, note);
  }
  if (changed || assessment.step.kind === "escalate") return reconcileIssue(ctx, company, issueId);
  await updateWatch(ctx, issueId, { dueAt: nextReading(assessment, ctx.company.reaper, ctx.now()) });
  return assessment;
}

/** Reads what is true now, in Paperclip and in the database, and decides. Writes nothing. */
async function assessIssue(
  ctx: CompanyContext,
  company: CompanyFacts,
  idOrIdentifier: string,
  { byPerson }: Pick<IssueRecords, "byPerson"> = {},
): Promise<Assessment | undefined> {
  const policy = ctx.company.reaper;
  const now = ctx.now();
  const facts = await readIssueFacts(ctx.paperclip, company, idOrIdentifier, {
    now,
    hungAfter: policy.hungAfter,
  });
  return facts && assess(facts, { ...(await readRecords(ctx, facts)), byPerson }, policy, now);
}

export async function requireIssue(...what: Parameters<typeof assessIssue>): Promise<Assessment> {
  const [ctx, , issue] = what;
  const assessment = await assessIssue(...what);
  if (assessment) return assessment;
  const named = /^\w+-\d+$/.test(issue) ? `no issue ${issue}` : "no such issue";
  throw new UserError(`Paperclip has ${named} in ${ctx.company.name}. It may have been deleted.`);
}

async function readRecords(
  ctx: CompanyContext,
  { issue, agent, budgetStop }: IssueFacts,
): Promise<IssueRecords> {
  const { id } = issue;
  const stall = await findLatestStall(ctx, id);
  const watch = await findWatch(ctx, id);
  const notices = await standingNotices(ctx, { issueId: id });
  // The notice of a budget or a hire need not name every issue that it holds up.
  const prefix = budgetStop ? "request:budget" : agent?.status === "pending_approval" && "request:approval";
  const shared = prefix ? await standingNotices(ctx, { prefix }) : [];
  return {
    watch,
    orders: await numberedOrdersOn(ctx, id),
    notes: await notesOn(ctx, id),
    stall: stall?.endedAt || stall?.startId === BETWEEN_ISSUES ? undefined : stall,
    snoozedUntil: snoozeEnd(await runningSnoozes(ctx, ctx.now()), issue),
    agentPausedByLead: agent?.status === "paused" && (await agentsPausedByLeads(ctx)).includes(agent.id),
    isRequested: [...notices, ...shared].some(({ kind }) => kind === "request"),
    wasTold: !watch?.reading && notices.some(({ kind, inherited }) => kind === "stall" && inherited),
    paused: (await readPause(ctx)) !== undefined,
    halt: await readHalt(ctx),
    unobserved: (await readCoverage(ctx)).unobserved,
  };
}

/** Saves a decision whole or not at all. Returns whether writes to Paperclip follow from it. */
function saveAssessment(ctx: CompanyContext, assessment: Assessment): Promise<boolean> {
  const { records, step, facts, count } = assessment;
  return inTransaction(ctx, async (tx) => {
    await tallyOrders(tx, assessment);
    await saveStall(tx, assessment);
    if (step.kind === "escalate")
      await saveNote(tx, { issueId: facts.issue.id, kind: "escalated", ref: count.ref, at: tx.now() });
    const warned = await saveWarning(tx, assessment);
    const mayWrite = !records.paused && !records.orders.some(({ pending }) => pending);
    const unfinished =
      mayWrite && (warned || step.kind === "escalate" || records.notes.some(({ pending }) => pending));
    await saveReading(tx, assessment, unfinished);
    return unfinished;
  });
}

/** Adds up what each order has cost, and takes over those that the database did not know. */
async function tallyOrders(tx: CompanyContext, { facts, history, records }: Assessment): Promise<void> {
  const issueId = facts.issue.id;
  for (const { number, kind, at } of history.orders) {
    const caused = history.runs.filter(({ orderNumber }) => orderNumber === number);
    const tally = { runs: caused.length, costUsd: caused.reduce((sum, { costUsd }) => sum + costUsd, 0) };
    const saved = records.orders.find((order) => order.number === number);
    const agentId = caused[0]?.agentId ?? facts.issue.assigneeAgentId ?? "";
    const state = { is: "ended", outcome: { is: "applied", words: "" } } as const;
    if (!saved)
      await addOrder(tx, {
        key: `found:${issueId}:${number}`,
        issueId,
        number,
        kind,
        at,
        agentId,
        state,
        ...tally,
      });
    else if (tally.runs > saved.runs || tally.costUsd > saved.costUsd) await saveCost(tx, saved.key, tally);
  }
}

async function saveStall(tx: CompanyContext, assessment: Assessment): Promise<void> {
  const { facts, records, history, reading, endedBy } = assessment;
  const { id: issueId, identifier, status } = facts.issue;
  const { open } = reading;
  const now = tx.now();
  const startId = history.start.id;
  let record = records.stall;
  if (record && endedBy) {
    const { ending, words } = endingOf(assessment);
    const last = endedBy === "closing" ? (startId === record.startId ? undefined : history.start) : endedBy;
    await updateOpenStall(tx, issueId, {
      ...{ ending, identifier },
      endedAt: last && last.at > record.beganAt ? last.at : now,
      withPerson: record.withPerson || last?.by === "person",
      closedAs: isClosed(status) ? status : null,
    });
    await addToTimeline(tx, identifier, ending, words);
    record = undefined;
  }
  if (record && record.startId !== startId) {
    const withPerson = record.withPerson || history.start.by === "person";
    await updateOpenStall(tx, issueId, { startId, withPerson });
  }
  if (!open) return;

  const { cause, since: beganAt } = open.stall;
  if (!record && (await addStall(tx, { issueId, identifier, cause, beganAt, seenAt: now, startId }))) {
    const seen = `Seen as ${CAUSES[cause].label}, ${formatSpan(elapsed(beganAt, now))} after it began.`;
    await addToTimeline(tx, identifier, "seen", seen);
  }
  const episode = readingIn(records.watch)?.open?.told?.episode;
  if (
    !open.told ||
    records.paused ||
    (record?.escalatedAt && (episode ?? open.told.episode) === open.told.episode)
  )
    return;
  await updateOpenStall(tx, issueId, { identifier, escalatedAt: record?.escalatedAt ?? now });
  await addToTimeline(
    tx,
    identifier,
    "escalated",
    sentences("Told the leads.", problemOf(open.stall), open.tried),
  );
}

function endingOf({ facts, reading, endedBy }: Assessment): { ending: Ending; words: string } {
  if (facts.issue.status === "done") return { ending: "recovered", words: "Recovered: it is done." };
  if (!endedBy || endedBy === "closing")
    return { ending: "withdrawn", words: `No longer watched. ${wordsOf(reading.move)}` };
  if (endedBy.kind !== "assignment") return { ending: "recovered", words: `Recovered: ${endedBy.what}.` };
  return {
    ending: "reassigned",
    words: facts.agent ? `Reassigned to ${agentName(facts)}.` : `${capitalised(endedBy.what)}.`,
  };
}

/** `unfinished` keeps the issue due, so that a crash before Kiki's next write loses nothing. */
async function saveReading(tx: CompanyContext, assessment: Assessment, unfinished: boolean): Promise<void> {
  const { facts, step, history, count, records, reading, cause } = assessment;
  const { issue } = facts;
  const { move, open } = reading;
  const policy = tx.company.reaper;
  const now = tx.now();
  const awaitsCost = history.runs.some((run) => isLive(run) && run.orderNumber !== undefined);
  if (move.whose === "aside" && move.why === "closed" && !awaitsCost) return dropWatch(tx, issue.id);

  const hasLinks = openBlockers(facts).length + facts.children.length > 0;
  const followsFromRow = move.whose === "issue" || (move.whose === "agent" && !hasLinks);
  const eager = Boolean(
    !followsFromRow || open || reading.skippedAt || awaitsCost || (records.stall && !assessment.endedBy),
  );
  const mayRetry = canRetry(move) || (move.whose === "agent" && !move.running);
  await saveWatch(tx, {
    ...{ issueId: issue.id, identifier: issue.identifier, agentId: issue.assigneeAgentId ?? "" },
    ...{ priority: priorityRank(issue.priority), rank: open ? 1 : 2, eager, reading },
    dueAt:
      unfinished || records.orders.some(({ pending }) => pending)
        ? now
        : nextReading(assessment, policy, now),
    recheckAt: nextRecheck(assessment, policy, now),
    failedReads: null,
    failure: null,
    cause: cause ?? null,
    since: open?.stall.since ?? null,
    nudgeDue: step.kind === "nudge",
    retryAs: assessment.retryAsked && mayRetry && !cappedUntil(count, policy) ? count.nextNumber : null,
    retryAfter: open ? undefined : null,
  });
}

function forgetDeleted(ctx: CompanyContext, issueId: string): Promise<void> {
  return inTransaction(ctx, async (tx) => {
    const watch = await findWatch(tx, issueId);
    if (watch?.cause)
      await addToTimeline(tx, watch.identifier, "withdrawn", "No longer watched. It was deleted.");
    await updateOpenStall(tx, issueId, { ending: "withdrawn", endedAt: tx.now() });
    await dropWatch(tx, issueId);
  });
}
