import {
  changeNotice,
  copiesOf,
  findLatestNotice,
  listLiveCopies,
  listStanding,
  saveCopies,
} from "../../db/notices.ts";
import { type CompanyContext, inTransaction } from "../context.ts";
import type { Press, Reply } from "../slack/controls.ts";
import { readTeam } from "./audience.ts";
import { isFor } from "./copies.ts";
import { whileNoDelivery } from "./deliver.ts";
import { listPage } from "./messages.ts";
import { noticeBlocks, takeNotice } from "./notices.ts";
import { byUrgency, newsMark } from "./plan.ts";

// What the buttons do that every notice and every list has.

export async function takeByButton({ ctx, userId, noticeKey = "" }: Press<null>): Promise<Reply | undefined> {
  return (await takeNotice(ctx, noticeKey, userId)) ? undefined : alreadyOver(ctx, noticeKey);
}

/** Moves a notice from the person's list to a DM of its own, which is then kept current like any other. */
export function openFromList({ ctx, userId, noticeKey = "" }: Press<null>): Promise<Reply | undefined> {
  return whileNoDelivery(ctx, async () => {
    const notice = await findLatestNotice(ctx, noticeKey);
    if (!notice || notice.endedAt) return alreadyOver(ctx, noticeKey);
    const { groupKey, key } = notice;
    const copy = (await copiesOf(ctx, groupKey)).find((candidate) => candidate.userId === userId);
    // A list in the channel, which stands in for a DM, is pressed by anyone.
    if (!copy) return { text: "From the list", blocks: await noticeBlocks(ctx, notice, userId) };
    if (!copy.listed) return "That one has a message of its own, in your DM with Kiki.";
    const opened = { ...copy, listed: false, messageKey: `${groupKey}@${userId}`, toldAt: ctx.now() };
    await inTransaction(ctx, async (tx) => {
      await saveCopies(tx, [{ ...opened, toldNews: notice.content.news.map(newsMark) }]);
      await changeNotice(tx, key, {});
    });
    return undefined;
  });
}

export async function showMoreOfList({
  ctx,
  userId,
  value,
  noticeKey = "",
}: Press<{ from: number }>): Promise<Reply> {
  const list = await findLatestNotice(ctx, noticeKey);
  const holders = list ? await copiesOf(ctx, list.groupKey) : [];
  const holder = holders.find((copy) => copy.userId === userId) ?? holders[0];
  const groups = new Set(
    (await listLiveCopies(ctx)).flatMap(({ copy }) =>
      copy.listed && copy.messageKey === holder?.messageKey ? copy.groupKey : [],
    ),
  );
  const team = await readTeam(ctx);
  const notices = (await listStanding(ctx, {})).filter(
    (notice) => groups.has(notice.groupKey) && isFor(team, notice, holder?.userId ?? userId),
  );
  if (!list || notices.length <= value.from) return "There is no more on this list.";
  return { text: "More of your list", blocks: listPage(ctx, list, notices.sort(byUrgency), value.from) };
}

async function alreadyOver(ctx: CompanyContext, key: string): Promise<Reply> {
  return `That is over already. ${(await findLatestNotice(ctx, key))?.outcome ?? ""}`.trim();
}
