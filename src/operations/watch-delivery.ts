import { resumeGivenUp, retryNow, type TroubledMessages, troubledMessages } from "../../db/messages.ts";
import { plural } from "../base/text.ts";
import { DAY, elapsed, MINUTE } from "../base/time.ts";
import type { CompanyContext } from "../context.ts";
import { raiseNotice, resolveNotice, standingNotices, tellNews } from "../notices/notices.ts";
import { adoptChannel } from "../slack/adopt-messages.ts";
import { section } from "../slack/blocks.ts";
import { channelRefusal } from "../slack/channels.ts";
import { CHANNEL_REFUSALS, EDIT_IN_ARCHIVE, METADATA_DROPPED } from "../slack/deliver.ts";
import { SlackError } from "../slack/error.ts";
import { inline } from "../slack/text.ts";

export const CHANNEL_TROUBLE = "trouble:slack-channel";
const PROJECT_TROUBLE = "trouble:slack-project:";
const MESSAGE_TROUBLE = "trouble:slack-messages";

/** Shorter trouble is usually Slack's, and passes. */
const LASTING = 5 * MINUTE;
/** The watch of the bot token tells of these. */
const TOKEN_REFUSALS = ["invalid_auth", "token_revoked", "account_inactive"];

/** Tells the leads what keeps Kiki's messages from Slack. Throws while notices themselves do not get through. */
export async function watchDelivery(ctx: CompanyContext): Promise<void> {
  const troubled = await troubledMessages(ctx, ctx.company.channelId);
  const standing = new Set((await standingNotices(ctx, { prefix: "trouble:slack-" })).map(({ key }) => key));
  const failing = troubled.filter(({ isDue, trouble }) => isDue && trouble !== METADATA_DROPPED);
  const ofChannel = failing.filter(
    ({ inChannel, trouble }) => inChannel && CHANNEL_REFUSALS.includes(trouble),
  );
  const lasting = failing.filter(
    (some) => !ofChannel.includes(some) && elapsed(some.since, ctx.now()) >= LASTING,
  );

  const reported = lasting.filter(({ trouble }) => !TOKEN_REFUSALS.includes(trouble));
  if (reported.length > 0) await raiseMessageTrouble(ctx, reported);
  else if (standing.has(MESSAGE_TROUBLE) && failing.length === ofChannel.length)
    await resolveNotice(ctx, MESSAGE_TROUBLE, "None of those messages is stuck any more.");

  const dropped = troubled.find(({ trouble }) => trouble === METADATA_DROPPED);
  if (dropped && elapsed(dropped.latest, ctx.now()) < DAY) await tellOfDroppedMetadata(ctx, dropped.latest);

  const editsWait = troubled.some(({ inChannel, trouble }) => inChannel && trouble === EDIT_IN_ARCHIVE);
  await watchChannel(ctx, ofChannel, editsWait || standing.has(CHANNEL_TROUBLE));
  await watchProjectChannels(ctx, standing);
  const stuck = lasting.find(({ areNotices }) => areNotices);
  if (stuck) throw new SlackError("chat.postMessage", stuck.trouble, "refused");
}

async function watchChannel(
  ctx: CompanyContext,
  refused: TroubledMessages[],
  wasLost: boolean,
): Promise<void> {
  const channel = `<#${ctx.company.channelId}>`;
  // While Slack does not answer, nothing new is known about the channel.
  const seen = await channelRefusal(ctx.slack.api, ctx.company.channelId).catch(() => null);
  if (seen === null) return;
  const refusal = seen ?? refused.find(({ trouble }) => trouble.startsWith("restricted_action"))?.trouble;
  if (refusal) {
    const [problem, remedy] = channelWords(refusal, channel);
    return raiseNotice(ctx, {
      key: CHANNEL_TROUBLE,
      kind: "trouble",
      audience: "leads",
      priority: "high",
      since: ctx.now(),
      headline: `${problem}, so no proposals reach you`,
      blocks: [section(`${remedy} Nothing is lost: Kiki then posts what has been waiting. DMs still work.`)],
    });
  }
  if (!wasLost) return;
  // A start in the meantime could not read the channel.
  await adoptChannel(ctx);
  await retryNow(ctx, ctx.now());
  await resumeGivenUp(ctx, ctx.company.channelId, EDIT_IN_ARCHIVE, ctx.now());
  await resolveNotice(ctx, CHANNEL_TROUBLE, `Kiki has a channel again: ${channel}.`);
}

