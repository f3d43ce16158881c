import { z } from "zod";
import { readState, writeState } from "../../db/company-state.ts";
import { findMessage } from "../../db/messages.ts";
import { findOrder } from "../../db/orders.ts";
import { findProposal } from "../../db/proposals.ts";
import { findRequest } from "../../db/requests.ts";
import { UserError } from "../base/errors.ts";
import { andList } from "../base/text.ts";
import { timeOfTs } from "../base/time.ts";
import type { CompanyContext } from "../context.ts";
import { refusalForPress } from "../notices/audience.ts";
import { standingNotices } from "../notices/notices.ts";
import { unlessUnavailable } from "../paperclip/error.ts";
import { getVisibleIssue, isClosed, statusWords } from "../paperclip/issues.ts";
import { stageOf } from "../proposals/stage.ts";
import { takeAnswer } from "../requests/answer.ts";
import { controlsFor } from "../requests/controls.ts";
import { type Recorded, recordedIn } from "../requests/record.ts";
import { actions, type Content, section, toContent } from "../slack/blocks.ts";
import type { Press, Reply } from "../slack/controls.ts";
import { replyPrivately } from "../slack/private-reply.ts";
import { escaped, inline, mention } from "../slack/text.ts";
import { isTyped, readThread } from "../slack/threads.ts";
import { aboutFiles, attachFiles, gatherFiles } from "../steering/background.ts";
import { orderByPress } from "../steering/forms.ts";
import { standingOf } from "../steering/receipts.ts";
import { askAbout } from "../work/ask.ts";
import { awaitWords } from "../work/hear-back.ts";
import { allows, type Right, rightOn } from "../work/rights.ts";
import { type ThreadTopic, topicOfThread } from "../work/threads.ts";
import { sendTypedButton, type TypedValue } from "./controls.ts";
import { showTo } from "./drafts.ts";
import { type Heard, isOld, keyOf, wordsIn } from "./heard.ts";
import { answerIn } from "./reading.ts";

// Words typed in the thread of an issue's card or DM. They reply, answer or ask, and never approve or accept.

/** In the payload of Kiki's answer: the request that the words are being taken to. */
export const IS_UNDER_WAY = "answering";

/** How the words came to be sent: as they were typed, or by a button under them. */
type Occasion = "typed" | "confirmed" | "reopening";

function threadOf({ channelId, ts, thread_ts: threadTs = ts }: Heard): {
  channelId: string;
  threadTs: string;
} {
  return { channelId, threadTs };
}

function withButton(
  { company }: CompanyContext,
  heard: Heard,
  text: string,
  label: string,
  reopens = false,
): Content {
  const button = sendTypedButton.button(company.id, label, { ...threadOf(heard), ts: heard.ts, reopens });
  return { text, blocks: [section(text), actions(button)] };
}

/** People talk among themselves under a card, so each is told only once that the agent does not hear it. */
export async function offerToSend(
  ctx: CompanyContext,
  heard: Heard,
  { issueId }: ThreadTopic,
): Promise<void> {
  const { channelId: channel, threadTs: thread } = threadOf(heard);
  const name = `intake.offered:${channel}:${thread}:${heard.user}`;
  if ((await rightOn(ctx, heard.user, issueId)) !== "steer") return;
  await ctx.locks.exclusive(name, async () => {
    if (await readState(ctx, name, z.boolean())) return;
    await writeState(ctx, name, true);
    const text = `The agent does not read this thread. To reach it, begin a message with ${mention(ctx.slack.self.userId)}.`;
    await replyPrivately(
      ctx.slack,
      heard.user,
      { channel, thread },
      withButton(ctx, heard, text, "Send to the agent"),
    );
  });
}

/** The caller holds the message's lock. */
export async function answerAboutIssue(
  ctx: CompanyContext,
  heard: Heard,
  topic: ThreadTopic,
  occasion: Occasion = "typed",
): Promise<void> {
  const say = (reply: string | Content): Promise<void> =>
    showTo(ctx, { key: keyOf(heard), userId: heard.user, thread: threadOf(heard) }, reply);
  await say(
    await passOn(ctx, heard, topic, occasion, say).catch((error) => {
      if (error instanceof UserError) return `Your words were not sent. ${escaped(error.message)}`;
      throw error;
    }),
  );
}

