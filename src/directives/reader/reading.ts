import { z } from "zod";
import { recordAudit } from "../../../db/audit.ts";
import { readState, writeState } from "../../../db/company-state.ts";
import { fingerprint } from "../../base/fingerprint.ts";
import { failed, nextTry, pendingWriteSchema, UNSENT } from "../../base/pending-write.ts";
import { plural, sentences } from "../../base/text.ts";
import { DAY, elapsed, MINUTE } from "../../base/time.ts";
import { type CompanyContext, inTransaction } from "../../context.ts";
import { raiseNotice, resolveNotice } from "../../notices/notices.ts";
import { getAgent, unavailability } from "../../paperclip/agents.ts";
import { PaperclipError } from "../../paperclip/error.ts";
import { findDocument, putDocument } from "../../paperclip/issue-documents.ts";
import { getVisibleIssue, issueUrl } from "../../paperclip/issues.ts";
import { type Digest, digestSchema } from "../../signals/digest.ts";
import { linkButton, section } from "../../slack/blocks.ts";
import { postOnce } from "../../slack/outbox.ts";
import { inline, link } from "../../slack/text.ts";
import { giveOrder } from "../../steering/carry-out.ts";
import { outcomeOf, progressOf } from "../../steering/order.ts";
import { orderTask } from "../../steering/tasks.ts";
import { changeProfile } from "../profile/versions.ts";
import { MOST_OPEN, offerSuggestions } from "../rules/offer.ts";
import { listRules } from "../rules/rule.ts";
import { type CheckedAnswer, checkAnswer, DIGEST_DOCUMENT, READER_PROMPT } from "./answer.ts";
import { clearTask, findAnswer, findTasks, taskTitle } from "./task.ts";

// One reading at a time: hand the digest over, wait for the answer, then take the digest back.

const readingSchema = z.object({
  stage: z.enum(["handing_over", "waiting", "answered", "failed", "cleared"]),
  askedAt: z.coerce.date(),
  agent: z.object({ id: z.string(), name: z.string() }),
  /** Kiki stores no message. It reads the digest back from Paperclip, and knows it by this. */
  digestHash: z.string(),
  sources: digestSchema.shape.sources,
  task: z.object({ id: z.string(), identifier: z.string() }).optional(),
  write: pendingWriteSchema,
});
type ReaderRound = z.output<typeof readingSchema>;

const STATE = "reading";
const LEFT_BEHIND = "trouble:reader-digest";
const EVERY = 7 * DAY;
const ANSWER_WITHIN = DAY;
/** Paperclip posts a run's last words as a comment only after the agent has closed the task. */
const LAST_WORDS_WITHIN = 2 * MINUTE;
const BACKOFF = { first: MINUTE / 2, longest: 30 * MINUTE };

/** By company: the digest that Paperclip does not have yet. */
const undelivered = new Map<string, string>();

function readerAgent({ company }: CompanyContext): ReaderRound["agent"] | undefined {
  return company.signals ? company.signals.reader : undefined;
}

function readingLock({ company }: CompanyContext): string {
  return `reading:${company.id}`;
}

function lastReading(ctx: CompanyContext): Promise<ReaderRound | undefined> {
  return readState(ctx, STATE, readingSchema);
}

async function save(ctx: CompanyContext, reading: ReaderRound, change: Partial<ReaderRound>): Promise<void> {
  await writeState(ctx, STATE, { ...reading, ...change });
  Object.assign(reading, change);
}

/** Whether learning should make a digest. By itself, Kiki asks weekly, and not while its cards pile up. */
export async function wantsDigest(ctx: CompanyContext, askedBy?: string): Promise<boolean> {
  if (!readerAgent(ctx)) return false;
  if (askedBy) return true;
  const last = await lastReading(ctx);
  if (last && (last.stage !== "cleared" || elapsed(last.askedAt, ctx.now()) < EVERY)) return false;
  return (await listRules(ctx, "offered")).filter(({ suggested }) => suggested).length < MOST_OPEN;
}

