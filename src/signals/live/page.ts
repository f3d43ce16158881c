import { randomBytes } from "node:crypto";
import { UserError } from "../../base/errors.ts";
import { oneLine, shorten } from "../../base/text.ts";
import type { CompanyContext } from "../../context.ts";
import type { Slack } from "../../slack/client.ts";
import { isSlackRefusal } from "../../slack/error.ts";
import { isCalled } from "../channels.ts";
import type { Member } from "../filter.ts";
import { filterMessage, messageSchema, slackTs } from "../filter.ts";
import type { DropReason, Findings } from "../findings.ts";
import { withoutMarkup } from "../markup.ts";
import { redact } from "../redact.ts";
import { disguise, historyPageSchema, listSignalChannels, windowStart } from "./channels.ts";

interface PageRequest {
  /** A name or an id. */
  channel: string;
  threadTs?: string;
  cursor?: string;
  limit?: number;
}

interface SignalPage {
  messages: {
    ts: string;
    author: string;
    text: string;
    replyCount: number;
    reactions: { name: string; count: number }[];
  }[];
  dropped: Findings["dropped"];
  nextCursor?: string;
}

// Pseudonyms hold from page to page, and are lost with the process.
const salt = randomBytes(16).toString("hex");

async function standingOf(slack: Slack, userId: string): Promise<Member | DropReason> {
  if (userId === slack.self.userId) return "kiki";
  const { standing, timezone } = await slack.people.get(userId);
  if (standing === "member") return { pseudonym: `person-${disguise(salt, userId)}`, timezone };
  // Someone who has left may have been a guest.
  return standing === "deactivated" ? "outsider" : standing;
}

/** One page of an allowed channel or of one of its threads, filtered and redacted. Stores nothing. */
export async function readSignalPage(
  context: Pick<CompanyContext, "company" | "slack" | "now">,
  { channel: wanted, threadTs, cursor, limit = 100 }: PageRequest,
): Promise<SignalPage> {
  const { slack } = context;
  const channel = (await listSignalChannels(context)).channels.find((each) => isCalled(each, wanted));
  if (!channel) throw new UserError(`"${oneLine(wanted, 80)}" is not a channel that Kiki may learn from.`);
  const oldest = windowStart(context);
  const args = { channel: channel.id, cursor, limit: Math.min(limit, 200) };
  // Without `latest`, Slack would start at the old end of the window.
  const latest = String(Math.ceil(context.now().getTime() / 1000) + 1);
  const page = await (threadTs
    ? slack.api.call("conversations.replies", { ...args, ts: threadTs }, historyPageSchema)
    : slack.api.call("conversations.history", { ...args, oldest, latest }, historyPageSchema)
  ).catch((error) => {
    if (isSlackRefusal(error, "thread_not_found"))
      throw new UserError(`#${channel.name} has no such thread.`);
    if (isSlackRefusal(error, "invalid_cursor"))
      throw new UserError("That cursor is not valid. Start again without one.");
    throw error;
  });

  const result: SignalPage = {
    messages: [],
    dropped: {},
    nextCursor: page.response_metadata?.next_cursor || undefined,
  };
  for (const record of page.messages) {
    const { ts, user } = messageSchema.safeParse(record).data ?? {};
    // Slack repeats a thread's first message on every page.
    if (Number(ts) < Number(oldest) || (cursor && threadTs && ts === threadTs)) continue;
    const standing = user ? await standingOf(slack, user) : undefined;
    const kept = filterMessage(record, { standingOf: () => standing });
    if (typeof kept === "string") {
      result.dropped[kept] = (result.dropped[kept] ?? 0) + 1;
      continue;
    }
    result.messages.push({
      ts: slackTs(kept.message.ts),
      author: kept.author.pseudonym,
      text: shorten(redact(withoutMarkup(kept.text)), 4000),
      replyCount: kept.message.reply_count ?? 0,
      reactions: (kept.message.reactions ?? []).map(({ name, count }) => ({ name, count: count ?? 1 })),
    });
  }
  return result;
}
