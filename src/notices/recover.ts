import { z } from "zod";
import { findMessage, type MessageRow } from "../../db/messages.ts";
import {
  addNotice,
  changeNotice,
  copiesOf,
  listStanding,
  listUnclaimedDms,
  type NewNotice,
  saveCopies,
  saveToldNews,
} from "../../db/notices.ts";
import { elapsed, later, timeOfTs } from "../base/time.ts";
import { PRIORITIES } from "../config/notice-settings.ts";
import { type CompanyContext, inTransaction } from "../context.ts";
import { adoptDmsOf } from "../slack/adopt-messages.ts";
import { SlackError } from "../slack/error.ts";
import { ownMessages } from "../slack/own-messages.ts";
import { recoverAbsences } from "./away.ts";
import { CHANNEL } from "./plan.ts";

// After a lost database or an old backup, the DMs in Slack say which notices stand, and who has had them.

const words = z.string().transform((text) => text.split(" "));
const audienceSchema = z.union([
  z.enum(["leads", "approvers"]),
  z.object({ userId: z.string(), only: z.boolean().optional(), answersAlone: z.boolean().optional() }),
]);

const payloadSchema = z.object({
  notice: z.string(),
  kind: z.enum(["stall", "request", "trouble", "waste", "list", "reminder"]).catch("stall"),
  priority: z.enum(PRIORITIES).catch("medium"),
  since: z.number().optional(),
  audience: z
    .string()
    .transform((json) => JSON.parse(json))
    .pipe(audienceSchema)
    .catch("leads"),
  issues: words.default([]),
  told: words.default([]),
  taken_by: z.string().optional(),
  taken_at: z.number().optional(),
});

/** Slack allows 50 such reads a minute, and a start waits for them. */
const MOST_REREAD = 20;

/** At start, after `adoptMessages` and before any flow runs. */
export async function recoverNotices(ctx: CompanyContext): Promise<void> {
  const { deputies, projects = [] } = await ctx.roster.lineup();
  await search(ctx, [...deputies, ...projects.flatMap(({ owners }) => owners)]);
  await rereadLists(ctx);
  await claimDms(ctx);
  await recoverAbsences(ctx);
}

/** A list grows by edits, which the search for unknown messages does not see. */
async function rereadLists(ctx: CompanyContext): Promise<void> {
  const leads = await ctx.roster.leads();
  const lists = [];
  for (const list of await listStanding(ctx, { kind: "list" })) {
    for (const copy of await copiesOf(ctx, list.groupKey))
      lists.push({ key: list.key, copy, isLead: leads.includes(copy.userId) });
  }
  lists.sort((a, b) => Number(b.isLead) - Number(a.isLead));
  for (const { key, copy } of lists.slice(0, MOST_REREAD)) {
    const saved = await findMessage(ctx, copy.messageKey);
    // With an edit still due, the database is ahead of Slack.
    if (!saved?.ts || !saved.channelId || saved.dueAt) continue;
    try {
      for await (const { payload } of ownMessages(ctx, {
        channel: saved.channelId,
        oldest: saved.ts,
        latest: saved.ts,
      })) {
        const known = saved.content.payload;
        if (!payload.open || (payload.since === known?.since && payload.told === known?.told)) continue;
        await changeNotice(ctx, key, {
          knownFrom: "messages",
          raisedAt: ctx.now(),
          since: new Date(Number(payload.since)),
        });
        await saveToldNews(ctx, copy, payloadSchema.parse(payload).told);
      }
    } catch (err) {
      if (!(err instanceof SlackError)) throw err;
      ctx.log.warn({ err }, "Could not read a list of notices back from Slack");
    }
  }
}

/**
 * Kiki cannot list whom it has written to, so it looks into a person's DM before it first adds to it.
 * Returns whether it found anything.
 */
export async function searchDmsOnce(ctx: CompanyContext, userIds: string[]): Promise<boolean> {
  const found = await search(ctx, userIds);
  if (found) await claimDms(ctx);
  return found;
}

async function search(ctx: CompanyContext, userIds: string[]): Promise<boolean> {
  const { leads, approvers } = await ctx.roster.lineup();
  ctx.memory.searchedDms ??= new Set([...leads, ...approvers]);
  const done = ctx.memory.searchedDms;
  let found = false;
  for (const userId of new Set(userIds.filter((id) => !done.has(id)))) {
    if ((await adoptDmsOf(ctx, userId)) > 0) found = true;
    done.add(userId);
  }
  return found;
}

async function claimDms(ctx: CompanyContext): Promise<void> {
  const dms = await listUnclaimedDms(ctx);
  if (dms.length === 0) return;
  await inTransaction(ctx, async (tx) => {
    for (const dm of dms) {
      const payload = payloadSchema.safeParse(dm.content.payload).data;
      if (payload) await claimDm(tx, dm, payload);
    }
  });
}

/** What a DM says of its notice. `told` is null if it does not say which news it told. */
type DmState = Omit<z.output<typeof payloadSchema>, "told"> & { told: string[] | null };

export async function claimDm(ctx: CompanyContext, dm: MessageRow, payload: DmState): Promise<void> {
  const now = ctx.now();
  // Slack's clock is this machine's, and may not be Paperclip's.
  const shownAt = later(timeOfTs(dm.ts ?? "0"), elapsed(new Date(), now));
  const inherited = noticeOf(dm, payload, shownAt, now);
  const [standing] = await listStanding(ctx, { key: inherited.key });
  if (standing) await changeNotice(ctx, standing.key, {});
  else await addNotice(ctx, inherited);

  const { groupKey } = standing ?? inherited;
  const userId = dm.userId ?? CHANNEL;
  const known = (await copiesOf(ctx, groupKey)).find((copy) => copy.userId === userId);
  if (known && !known.listed && known.toldAt > shownAt) return;
  await saveCopies(ctx, [
    {
      groupKey,
      userId,
      messageKey: dm.key,
      listed: false,
      sentAt: shownAt,
      toldAt: shownAt,
      shownAt,
      toldNews: payload.told,
      // Its thread may hold a reminder from a moment ago.
      remindedAt: now,
    },
  ]);
}

function noticeOf(dm: MessageRow, payload: DmState, shownAt: Date, now: Date): NewNotice {
  return {
    groupKey: dm.groupKey ?? dm.key,
    key: payload.notice,
    kind: payload.kind,
    priority: payload.priority,
    issueIds: payload.issues,
    since: payload.since === undefined ? shownAt : new Date(payload.since),
    content: {
      audience: payload.audience,
      // Without the priority, which is put before it again.
      headline: dm.content.text.replace(/^\S+ (Critical|High|Medium|Low) · /, ""),
      blocks: [],
      buttons: [],
      news: [],
    },
    knownFrom: "messages",
    raisedAt: now,
    takenBy: payload.taken_by,
    takenAt: payload.taken_at === undefined ? undefined : new Date(payload.taken_at),
  };
}