/** Gives the company's reader a digest. Returns a sentence of plain text on how far that got. */
export async function askReader(
  ctx: CompanyContext,
  digest: Digest,
  askedBy?: string,
): Promise<string | undefined> {
  const agent = readerAgent(ctx);
  if (!agent) return undefined;
  const { name } = agent;
  if (digest.sources.length === 0) return `${name} was not asked for rules: no public channel has a message.`;
  return ctx.locks.exclusive(readingLock(ctx), async () => {
    const last = await lastReading(ctx);
    if (last && last.stage !== "cleared")
      return `${name} was not asked again: the last reading${last.task ? `, ${last.task.identifier},` : ""} is not over.`;
    const [askedAt, digestHash] = [ctx.now(), fingerprint(digest.text)];
    const reading: ReaderRound = {
      stage: "handing_over",
      askedAt,
      agent,
      digestHash,
      sources: digest.sources,
      write: UNSENT,
    };
    if (!askedBy && last?.digestHash === digestHash) {
      await save(ctx, last, { askedAt });
      return `${name} was not asked for rules: nothing new was written.`;
    }
    const size = plural(digest.sources.length, "message");
    await inTransaction(ctx, async (tx) => {
      await writeState(tx, STATE, reading);
      const detail = `${name} is given a digest of ${size} from Slack.`;
      await recordAudit(tx, { actor: askedBy ?? "kiki", action: "reader.asked", detail });
    });
    undelivered.set(ctx.company.id, digest.text);
    await handOver(ctx, reading);
    if (reading.stage === "waiting")
      return `${name} was given ${size} to read, as ${reading.task?.identifier}. The channel will hear what it suggests.`;
    return reading.stage === "failed"
      ? `${name} could not be asked for rules. The channel is told why.`
      : `Paperclip has not confirmed the task for ${name}. The channel will hear what comes of it.`;
  });
}

/** Takes an open reading as far as it can go. It needs no reader to be set: a digest may be left to delete. */
export async function followReading(ctx: CompanyContext): Promise<void> {
  if (((await lastReading(ctx))?.stage ?? "cleared") === "cleared") return;
  await ctx.locks.ifFree(readingLock(ctx), async () => {
    const reading = await lastReading(ctx);
    if (reading?.stage === "handing_over") await handOver(ctx, reading);
    if (reading?.stage === "waiting") await collectAnswer(ctx, reading);
    if (reading?.stage === "answered" || reading?.stage === "failed") await takeDigestBack(ctx, reading);
  });
}

/** The task stays in the backlog until its digest is there. Each step is looked for before it is sent. */
async function handOver(ctx: CompanyContext, reading: ReaderRound): Promise<void> {
  const { paperclip, company } = ctx;
  const { agent, askedAt } = reading;
  if (nextTry(reading.write, ctx.now()).kind === "wait") return;
  try {
    const title = taskTitle(askedAt);
    const task = reading.task && (await getVisibleIssue(paperclip, company.id, reading.task.id));
    if (reading.task && task?.status !== "backlog") return await startWaiting(ctx, reading);

    const base = task && (await findDocument(paperclip, task.id, DIGEST_DOCUMENT));
    const body =
      base && fingerprint(base.body) === reading.digestHash ? base.body : undelivered.get(company.id);
    if (readerAgent(ctx)?.id !== agent.id) return await fail(ctx, reading, "it is no longer the reader");
    if (!body || fingerprint(body) !== reading.digestHash)
      return await fail(ctx, reading, "Kiki stopped before Paperclip had the digest");
    if (unavailability(await getAgent(paperclip, agent.id)))
      return await fail(ctx, reading, "it is paused or cannot run");
    // After a lost database, nothing else remembers the task before this one.
    const earlier = (await findTasks(ctx)).find((each) => each.title !== title);
    if (earlier) await clearTask(ctx, earlier.id, "cancelled");

    const key = `kiki-reading:${askedAt.toISOString()}`;
    const wanted = {
      title,
      description: READER_PROMPT,
      status: "backlog",
      assigneeAgentId: agent.id,
    } as const;
    const given = await orderTask(ctx, key, async () => wanted);
    if (given.kind === "refused")
      return await fail(ctx, reading, `it could not be given the task (${given.reason})`);
    if (given.kind === "pending") return;
    const issueId = given.issue.id;
    await save(ctx, reading, { task: given.issue });
    if (base?.body !== body)
      await putDocument(paperclip, issueId, { key: DIGEST_DOCUMENT, title: "Digest of Slack", body, base });
    const action = { do: "wake" as const, move: { status: "todo" }, expect: { statuses: ["backlog"] } };
    const start = await giveOrder(ctx, { key: `${key}:start`, kind: "task", issueId, action });
    if (!start || progressOf(start) === "pending") return;
    if (progressOf(start) === "landed") await startWaiting(ctx, reading);
    else await fail(ctx, reading, `the task could not be started (${outcomeOf(start)?.words})`);
  } catch (err) {
    if (!(err instanceof PaperclipError)) throw err;
    ctx.log.warn({ err }, "The reader could not be given its task");
    if (err.outcome === "refused" || elapsed(askedAt, ctx.now()) > ANSWER_WITHIN)
      return fail(ctx, reading, `Paperclip did not take the task (${err.reason})`);
    await save(ctx, reading, { write: failed(reading.write, err.outcome, ctx.now(), BACKOFF) });
  }
}

async function startWaiting(ctx: CompanyContext, reading: ReaderRound): Promise<void> {
  await save(ctx, reading, { stage: "waiting", write: UNSENT });
  undelivered.delete(ctx.company.id);
}

