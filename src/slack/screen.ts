import { findMessage, type MessageRow } from "../../db/messages.ts";
import type { StoredContent } from "../../db/schema/messages.ts";
import type { CompanyContext } from "../context.ts";
import { belongingOf } from "../projects/belonging.ts";
import { isHidden } from "../projects/sight.ts";
import { veiled } from "../projects/veil.ts";
import { channelOf, mayShowIn, seenBy, seenIn } from "./access.ts";
import { isDirectChannel } from "./channels.ts";

// The last step before Slack, for every saved message: what may be shown in the place where it is going.

const WITHHELD = "This is about a private project, so Kiki does not show it here.";

export async function screened(
  ctx: CompanyContext,
  row: MessageRow,
  channelId: string,
): Promise<StoredContent> {
  // A notice's words were chosen for its audience when it was raised.
  if (ctx.company.projects.length === 0 || row.groupKey) return row.content;
  const parent = row.threadOf ? await findMessage(ctx, row.threadOf) : undefined;
  const about = row.about ?? parent?.about ?? undefined;
  const reader = isDirectChannel(channelId) ? (row.userId ?? parent?.userId) : undefined;
  // The one DM that names no reader is a lead's, in place of a lost channel.
  if (!reader && isDirectChannel(channelId) && channelId === (await channelOf(ctx, about)))
    return row.content;
  const seen = reader ? await seenBy(ctx, reader) : await seenIn(ctx, channelId);
  if (isHidden(seen, await belongingOf(ctx, about))) return { text: WITHHELD };
  const { payload, ...shown } = row.content;
  return { ...(await veiled(seen, shown)), payload };
}

/** Whether it is in a channel that is no longer its project's, or in a thread where it may not be shown. */
export async function isMisplaced(ctx: CompanyContext, row: MessageRow): Promise<boolean> {
  const { about, ts, userId, threadOf, threadTs, onlyIn, channelId } = row;
  if (ctx.company.projects.length === 0 || !about || !channelId || threadOf || onlyIn) return false;
  if (threadTs)
    return userId !== null && !isDirectChannel(channelId) && !(await mayShowIn(ctx, channelId, about));
  return ts !== null && !userId && channelId !== (await channelOf(ctx, about));
}
