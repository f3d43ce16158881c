import { findOrder, type Order } from "../../db/orders.ts";
import { claimRequest, findRequest, type RequestRow, updateRequest } from "../../db/requests.ts";
import { UserError } from "../base/errors.ts";
import { failed, nextTry, sending, UNSENT } from "../base/pending-write.ts";
import { withoutSecrets } from "../base/secrets.ts";
import { money, oneLine } from "../base/text.ts";
import type { CompanyContext } from "../context.ts";
import { noticeBlocks, standingNotices } from "../notices/notices.ts";
import { PaperclipError } from "../paperclip/error.ts";
import { readRevision } from "../paperclip/interactions.ts";
import { context, section } from "../slack/blocks.ts";
import type { FieldErrors, Press, Reply } from "../slack/controls.ts";
import { giveBack, withTyped } from "../slack/give-back.ts";
import { readAll } from "../slack/read-all.ts";
import { escaped, unescaped } from "../slack/text.ts";
import { giveOrder, pursue } from "../steering/carry-out.ts";
import { outcomeOf, progressOf } from "../steering/order.ts";
import { awaitWords, placeOfPress } from "../work/hear-back.ts";
import { type Answering, controlsFor, readRequestButton, type Shown } from "./controls.ts";
import { followUp, needsFollowUp } from "./follow-up.ts";
import { formFor, typedIn } from "./forms.ts";
import { type Finding, lookUp } from "./look.ts";
import { answerWords, headlineOf, wantedOf } from "./notice.ts";
import { auditRequest, endRequest, type Recorded, recordedIn, reviseRequest, withRequest } from "./record.ts";
import type { AgentRequest, AnswerChoice, SavedAnswer } from "./request.ts";
import { isAnsweredByOrder, orderKeyOf, sendAnswer, verdictFor } from "./send.ts";
import { answerText, paragraphs, pastTense } from "./words.ts";

// A person's answer, from the press until Paperclip has it or the person has it back.

/** Why an answer was not sent, as mrkdwn. */
interface Declined {
  reason: string;
  showsNew?: true;
}

const CHANGED: Declined = {
  reason: "This request changed after it was shown to you, so nothing was sent.",
  showsNew: true,
};
/** Paperclip answers 409 while it syncs an issue's workspace. With the backoff, this is some five minutes. */
const BUSY_TRIES = 10;

export async function openAnswerForm(press: Press<Answering>): Promise<Reply | undefined> {
  const { ctx, value } = press;
  const shown = stillShown(await findRequest(ctx, value.key), value);
  if ("reason" in shown) return handBack(ctx, press.userId, value.key, shown, []);
  const form = formFor(shown.request, value.verb);
  const blocks = [context(headlineOf(ctx, shown.request)), ...form.blocks];
  await press.openForm(controlsFor(shown.request).form.form(ctx.company.id, value, { ...form, blocks }));
  return undefined;
}

export async function checkAnswerForm(press: Press<Answering>): Promise<FieldErrors | undefined> {
  const shown = stillShown(await findRequest(press.ctx, press.value.key), press.value);
  return "reason" in shown ? undefined : formFor(shown.request, press.value.verb).read(press).errors;
}

export function answerByButton(press: Press<Answering>): Promise<Reply | undefined> {
  const { verb, option } = press.value;
  return takeAnswer(press, ({ ask }) => {
    const [question] =
      ask.kind === "interaction" && ask.card.kind === "ask_user_questions" ? ask.card.payload.questions : [];
    const picked = question?.options.filter(({ freeText }) => !freeText)[option ?? -1];
    return { verb, parts: question && picked ? [{ id: question.id, optionIds: [picked.id] }] : [] };
  });
}

export function answerByForm(press: Press<Answering>): Promise<Reply | undefined> {
  const { verb } = press.value;
  return takeAnswer(press, (request) => {
    const { errors = {}, ...filled } = formFor(request, verb).read(press);
    const [problem] = Object.values(errors);
    if (problem) throw new UserError(`Nothing was sent. ${problem}`);
    return { verb, ...filled };
  });
}

export async function takeAnswer(
  press: Omit<Press<Answering>, "openForm">,
  choiceFor: (request: AgentRequest) => AnswerChoice,
): Promise<Reply | undefined> {
  const { ctx, userId, value } = press;
  const { name } = await ctx.slack.people.get(userId);
  const declined = await withRequest(ctx, value.key, async (row) => {
    const shown = stillShown(row, value);
    if ("reason" in shown) return shown;
    const answer = {
      by: { id: userId, name },
      at: ctx.now().getTime(),
      choice: choiceFor(shown.request),
      write: UNSENT,
    };
    return advanceAnswer(ctx, shown, answer);
  });
  return declined && handBack(ctx, userId, value.key, declined, typedIn(press));
}

/** The first answer stands, and only for the text that was shown. */
function stillShown(row: RequestRow | undefined, { version }: Shown): Recorded | Declined {
  const recorded = recordedIn(row);
  if (!row)
    return {
      reason:
        "Kiki does not know this request now, so nothing was sent. If it still waits, try again in a minute.",
    };
  if (!recorded) return tooLate(row.outcome ?? "");
  if (recorded.answer) return tooLate(answerWords(recorded.request, recorded.answer));
  return row.version === version && !recorded.request.notInSlack ? recorded : CHANGED;
}