async function collectAnswer(ctx: CompanyContext, reading: ReaderRound): Promise<void> {
  const { paperclip, company } = ctx;
  const task = reading.task && (await getVisibleIssue(paperclip, company.id, reading.task.id));
  if (!task) return fail(ctx, reading, "the task was hidden or deleted");
  if (task.status === "cancelled") return fail(ctx, reading, "the task was cancelled");
  const isOverdue = elapsed(reading.askedAt, ctx.now()) > ANSWER_WITHIN;
  // While it works, its answer may be a draft.
  if (["todo", "in_progress"].includes(task.status) && !isOverdue) return;
  const answer = await findAnswer(ctx, task.id);
  if (!answer) {
    if (task.status === "done" && elapsed(task.updatedAt, ctx.now()) > LAST_WORDS_WITHIN)
      await fail(ctx, reading, "it finished without an answer in the form that Kiki asked for");
    else if (isOverdue) await fail(ctx, reading, "it gave no answer within a day");
    return;
  }
  const digest = await findDocument(paperclip, task.id, DIGEST_DOCUMENT);
  if (!digest || fingerprint(digest.body) !== reading.digestHash)
    return fail(ctx, reading, "the digest was changed or deleted, so Kiki cannot check the answer's quotes");

  const checked = checkAnswer(answer, { text: digest.body, sources: reading.sources });
  await changeProfile(ctx, "kiki", async (profile, tx) => {
    const offered = await offerSuggestions(tx, reading.agent.name, checked.suggestions);
    await end(tx, reading, "answered", answerSummary(reading, checked, offered));
    return { profile, changes: [] };
  });
}

function answerSummary(
  { sources }: ReaderRound,
  { suggestions, unfounded, unusable }: CheckedAnswer,
  offered: number,
): string {
  const inAll = suggestions.length + unfounded + unusable;
  return sentences(
    `was given ${plural(sources.length, "Slack message")}, and made ${inAll > 0 ? plural(inAll, "suggestion") : "no suggestion"}.`,
    offered > 0 && `${offered} got a card, on which an approver decides.`,
    suggestions.length > offered && `${suggestions.length - offered} had a card before.`,
    unfounded > 0 && `Kiki dropped ${unfounded} whose quote is not in the message that it names.`,
    unusable > 0 &&
      `Kiki dropped ${unusable} as incomplete, too long, one too many, or aimed at an AI's instructions.`,
  );
}

function fail(ctx: CompanyContext, reading: ReaderRound, why: string): Promise<void> {
  undelivered.delete(ctx.company.id);
  const words = `was to suggest rules from Slack, but ${inline(why, 400)}. Nothing was changed. \`/kiki learn\` asks again.`;
  return inTransaction(ctx, (tx) => end(tx, reading, "failed", words));
}

/** `words` go on from the reader's name. */
async function end(
  tx: CompanyContext,
  reading: ReaderRound,
  stage: "answered" | "failed",
  words: string,
): Promise<void> {
  const { agent, task, askedAt } = reading;
  const where = task ? ` (${link(issueUrl(tx.paperclip, task.identifier), task.identifier)})` : "";
  await postOnce(tx, `reading:${askedAt.getTime()}`, `*${inline(agent.name)}*${where} ${words}`);
  await save(tx, reading, { stage, sources: [], write: UNSENT });
}

async function takeDigestBack(ctx: CompanyContext, reading: ReaderRound): Promise<void> {
  const { task, stage, askedAt } = reading;
  if (nextTry(reading.write, ctx.now()).kind === "wait") return;
  try {
    if (task) await clearTask(ctx, task.id, stage === "answered" ? "done" : "cancelled");
  } catch (err) {
    if (!(err instanceof PaperclipError) || !task) throw err;
    await save(ctx, reading, { write: failed(reading.write, err.outcome, ctx.now(), BACKOFF) });
    // An outage has a notice of its own.
    if (err.outcome === "not_sent" || (err.outcome === "unknown" && reading.write.failures < 5)) return;
    const advice = `Its document \`${DIGEST_DOCUMENT}\` holds the team's messages. Unlock or delete it in Paperclip. Until then Kiki keeps trying, and asks for no more rules.`;
    return raiseNotice(ctx, {
      key: LEFT_BEHIND,
      kind: "trouble",
      audience: "leads",
      priority: "medium",
      since: askedAt,
      headline: `Kiki cannot delete Slack messages from ${inline(task.identifier)}`,
      blocks: [section(`${advice}\nPaperclip said: ${inline(err.reason)}`)],
      buttons: [linkButton("Open in Paperclip", issueUrl(ctx.paperclip, task.identifier))],
    });
  }
  await inTransaction(ctx, async (tx) => {
    await save(tx, reading, { stage: "cleared", write: UNSENT });
    await resolveNotice(tx, LEFT_BEHIND, "The document is deleted.");
  });
}
