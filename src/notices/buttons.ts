import { findMessage } from "../../db/messages.ts";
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
import { isFor, readTeam } from "./audience.ts";
import { whileNoDelivery } from "./deliver.ts";
import { firstLine, listPage } from "./messages.ts";
import { noticeBlocks, takeNotice } from "./notices.ts";
import { byUrgency, newsLast, newsMark } from "./plan.ts";

// What the buttons do that every notice and every list has.

export async function takeByButton({ ctx, userId, noticeKey = "" }: Press<null>): Promise<Reply | undefined> {
  return (await takeNotice(ctx, noticeKey, userId)) ? undefined : alreadyOver(ctx, noticeKey);
}

/**
 * Moves a notice from the person's list to a DM of its own, which is then kept current like any other.
 * Someone whom no DM reaches sees it in private, where they pressed.
 */
export function openFromList(press: Press<null>): Promise<Reply | undefined> {
  const { ctx, userId, noticeKey = "" } = press;
  return whileNoDelivery(ctx, async () => {
    const notice = await findLatestNotice(ctx, noticeKey);
    if (notice?.kind === "list") return showMoreOfList({ ...press, value: { from: 0 } });
    if (notice && !isFor(await readTeam(ctx), notice, userId)) return "That message is for someone else.";
    if (notice?.kind === "news") return notice.content.headline;
    if (!notice || notice.endedAt) return alreadyOver(ctx, noticeKey);
    const { groupKey, key } = notice;
    const copy = (await copiesOf(ctx, groupKey)).find((candidate) => candidate.userId === userId);
    if (!copy || !(await findMessage(ctx, copy.messageKey))?.ts)
      return { text: firstLine(ctx, notice), blocks: await noticeBlocks(ctx, notice, userId) };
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
  const notices = (await listStanding(ctx, {}))
    .filter((notice) => groups.has(notice.groupKey) && isFor(team, notice, userId))
    .sort(byUrgency)
    .sort(newsLast);
  if (!list || notices.length <= value.from) return "There is no more on this list for you.";
  return { text: "More of your list", blocks: listPage(ctx, list, notices, value.from) };
}

async function alreadyOver(ctx: CompanyContext, key: string): Promise<Reply> {
  return `That is over already. ${(await findLatestNotice(ctx, key))?.outcome ?? ""}`.trim();
}