async function watchProjectChannels(ctx: CompanyContext, standing: Set<string>): Promise<void> {
  const { projects = [] } = await ctx.roster.lineup();
  for (const { id, name, channelId, refusal, isPrivate } of projects) {
    if (!refusal) continue;
    const [, remedy] = channelWords(refusal, `<#${channelId}>`);
    const meanwhile = isPrivate
      ? "Until then, its cards and results go to the first lead's DM, as the channel is private."
      : `Until then, its cards and results go to <#${ctx.company.channelId}>.`;
    await raiseNotice(ctx, {
      ...{
        key: PROJECT_TROUBLE + id,
        kind: "trouble",
        audience: "leads",
        priority: "medium",
        since: ctx.now(),
      },
      headline:
        refusal === "is_archived"
          ? `The channel of ${inline(name)} is archived`
          : `Kiki is no longer in the channel of ${inline(name)}`,
      blocks: [section(`${remedy} ${meanwhile}`)],
    });
  }
  for (const key of [...standing].filter((one) => one.startsWith(PROJECT_TROUBLE))) {
    const project = projects.find(({ id }) => PROJECT_TROUBLE + id === key);
    if (project?.refusal) continue;
    if (project?.channelId) await adoptChannel(ctx, project.channelId);
    await resolveNotice(ctx, key, `Its cards now go to <#${project?.channelId ?? ctx.company.channelId}>.`);
  }
}

function channelWords(refusal: string, channel: string): [problem: string, remedy: string] {
  const orMove = "Or set another `channel` in Kiki's settings, and restart it.";
  if (refusal === "is_archived")
    return [
      "Kiki's channel is archived",
      `Unarchive ${channel}, and type \`/invite @Kiki\` there. ${orMove}`,
    ];
  if (refusal === "not_in_channel")
    return ["Kiki was removed from its channel", `Type \`/invite @Kiki\` in ${channel}.`];
  if (refusal === "channel_not_found") {
    return [
      "Kiki cannot find its channel",
      `${channel} was deleted, or is private and Kiki was removed. If it still exists, type \`/invite @Kiki\` there. ${orMove}`,
    ];
  }
  return [
    "Kiki may not post in its channel",
    `In the settings of ${channel}, add Kiki under *Posting permissions*. ${orMove}`,
  ];
}

function raiseMessageTrouble(ctx: CompanyContext, lasting: TroubledMessages[]): Promise<void> {
  const total = lasting.reduce((sum, { count }) => sum + count, 0);
  const reasons = [...new Set(lasting.map(({ trouble }) => `\`${inline(trouble, 100)}\``))]
    .sort()
    .slice(0, 5);
  return raiseNotice(ctx, {
    key: MESSAGE_TROUBLE,
    kind: "trouble",
    audience: "leads",
    priority: "high",
    since: new Date(Math.min(...lasting.map(({ since }) => since.getTime()))),
    headline: `Kiki cannot get ${plural(total, "message")} into Slack`,
    blocks: [
      section(
        `Cards or DMs may be missing or out of date. The reason given is ${reasons.join(", ")}. Kiki keeps trying. If this lasts, ask whoever runs Kiki to try \`kiki doctor --post\`.`,
      ),
    ],
  });
}

function tellOfDroppedMetadata(ctx: CompanyContext, at: Date): Promise<void> {
  return tellNews(
    ctx,
    `metadata-dropped:${at.toISOString().slice(0, 7)}`,
    "Slack is dropping the hidden data that Kiki attaches to its messages. Buttons and reactions still work. But if Kiki's database is lost, it cannot rebuild decisions and rules from Slack, so its backups matter more. Whoever runs Kiki can check this with `kiki doctor --post`.",
  );
}