export async function sendTyped({ ctx, userId, value }: Press<TypedValue>): Promise<Reply | undefined> {
  const { channelId, threadTs, ts, reopens } = value;
  const message = (await readThread(ctx.slack, value, { oldest: ts, latest: ts })).find(
    (one) => one.ts === ts,
  );
  const topic = await topicOfThread(ctx, channelId, threadTs);
  if (!message || !isTyped(message) || !topic) return "That message is gone, so nothing was sent.";
  if (message.user !== userId) return "Only whoever wrote those words can send them.";
  const heard = { ...message, user: userId, channelId };
  return ctx.locks.exclusive(keyOf(heard), async () => {
    const answer = await findMessage(ctx, keyOf(heard));
    if (answer?.content.payload?.sent) return "Those words were dealt with already. The thread says how.";
    await answerAboutIssue(ctx, heard, topic, reopens ? "reopening" : "confirmed");
    return undefined;
  });
}

function sent(reply: Reply): Content {
  const { text, blocks } = toContent(reply);
  return { text, blocks, payload: { sent: true } };
}

async function passOn(
  ctx: CompanyContext,
  heard: Heard,
  { issueId, noticeKey }: ThreadTopic,
  occasion: Occasion,
  say: (reply: Content) => Promise<void>,
): Promise<string | Content> {
  const { user: userId } = heard;
  const key = keyOf(heard);
  const given = await findOrder(ctx, `${key}:${issueId}`);
  if (given) return sent(standingOf(given));
  const [words, question, ownRight] = await Promise.all([
    wordsIn(ctx.slack, heard),
    openQuestion(ctx, heard, issueId),
    rightOn(ctx, userId, issueId),
  ]);
  // A deputy may act on the notice that they were sent.
  const right: Right =
    noticeKey && !(await refusalForPress(ctx, userId, "change", noticeKey)) ? "steer" : ownRight;
  if (!question && !allows(right, "reply"))
    return "Your words were not sent. Only leads, approvers and whoever asked for this work can write to its agent.";
  if (!words) return "There were no words to send. Write what the agent should know.";

  // While Paperclip is down the words are saved all the same, and their order finds out.
  const issue = await unlessUnavailable(getVisibleIssue(ctx.paperclip, ctx.company.id, issueId));
  const proposal = await findProposal(ctx, issueId);
  const isReopening = issue && isClosed(issue.status) && !question;
  if (isReopening) {
    const closed = `${inline(issue.identifier)} is ${statusWords(issue.status)}, so your words were not sent, and no run began.`;
    // Only a new decision brings a rejected proposal back.
    if (right !== "steer" || (proposal && ["rejected", "withdrawn"].includes(stageOf(proposal))))
      return closed;
    if (occasion !== "reopening") return withButton(ctx, heard, closed, "Reopen with these words", true);
  }
  if (occasion === "typed" && isOld(ctx, heard)) {
    const text = `${mention(userId)}, you wrote this over an hour ago, while Kiki was not listening. It has not been sent.`;
    return withButton(ctx, heard, text, "Send it now");
  }
  const place = { ...threadOf(heard), orDm: userId };
  const noFiles = heard.files.length > 0 ? " Your files did not go along." : "";
  if (question) return answer(ctx, heard, question, words, say, noFiles);
  if (proposal && stageOf(proposal) === "undecided") {
    const trouble = await askAbout({ id: key, ctx, userId }, issueId, words, place);
    return sent(
      trouble ??
        `Kiki is asking about this, and the answer comes here. The proposal still waits for a decision.${noFiles}`,
    );
  }

  const gathered = await gatherFiles(ctx, heard.files);
  const { attachmentIds, attached, leftOut } = await attachFiles(ctx, issueId, gathered.files);
  const opening = isReopening
    ? "this issue was closed, and has been reopened with a message for you."
    : "there is a message for you.";
  const reopen = isReopening && { move: { status: "todo" }, expect: { statuses: ["done", "cancelled"] } };
  await awaitWords(ctx, { key: `${key}:${issueId}`, issueId, userId, place });
  const toldInPassing = await orderByPress({ id: key, ctx, userId, noticeKey }, [
    {
      ...{
        issue: issue ?? { id: issueId },
        kind: "reply",
        words,
        did: isReopening ? "reopened it" : "replied",
      },
      done: isReopening ? "It is open again." : undefined,
      action: { do: "wake", say: `${opening} ${aboutFiles(attached)}`.trim(), attachmentIds, ...reopen },
    },
  ]);
  const order = await findOrder(ctx, `${key}:${issueId}`);
  const missing = [...gathered.leftOut, ...leftOut]
    .map((line) => `\nNot sent: ${inline(line, 250)}`)
    .join("");
  return sent(
    `${order ? standingOf(order) : ""}${toldInPassing ? "" : " Your DM with Kiki has the rest."}${missing}`,
  );
}

