import { recordAudit } from "../../db/audit.ts";
import { type CompanyContext, inTransaction } from "../context.ts";
import type { Routine } from "../paperclip/routines.ts";
import { channelsOf } from "../projects/sight.ts";
import { mayChange, mayShowIn } from "../slack/access.ts";
import { type Content, section } from "../slack/blocks.ts";
import { isDirectChannel, joinedChannels } from "../slack/channels.ts";
import type { Press, Reply } from "../slack/controls.ts";
import { answerByDm, postOnce } from "../slack/outbox.ts";
import { inline, mention } from "../slack/text.ts";
import { FOLLOW_PREFIX } from "../work/post-result.ts";
import { type FollowValue, type RoutineValue, unfollowButton } from "./controls.ts";
import { endFollow, type Follow, isDm, listFollows, placeOfFollow } from "./follows.ts";
import { routineLink } from "./messages.ts";
import { readRoutineRows } from "./read.ts";
import { beginFollowing } from "./results.ts";
import { withRoutinesLock } from "./state.ts";

// Follow and Unfollow.

/** Results go no further than the company's readers, unless a lead or an approver puts them in another channel. */
export async function placeFor(ctx: CompanyContext, userId: string, channelId?: string): Promise<string> {
  if (!channelId || isDirectChannel(channelId)) return userId;
  if (channelsOf(ctx).includes(channelId)) return channelId;
  if (!(await mayChange(ctx, userId))) return userId;
  const channel = (await joinedChannels(ctx.slack.api)).find(({ id }) => id === channelId);
  return channel && !channel.isSharedOutside ? channelId : userId;
}

export async function followRoutine({ id, ctx, userId, value, origin }: Press<RoutineValue>): Promise<Reply> {
  const routine = (await readRoutineRows(ctx)).routines.find((one) => one.id === value.routineId);
  if (!routine) return "Paperclip no longer has that routine.";
  const wanted = await placeFor(ctx, userId, origin?.channel);
  const placeId = wanted === userId || (await mayShowIn(ctx, wanted, value)) ? wanted : userId;
  const follow = { key: `${FOLLOW_PREFIX}${routine.id}:${id}`, routineId: routine.id, placeId, by: userId };
  const name = `*${inline(routine.title, 80)}*`;
  const where = isDm(follow) ? "in your DM with Kiki" : "in this channel";
  return withRoutinesLock(ctx, async () => {
    if ((await listFollows(ctx)).some((one) => one.routineId === routine.id && one.placeId === placeId))
      return `${name} is followed ${where} already.`;
    const message = followMessage(ctx, follow, routine);
    await inTransaction(ctx, async (tx) => {
      if (isDm(follow)) await answerByDm(tx, follow.key, message, userId);
      else await postOnce(tx, follow.key, message, placeOfFollow(follow));
      await beginFollowing(tx, follow, routine);
      await recordAudit(tx, {
        actor: userId,
        action: "routine.followed",
        detail: `Followed the routine ${routine.title}.`,
      });
    });
    const isElsewhere = isDm(follow) && origin?.channel && !isDirectChannel(origin.channel);
    const why =
      " In a channel that is not the company's or a project's, only a lead can follow it, and only with Kiki invited and no outsiders. A private project stays in its own.";
    return `Each result of ${name} now comes ${where}.${isElsewhere ? why : ""}`;
  });
}

function followMessage(ctx: CompanyContext, follow: Follow, routine: Routine): Content {
  const { key, routineId, placeId, by } = follow;
  const text = `${isDm(follow) ? "You follow" : `${mention(by)} has this channel follow`} the routine ${routineLink(ctx, routine)}. Kiki posts each result here, and says when one does not come.`;
  const button = unfollowButton.button(ctx.company.id, "Unfollow", { routineId, message: key });
  return {
    text,
    blocks: [section(text, button)],
    payload: { routine: routineId, place: placeId, by, is_followed: true },
  };
}

export async function unfollowRoutine({ ctx, userId, value }: Press<FollowValue>): Promise<Reply> {
  const follow = (await listFollows(ctx)).find(({ key }) => key === value.message);
  if (!follow) return "That routine is not followed there any more.";
  if (
    follow.by !== userId &&
    (isDm(follow) || !(await mayChange(ctx, userId, { routineId: follow.routineId })))
  )
    return `Only ${mention(follow.by)}${isDm(follow) ? "" : " or a lead"} can end that.`;
  await endFollow(ctx, follow, `${mention(userId)} ended that.`);
  return "Kiki posts no more results of that routine there.";
}