function tooLate(outcome: string): Declined {
  return { reason: `This was already settled, so nothing more was sent.\n${outcome}` };
}

async function handBack(
  ctx: CompanyContext,
  userId: string,
  key: string,
  declined: Declined,
  typed: string[],
): Promise<Reply> {
  const [notice] = declined.showsNew ? await standingNotices(ctx, { key }) : [];
  const blocks = [
    section(declined.reason),
    ...(notice ? [context("It now reads:"), ...(await noticeBlocks(ctx, notice, userId))] : []),
  ];
  return withTyped({ text: declined.reason, blocks }, ...typed);
}

/** Goes on with an answer that an outage, a lost reply or a restart left on its way. */
export function continueAnswer(ctx: CompanyContext, key: string): Promise<void> {
  return withRequest(ctx, key, async (row) => {
    const recorded = recordedIn(row);
    if (recorded?.answer?.landed) await followUp(ctx, recorded, recorded.answer);
    else if (recorded?.answer) await advanceAnswer(ctx, recorded, recorded.answer);
  });
}

/** Looks, and then sends if that is still right. `recorded.answer` is set unless the person is still waiting. */
async function advanceAnswer(
  ctx: CompanyContext,
  recorded: Recorded,
  answer: SavedAnswer,
): Promise<Declined | undefined> {
  const { row, request } = recorded;
  const keep = async (write: SavedAnswer["write"]): Promise<undefined> => {
    await reviseRequest(ctx, recorded, request, { ...answer, write });
  };
  const order =
    recorded.answer && isAnsweredByOrder(request) && (await findOrder(ctx, orderKeyOf(request, answer)));
  if (order) return settleByOrder(ctx, recorded, answer, await pursue(ctx, order));
  const lookedAt = ctx.now();
  const found = await tryLookUp(ctx, request, answer);
  if (!found) return recorded.answer ? undefined : keep(answer.write);
  const next = nextTry(answer.write, lookedAt);
  if (found.is !== "landed" && next.kind === "wait") return undefined;
  if (found.is !== "open") return settle(ctx, recorded, answer, found);

  const spent = found.request.ask.kind === "budget" ? found.request.ask.policy.observedAmount : 0;
  if (answer.choice.cents !== undefined && answer.choice.cents <= spent) {
    const reason = `${money(spent)} has been spent by now, so ${money(answer.choice.cents)} would not be enough. Nothing was changed.`;
    return settle(ctx, recorded, answer, { is: "refused", request: found.request, reason });
  }

  const write = isAnsweredByOrder(request) ? UNSENT : sending(answer.write, ctx.paperclip.timeout, ctx.now());
  const sent = { ...answer, write };
  if (recorded.answer) await updateRequest(ctx, row.id, { answer: sent });
  else if (!(await claimRequest(ctx, row, sent))) return tooLate("Someone else answered at the same moment.");
  if (isAnsweredByOrder(request))
    return settleByOrder(
      ctx,
      recorded,
      sent,
      await giveOrder(ctx, verdictFor(found.request, sent, found.placement)),
    );
  const result = await sendAnswer(ctx, found.request, sent).catch((error) => {
    if (error instanceof PaperclipError) return error;
    throw error;
  });

  if (result instanceof PaperclipError && result.outcome !== "refused") {
    ctx.log.warn({ err: result, key: row.key }, "An answer has not reached Paperclip yet");
    return keep(failed(sent.write, result.outcome, ctx.now()));
  }
  if (!(result instanceof PaperclipError) && result.is === "landed")
    return settle(ctx, recorded, sent, result);
  // Most likely someone else was first. Paperclip says who.
  const after = await tryLookUp(ctx, request, answer);
  if (after && after.is !== "open") return settle(ctx, recorded, answer, after);
  const isBusy =
    result instanceof PaperclipError &&
    result.status === 409 &&
    !result.code &&
    request.ask.kind === "interaction";
  if (!after || (isBusy && answer.write.failures < BUSY_TRIES))
    return keep(failed(sent.write, "not_sent", ctx.now()));
  const why =
    result instanceof PaperclipError ? escaped(result.reason, 500) : "it changed at the same moment";
  return settle(ctx, recorded, answer, {
    is: "refused",
    request,
    reason: `Paperclip refused your answer: ${why}`,
  });
}

async function settleByOrder(
  ctx: CompanyContext,
  recorded: Recorded,
  answer: SavedAnswer,
  order: Order | undefined,
): Promise<Declined | undefined> {
  const { request } = recorded;
  if (order && progressOf(order) === "landed")
    return settle(ctx, recorded, answer, { is: "landed", at: ctx.now() });
  const outcome = order && outcomeOf(order);
  // Most likely someone else was first. Paperclip says who.
  const after = outcome && (await tryLookUp(ctx, request, answer));
  if (!outcome || !after) return void (await reviseRequest(ctx, recorded, request, answer));
  return settle(
    ctx,
    recorded,
    answer,
    after.is === "open" ? { is: "refused", request, reason: escaped(outcome.words) } : after,
  );
}