type Question = Pick<Recorded, "row"> & { request?: Recorded["request"] };

/** The issue's only open request, if it is one question that was asked before the words, and is theirs to answer. */
async function openQuestion(
  ctx: CompanyContext,
  heard: Heard,
  issueId: string,
): Promise<Question | undefined> {
  const begun = (await findMessage(ctx, keyOf(heard)))?.content.payload?.[IS_UNDER_WAY];
  const [notice, another] = await standingNotices(ctx, { prefix: "request:interaction:", issueId });
  const key = begun ? String(begun) : !another && notice?.key;
  const row = key ? await findRequest(ctx, key) : undefined;
  const request = recordedIn(row)?.request;
  if (row && begun) return { row, request };
  if (
    !row ||
    !request ||
    !onlyQuestionOf(request) ||
    row.answer ||
    request.since > Number(timeOfTs(heard.ts)) + ctx.paperclip.clockSkew
  )
    return undefined;
  return (await refusalForPress(ctx, heard.user, controlsFor(request).form.access, row.key))
    ? undefined
    : { row, request };
}

function onlyQuestionOf({ ask }: Recorded["request"]): Parameters<typeof answerIn>[1] | undefined {
  const questions =
    ask.kind === "interaction" && ask.card.kind === "ask_user_questions" ? ask.card.payload.questions : [];
  return questions.length === 1 ? questions[0] : undefined;
}

async function answer(
  ctx: CompanyContext,
  heard: Heard,
  { row, request }: Question,
  words: string,
  say: (reply: Content) => Promise<void>,
  noFiles: string,
): Promise<string | Content> {
  const question = request && onlyQuestionOf(request);
  if (!question) return sent(`That question is settled. ${row.outcome ?? ""}`);
  const choice = answerIn(words, question);
  if (!choice) {
    const labels = andList(question.options.map(({ label }) => `“${inline(label, 60)}”`));
    return `Your words were not sent, as the agent's question takes only its own choices: ${labels}. Type one, or use its buttons.`;
  }
  // Saved first: after a crash the question may be closed, and the words would be sent again as a reply.
  await say({ text: "Kiki is passing on your answer.", payload: { [IS_UNDER_WAY]: row.key } });
  const value = { key: row.key, version: row.version, verb: "answer" as const };
  const declined = await takeAnswer(
    { id: keyOf(heard), ctx, userId: heard.user, value, answers: {}, selections: {} },
    () => choice,
  );
  if (declined) return sent(declined);
  const saved = recordedIn(await findRequest(ctx, row.key))?.answer;
  const state =
    saved && !saved.landed
      ? "Paperclip has not confirmed it yet. Kiki sends it once, and tells you if that fails."
      : "Paperclip has it.";
  return sent(`Kiki took that as your answer to the agent's question. ${state}${noFiles}`);
}
