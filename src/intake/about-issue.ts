import { z } from "zod";
import { readState, writeState } from "../../db/company-state.ts";
import { findMessage } from "../../db/messages.ts";
import { findOrder } from "../../db/orders.ts";
import { issueOfCard } from "../../db/proposal-lists.ts";
import { findProposal } from "../../db/proposals.ts";
import { UserError } from "../base/errors.ts";
import { fingerprint } from "../base/fingerprint.ts";
import { sentences } from "../base/text.ts";
import type { CompanyContext } from "../context.ts";
import { refusalForPress } from "../notices/audience.ts";
import { standingNotices } from "../notices/notices.ts";
import { unlessUnavailable } from "../paperclip/error.ts";
import { getVisibleIssue, isClosed, statusWords } from "../paperclip/issues.ts";
import { type Stage, stageOf } from "../proposals/stage.ts";
import { actions, type Content, section } from "../slack/blocks.ts";
import type { Press, Reply } from "../slack/controls.ts";
import { replyPrivately } from "../slack/private-reply.ts";
import { escaped, inline, mention } from "../slack/text.ts";
import { isTyped, readThread } from "../slack/threads.ts";
import { aboutFiles, attachFiles, gatherFiles } from "../steering/background.ts";
import { orderByPress, orderKeyOfPress, replyOf, type Wanted } from "../steering/forms.ts";
import { standingOf } from "../steering/receipts.ts";
import { askAbout } from "../work/ask.ts";
import { awaitWords } from "../work/hear-back.ts";
import { allows, type Right, rightOn } from "../work/rights.ts";
import { reopeningOf } from "../work/steer.ts";
import { type ThreadTopic, topicOfThread } from "../work/threads.ts";
import { sendTypedButton, type TypedValue } from "./controls.ts";
import {
  answerInThread,
  type Heard,
  isOld,
  keyOf,
  settled,
  threadOf,
  withoutFiles,
  wordsIn,
} from "./heard.ts";
import { answerQuestion, openQuestion } from "./typed-answer.ts";

// Words typed in the thread of an issue's card or DM. They reply, answer or ask, and never approve or accept.

/** How the words came to be sent: as they were typed, or by a button under them. */
type Occasion = "typed" | "confirmed" | "reopening";

const OFFERED = "intake.offered";
const OFFERS_REMEMBERED = 1000;
const GOES_ALONG = "This thread goes along to the agent when the proposal is assigned.";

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

async function stageIfProposal(ctx: CompanyContext, issueId: string): Promise<Stage | undefined> {
  const proposal = await findProposal(ctx, issueId);
  return proposal && stageOf(proposal);
}

/** People talk among themselves under a card, so each is told only once that the agent does not hear it. */
export async function offerToSend(
  ctx: CompanyContext,
  heard: Heard,
  { issueId, messageKey }: ThreadTopic,
): Promise<void> {
  // Slack shows a private message only to someone who is still there.
  if (isOld(ctx, heard) || (await rightOn(ctx, heard.user, issueId)) !== "steer") return;
  const stage = issueOfCard(messageKey) && (await stageIfProposal(ctx, issueId));
  if (stage === "approved") return;
  const { channelId: channel, threadTs: thread } = threadOf(heard);
  const offer = fingerprint([channel, thread, heard.user], 12);
  const isNew = await ctx.locks.exclusive(`${OFFERED}:${ctx.company.id}`, async () => {
    const made = (await readState(ctx, OFFERED, z.array(z.string()))) ?? [];
    if (made.includes(offer)) return false;
    await writeState(ctx, OFFERED, [...made, offer].slice(-OFFERS_REMEMBERED));
    return true;
  });
  if (!isNew) return;
  const kiki = mention(ctx.slack.self.userId);
  const text =
    stage === "undecided"
      ? `${GOES_ALONG} To ask about it now, begin a message with ${kiki}.`
      : `The agent does not read this thread. To reach it, begin a message with ${kiki}.`;
  await replyPrivately(
    ctx.slack,
    heard.user,
    { channel, thread },
    withButton(ctx, heard, text, "Send to the agent"),
  );
}

/** The caller holds the message's lock. */
export async function answerAboutIssue(
  ctx: CompanyContext,
  heard: Heard,
  topic: ThreadTopic,
  occasion: Occasion = "typed",
): Promise<void> {
  const answer = await passOn(ctx, heard, topic, occasion).catch((error) => {
    if (error instanceof UserError) return `Your words were not sent. ${escaped(error.message)}`;
    throw error;
  });
  await answerInThread(ctx, heard, answer);
}

