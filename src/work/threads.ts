import { type MessageRow, messagesOfThread } from "../../db/messages.ts";
import { findNoticeOfGroup } from "../../db/notices.ts";
import { ordersOfPress } from "../../db/orders.ts";
import { issueOfCard } from "../../db/proposal-lists.ts";
import { placedCards } from "../../db/work.ts";
import type { CompanyContext } from "../context.ts";
import { isClosed } from "../paperclip/issues.ts";

/** What a thread in Slack is about. */
export interface ThreadTopic {
  issueId: string;
  /** A proposal's card counts as a card, at any stage. */
  is: "card" | "dm";
  /** Of the card or the DM, for `{ threadOf }`. */
  messageKey: string;
  /** Set if the DM is a notice's, standing or not. */
  noticeKey?: string;
}

/** A thread with several cards is about the latest. A DM about several issues is about none. */
export async function topicOfThread(
  ctx: CompanyContext,
  channelId: string,
  threadTs: string,
): Promise<ThreadTopic | undefined> {
  for (const message of (await messagesOfThread(ctx, channelId, threadTs)).reverse()) {
    const { key: messageKey, userId } = message;
    const issueId = issueOfCard(messageKey) ?? /^work:([^:]+):[^:]+$/.exec(messageKey)?.[1];
    if (issueId) return { issueId, is: "card", messageKey };
    const { issueIds = [], noticeKey } = userId && !message.threadTs ? await subjectOfDm(ctx, message) : {};
    const [only, another] = new Set(issueIds);
    if (only && !another) return { issueId: only, is: "dm", messageKey, noticeKey };
  }
  return undefined;
}

/** The threads of the cards whose issues are open. */
export async function openCardThreads(
  ctx: CompanyContext,
): Promise<{ channelId: string; threadTs: string }[]> {
  return (await placedCards(ctx)).flatMap(({ issue: { snapshot }, channelId, ts, threadTs }) =>
    channelId && ts && snapshot.status !== "gone" && !isClosed(snapshot.status)
      ? { channelId, threadTs: threadTs ?? ts }
      : [],
  );
}

async function subjectOfDm(
  ctx: CompanyContext,
  { key, groupKey, content: { payload } }: MessageRow,
): Promise<{ issueIds?: string[]; noticeKey?: string }> {
  const notice = groupKey ? await findNoticeOfGroup(ctx, groupKey) : undefined;
  if (notice) return { issueIds: notice.issueIds, noticeKey: notice.key };
  if (typeof payload?.issues === "string") return { issueIds: payload.issues.split(" ") };
  const pressId = /^order(?:-waits)?:(.+)$/.exec(key)?.[1];
  return {
    issueIds: (pressId ? await ordersOfPress(ctx, pressId) : []).flatMap(({ issueId }) => issueId ?? []),
  };
}