/** Undefined if Paperclip cannot say now. */
async function tryLookUp(
  ctx: CompanyContext,
  request: AgentRequest,
  answer: SavedAnswer,
): Promise<Exclude<Finding, { is: "unclear" }> | undefined> {
  try {
    const found = await lookUp(ctx, request, answer);
    return found.is === "unclear" ? undefined : found;
  } catch (err) {
    if (!(err instanceof PaperclipError)) throw err;
    ctx.log.warn({ err, key: request.key }, "An answer waits until Paperclip can be read");
    return undefined;
  }
}

type Settled =
  Exclude<Finding, { is: "open" | "unclear" }> | { is: "refused"; request: AgentRequest; reason: string };

async function settle(
  ctx: CompanyContext,
  recorded: Recorded,
  answer: SavedAnswer,
  found: Settled,
): Promise<Declined | undefined> {
  if (found.is === "landed") return recordLanding(ctx, recorded, answer, found.at);
  const { row, request } = recorded;
  const declined =
    found.is === "ended"
      ? tooLate(found.outcome)
      : found.is === "changed"
        ? CHANGED
        : { reason: found.reason };
  // A person who is no longer waiting gets the reason and their words by DM.
  const tell = async (tx: CompanyContext): Promise<void> => {
    const detail = `${answer.by.name} ${pastTense(answer.choice, request.ask)}, but it was not sent. ${unescaped(declined.reason)}`;
    await auditRequest(tx, recorded, answer.by.id, "not_sent", oneLine(detail, 400));
    if (!recorded.answer) return;
    const reason = `Your answer did not go through: ${headlineOf(tx, request)}\n${declined.reason}`;
    const typed = [answer.choice.note, ...answer.choice.parts.map(({ text }) => text)].flatMap(
      (text) => text ?? [],
    );
    await giveBack(tx, `answer-returned:${row.key}:${answer.at}`, answer.by.id, reason, typed);
  };
  if (found.is === "ended") await endRequest(ctx, recorded, found.outcome, tell);
  else await reviseRequest(ctx, recorded, found.request, undefined, tell);
  return declined;
}

async function recordLanding(
  ctx: CompanyContext,
  recorded: Recorded,
  answer: SavedAnswer,
  at: Date,
): Promise<undefined> {
  const { row, request } = recorded;
  const { by, choice } = answer;
  const now = ctx.now();
  const said = oneLine(withoutSecrets(answerText(choice, request.ask)), 200);
  const subject = request.subject ? `: "${request.subject}"` : "";
  const detail = `${unescaped(wantedOf(request))}${subject}. ${by.name} ${pastTense(choice, request.ask)}${said ? `: ${said}` : "."}`;
  const record = async (tx: CompanyContext): Promise<void> => {
    await updateRequest(tx, row.id, { settledAt: now, verb: choice.verb });
    await auditRequest(tx, recorded, by.id, "answered", detail);
    const issueId = request.ask.kind !== "budget" && needsFollowUp(request, choice) && request.issues[0]?.id;
    if (!issueId) return;
    const place = await placeOfPress(tx, { userId: by.id, noticeKey: request.key });
    // A run can begin before Kiki learns that the answer has landed.
    const since = new Date(Math.min(answer.at, at.getTime()));
    await awaitWords(tx, {
      key: `answer:${orderKeyOf(request, answer)}`,
      issueId,
      userId: by.id,
      place,
      since,
    });
  };
  const landed = { ...answer, landed: { at: at.getTime(), seenAt: now.getTime() } };
  if (needsFollowUp(request, choice)) await reviseRequest(ctx, recorded, request, landed, record);
  else await endRequest(ctx, recorded, `${answerWords(request, answer)}${afterword(choice)}`, record);
  return undefined;
}

function afterword({ verb }: AnswerChoice): string {
  return verb === "keep_paused" ? " To resume it later, raise its budget in Paperclip." : "";
}

/** The agent's words, and the document at the revision that an answer accepts. */
export function readWholeRequest(press: Press<Shown>): Promise<undefined> {
  const { ctx, value } = press;
  return readAll(press, readRequestButton, async () => {
    const recorded = recordedIn(await findRequest(ctx, value.key));
    if (!recorded)
      throw new UserError("This request has ended, and Kiki has not kept its text. Paperclip has it.");
    const { request, row } = recorded;
    const document = request.ask.kind === "interaction" ? request.ask.document : undefined;
    const text = document && (await readRevision(ctx.paperclip, document));
    if (document && text === undefined)
      throw new UserError("Paperclip no longer has that revision of the document.");
    const changed =
      row.version === value.version
        ? ""
        : "\nIt has changed since the message that you came from. This is the new text.";
    return {
      title: "Read all",
      intro: headlineOf(ctx, request) + changed,
      markdown: paragraphs(request.words, text && "---", text),
    };
  });
}