export async function sendTyped({ ctx, userId, value }: Press<TypedValue>): Promise<Reply | undefined> {
  const { channelId, threadTs, ts, reopens } = value;
  const around = await readThread(ctx.slack, value, { oldest: ts, latest: ts });
  const message = around.find((one) => one.ts === ts);
  const topic = await topicOfThread(ctx, channelId, threadTs);
  if (!message || !isTyped(message) || !topic) return "That message is gone, so nothing was sent.";
  if (message.user !== userId) return "Only whoever wrote those words can send them.";
  const heard = { ...message, user: userId, channelId };
  return ctx.locks.exclusive(keyOf(heard), async () => {
    const answer = await findMessage(ctx, keyOf(heard));
    if (answer?.content.payload?.settled) return "Those words were dealt with already. The thread says how.";
    await answerAboutIssue(ctx, heard, topic, reopens ? "reopening" : "confirmed");
    return undefined;
  });
}

/** Returns what to tell the person. */
async function passOn(
  ctx: CompanyContext,
  heard: Heard,
  topic: ThreadTopic,
  occasion: Occasion,
): Promise<string | Content> {
  const { issueId, noticeKey, messageKey } = topic;
  const { user: userId } = heard;
  const given = await findOrder(ctx, orderKeyOfPress(keyOf(heard), issueId));
  if (given) return settled(standingOf(given));
  const [words, question, ownRight, stage] = await Promise.all([
    wordsIn(ctx.slack, heard),
    openQuestion(ctx, heard, issueId),
    rightOn(ctx, userId, issueId),
    stageIfProposal(ctx, issueId),
  ]);
  // A deputy may act on the notice that they were sent.
  const right: Right =
    noticeKey && !(await refusalForPress(ctx, userId, "change", noticeKey, { issueId })) ? "steer" : ownRight;
  if (!question && !allows(right, "reply"))
    return "Your words were not sent. Only leads, approvers, the project's owners and whoever asked for this work can write to its agent.";
  if (!words)
    return `Nothing was sent. Write what the agent should know${heard.files.length > 0 ? ", in one message with the file" : ""}.`;

  // While Paperclip is down the words are saved all the same, and their order finds out.
  const issue = await unlessUnavailable(getVisibleIssue(ctx.paperclip, ctx.company.id, issueId));
  if (issue && isClosed(issue.status) && !question) {
    const closed = `${inline(issue.identifier)} is ${statusWords(issue.status)}, so your words were not sent, and no run began.`;
    // Only a new decision brings a rejected proposal back.
    if (right !== "steer" || stage === "rejected" || stage === "withdrawn") return closed;
    if (occasion !== "reopening") return withButton(ctx, heard, closed, "Reopen with these words", true);
    return reply(ctx, heard, topic, await reopeningOf(ctx, issueId, words));
  }
  if (stage === "approved" && !issue?.assigneeAgentId && issueOfCard(messageKey))
    return `No agent has this yet. ${GOES_ALONG}`;
  if (occasion === "typed" && (heard.edited || isOld(ctx, heard))) {
    const why = isOld(ctx, heard)
      ? "you wrote this over an hour ago, and Kiki has only now seen it"
      : "you edited this";
    return withButton(ctx, heard, `${mention(userId)}, ${why}. It has not been sent.`, "Send it now");
  }
  if (question) return answerQuestion(ctx, heard, question, words);
  if (stage !== "undecided") return reply(ctx, heard, topic, replyOf(issue ?? { id: issueId }, words));
  const trouble = await askAbout({ id: keyOf(heard), ctx, userId }, issueId, words, {
    ...threadOf(heard),
    orDm: userId,
  });
  return settled(
    trouble ?? `The answer will come here. The proposal still waits for a decision.${withoutFiles(heard)}`,
  );
}

async function reply(
  ctx: CompanyContext,
  heard: Heard,
  { issueId, noticeKey }: ThreadTopic,
  wanted: Wanted,
): Promise<Content> {
  const { user: userId } = heard;
  const key = orderKeyOfPress(keyOf(heard), issueId);
  const gathered = await gatherFiles(ctx, heard.files);
  const { attachmentIds, attached, leftOut } = await attachFiles(ctx, issueId, gathered.files);
  const say = sentences("say" in wanted.action && wanted.action.say, aboutFiles(attached));
  const action = { ...wanted.action, say, attachmentIds };
  await awaitWords(ctx, { key, issueId, userId, place: { ...threadOf(heard), orDm: userId } });
  await orderByPress({ id: keyOf(heard), ctx, userId, noticeKey }, [{ ...wanted, action }]);
  const order = await findOrder(ctx, key);
  const isAsking = (await standingNotices(ctx, { prefix: "request:", issueId })).length > 0;
  const told = sentences(
    order && standingOf(order),
    order?.state.is === "behind_run" &&
      `${order.state.canInterrupt ? "*Interrupt now* and *Take back* are" : "*Take back* is"} in Kiki's DM to you.`,
    isAsking && "This approves nothing: the agent's request still waits for a press of its buttons.",
  );
  const missing = [...gathered.leftOut, ...leftOut].map((line) => `Not sent: ${inline(line, 250)}`);
  return settled([told, ...missing].join("\n"));
}
