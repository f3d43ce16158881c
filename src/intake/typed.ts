import { findMessage } from "../../db/messages.ts";
import { UserError } from "../base/errors.ts";
import type { CompanyContext, Kiki } from "../context.ts";
import { PaperclipError } from "../paperclip/error.ts";
import { refusalFor } from "../slack/access.ts";
import { context, section, toContent } from "../slack/blocks.ts";
import { isDirectChannel } from "../slack/channels.ts";
import { answerCommand, pickCompany } from "../slack/commands/dispatch.ts";
import { pageOf } from "../slack/commands/paging.ts";
import type { Subcommand } from "../slack/commands/subcommand.ts";
import { issuePrefixOf, typedWords } from "../slack/commands/typed-text.ts";
import { explainFailure } from "../slack/private-reply.ts";
import { escaped } from "../slack/text.ts";
import { type ThreadTopic, topicOfThread } from "../work/threads.ts";
import { answerAboutIssue, offerToSend } from "./about-issue.ts";
import { draftMessage } from "./draft-message.ts";
import { makeDraft, showTo } from "./drafts.ts";
import { type Heard, IS_UNDER_WAY, isAddressed, isOld, keyOf, withoutMention, wordsIn } from "./heard.ts";
import { isCommand } from "./reading.ts";

// Where a typed message goes. Slack sends every message of Kiki's channels, so most end here, unread and unlogged.

export interface Listening {
  kiki: Kiki;
  subcommands: readonly Subcommand[];
}

const HOW_TO_GIVE =
  "Write `@Kiki` and what is to be done, and you get a draft to start. `/kiki help` has the rest.";
const IF_IT_IS_WORK = "Kiki took that for a command. If it is work for an agent, write it after `/kiki new`.";

/** Safe to repeat, in any process. Throws if the message has to be taken up again. */
export async function hear(listening: Listening, heard: Heard): Promise<void> {
  const { companies, slack } = listening.kiki;
  const [any] = companies;
  const about = await topicOf(companies, heard);
  const isForKiki = isAddressed(slack, heard);
  if (!any || !(isForKiki || about?.topic.is === "card")) return;
  if ((await slack.people.get(heard.user)).standing !== "member") return;
  if (about && !isForKiki) return offerToSend(about.ctx, heard, about.topic);
  const key = keyOf(heard);
  await any.locks.exclusive(key, async () => {
    const answers = await Promise.all(companies.map((ctx) => findMessage(ctx, key)));
    if (answers.some((answer) => answer && !answer.content.payload?.[IS_UNDER_WAY])) return;
    if (about) return answerAboutIssue(about.ctx, heard, about.topic);
    const text = withoutMention(slack, heard);
    const names = companies.flatMap(({ company }) => [company.name, company.issuePrefix]);
    if (isDirectChannel(heard.channelId) && isCommand(text, listening.subcommands, names))
      return runCommand(listening, any, heard);
    await draft(listening, any, heard);
  });
}

async function topicOf(
  companies: CompanyContext[],
  { channelId, ts, thread_ts: threadTs = ts }: Heard,
): Promise<{ ctx: CompanyContext; topic: ThreadTopic } | undefined> {
  for (const ctx of threadTs === ts ? [] : companies) {
    const topic = await topicOfThread(ctx, channelId, threadTs);
    if (topic) return { ctx, topic };
  }
  return undefined;
}

async function runCommand(
  { kiki, subcommands }: Listening,
  ctx: CompanyContext,
  heard: Heard,
): Promise<void> {
  const { user: userId, channelId, thread_ts: threadTs, ts } = heard;
  const text = withoutMention(kiki.slack, heard);
  const [name, argument] = typedWords(text);
  const changes = subcommands.some((known) => known.name === name?.toLowerCase() && known.access !== "read");
  const reply =
    changes && isOld(ctx, heard)
      ? `You typed \`${escaped(text, 100)}\` over an hour ago, while Kiki was not listening, so it was not run. Type it again if you still want it.`
      : await answerCommand(kiki, subcommands, { text, userId, channelId }).catch((error) =>
          explainFailure(kiki.log, error),
        );
  const { text: summary, blocks = [section(summary)] } = toContent(reply ?? "Done.");
  const mayBeWork = argument && !issuePrefixOf(argument) && !/^(?:\d|off$)/i.test(argument);
  const answer = { text: summary, blocks: mayBeWork ? [context(IF_IT_IS_WORK), ...blocks] : blocks };
  const thread = threadTs && threadTs !== ts ? { channelId, threadTs } : undefined;
  await showTo(ctx, { key: keyOf(heard), userId, thread }, pageOf(answer, { text, page: 1 }));
}

async function draft({ kiki }: Listening, any: CompanyContext, heard: Heard): Promise<void> {
  const { user: userId, channelId, ts, thread_ts: threadTs = ts } = heard;
  const key = keyOf(heard);
  // What is no draft is for nobody else to read.
  const privately = {
    key,
    userId,
    thread: isDirectChannel(heard.channelId) ? { channelId, threadTs } : undefined,
  };
  const words = await wordsIn(kiki.slack, heard);
  const hasContext = threadTs !== ts || heard.files.length > 0;
  if (!words && !hasContext) return showTo(any, privately, HOW_TO_GIVE);
  try {
    const { ctx } = await pickCompany(kiki.companies, words.replace(/[.!?]$/, "").split(/\s+/), {
      userId,
      channelId,
    });
    const refusal = await refusalFor(ctx, userId, "read");
    if (refusal)
      return showTo(
        ctx,
        privately,
        `Kiki made no draft of your message. Only members of <#${ctx.company.channelId}>${ctx.company.projects.length > 0 ? " or of a project's channel" : ""} can give work to its agents.`,
      );
    const source = { channelId, threadTs, latest: ts, ownTs: ts };
    const made = await makeDraft(ctx, { key, userId, words, title: "Look into this", channelId, source });
    await showTo(ctx, made.draft, draftMessage(ctx, made.draft));
  } catch (error) {
    if (!(error instanceof UserError || error instanceof PaperclipError)) throw error;
    const why =
      error instanceof UserError
        ? escaped(error.message.replace("the command", "your message"))
        : `Paperclip did not answer. Use *Give to an agent* on your message once it does.`;
    await showTo(any, privately, `Kiki made no draft of your message. ${why}`);
  }
}
