import { dropUnsent } from "../../db/messages.ts";
import {
  addNotice,
  type CopyRow,
  type CopyWithMessages,
  changeNotice,
  listEndedOn,
  type NoticeRow,
  type SavedMessage,
  saveCopies,
} from "../../db/notices.ts";
import { nextTurn } from "../base/event-loop.ts";
import { fingerprint } from "../base/fingerprint.ts";
import type { CompanyContext } from "../context.ts";
import type { Content } from "../slack/blocks.ts";
import { channelCopyKey, revise, showInGroup } from "../slack/outbox.ts";
import { audienceOf, readerOf, type Team } from "./audience.ts";
import {
  announcement,
  emptiedListDm,
  endedDm,
  listAnnouncement,
  listDm,
  listReminder,
  reminder,
  standingDm,
} from "./messages.ts";
import { newGroupKey } from "./notices.ts";
import {
  byUrgency,
  CHANNEL,
  type DeliveryStep,
  entriesByList,
  type ListEntry,
  type LiveNotice,
  newsMark,
} from "./plan.ts";

/** The live notices with their copies, as one turn of delivery reads them, changes them and saves them. */
export class Copies {
  readonly notices: LiveNotice[];
  private readonly saved = new Map<string, SavedMessage>();
  private readonly changed = new Set<CopyRow>();

  constructor(
    notices: NoticeRow[],
    rows: CopyWithMessages[],
    private readonly now: Date,
  ) {
    const byGroup = new Map(
      notices.map((notice): [string, LiveNotice] => [notice.groupKey, { ...notice, copies: [] }]),
    );
    this.notices = [...byGroup.values()].sort(byUrgency);
    const holders = new Map<string, CopyRow>();
    for (const { copy, own, inChannel } of rows) {
      byGroup.get(copy.groupKey)?.copies.push(copy);
      for (const message of [own, inChannel]) if (message) this.saved.set(message.key, message);
      if (copy.listed) continue;
      holders.set(copy.messageKey, copy);
      if (!copy.shownAt && (own?.ts || inChannel?.ts)) this.change(copy, { shownAt: now });
    }
    // What is on a list has reached the person once that list has notified them of it.
    for (const { copy } of rows.filter(({ copy }) => copy.listed && !copy.shownAt)) {
      const list = holders.get(copy.messageKey);
      if (list?.shownAt && list.toldAt >= copy.toldAt) this.change(copy, { shownAt: now });
    }
  }

  /** When the latest message was saved that Slack does not show yet. */
  lastUnshown(): Date | undefined {
    const copies = this.notices.flatMap(({ endedAt, copies }) => (endedAt ? [] : copies));
    const times = copies
      .filter(({ shownAt, listed }) => !shownAt && !listed)
      .map(({ toldAt }) => toldAt.getTime());
    return times.length > 0 ? new Date(times.reduce((a, b) => Math.max(a, b))) : undefined;
  }

  async applyAll(tx: CompanyContext, team: Team, steps: DeliveryStep[]): Promise<void> {
    for (const step of steps) {
      await this.apply(tx, step);
      await nextTurn();
    }
    const listed = entriesByList(this.notices);
    for (const notice of this.notices) {
      if (notice.endedAt) await dropUnsent(tx, notice.groupKey);
      await this.showAll(tx, notice, async (userId, copy) =>
        notice.kind === "list"
          ? listOf(tx, team, notice, copy, listed.get(copy.messageKey))
          : dmOf(tx, team, notice, userId, copy),
      );
    }
    await saveCopies(tx, [...this.changed]);
  }

  private async apply(tx: CompanyContext, step: DeliveryStep): Promise<void> {
    const { now } = this;
    switch (step.kind) {
      case "send":
        return this.add(step.notice, step.userId, { sentAt: step.notice.kind === "news" ? null : now });
      case "list": {
        const list = step.list ?? (await this.newList(tx, step.userId));
        const { messageKey, shownAt } = list.copies.find(({ userId }) => userId === step.userId) as CopyRow;
        const known = step.isKnown && { shownAt, remindedAt: now };
        for (const notice of step.notices)
          this.add(notice, step.userId, { listed: true, messageKey, ...known });
        return;
      }
      case "announce": {
        const { notice, copy, news, isReminder } = step;
        const name = `news:${fingerprint(news.map(newsMark), 8)}`;
        await this.reply(tx, copy, name, announcement(tx, notice, copy, news));
        return this.change(copy, {
          toldAt: now,
          toldNews: newsKnown(step),
          ...(isReminder && { remindedAt: now }),
        });
      }
      case "remind": {
        const { notice, copy, slot } = step;
        await this.reply(tx, copy, `remind:${slot.getTime()}`, reminder(tx, notice, copy, now));
        return this.change(copy, { remindedAt: now });
      }
      case "announce_list": {
        const { copy, entries } = step;
        const words = listAnnouncement(
          tx,
          copy,
          entries.map(({ notice }) => notice),
        );
        await this.reply(tx, copy, `news:${now.getTime()}`, words);
        for (const entry of entries) this.change(entry.copy, { toldNews: newsKnown(entry) });
        return this.change(copy, { toldAt: now });
      }
      case "remind_list": {
        const { copy, entries } = step;
        const words = listReminder(
          tx,
          copy,
          entries.map(({ notice }) => notice),
        );
        await this.reply(tx, copy, `remind:${now.getTime()}`, words);
        for (const entry of entries) this.change(entry.copy, { remindedAt: now });
        return this.change(copy, { remindedAt: now });
      }
      case "finish":
        step.notice.endedAt = now;
        await changeNotice(tx, step.notice.key, { endedAt: now });
    }
  }

  /** Saves each of a notice's messages that differs from what the outbox holds. */
  private async showAll(
    tx: CompanyContext,
    notice: LiveNotice,
    contentFor: (userId: string, copy: CopyRow) => Promise<Content | undefined>,
  ): Promise<void> {
    const own = notice.copies.filter(({ listed }) => !listed);
    const wanted = new Map(own.map((copy) => [copy.messageKey, { userId: copy.userId, copy }]));
    const inChannel = channelCopyKey(notice.groupKey);
    const [first] = own;
    if (first && this.saved.has(inChannel) && !wanted.has(inChannel))
      wanted.set(inChannel, { userId: CHANNEL, copy: first });
    for (const [key, { userId, copy }] of wanted) {
      await nextTurn();
      const content = await contentFor(userId, copy);
      if (!content || fingerprint(content) === this.saved.get(key)?.contentHash) continue;
      if (notice.endedAt) await revise(tx, key, content);
      else await showInGroup(tx, notice.groupKey, key, content, userId === CHANNEL ? "channel" : { userId });
    }
  }

  /** Under the person's DM, or under the channel's copy if only that could be delivered. */
  private reply(
    tx: CompanyContext,
    { groupKey, messageKey }: CopyRow,
    name: string,
    words: string,
  ): Promise<void> {
    const inChannel = channelCopyKey(groupKey);
    const threadOf = !this.saved.get(messageKey)?.ts && this.saved.has(inChannel) ? inChannel : messageKey;
    return showInGroup(tx, groupKey, `${messageKey}:${name}`, words, { threadOf });
  }

  private async newList(tx: CompanyContext, userId: string): Promise<LiveNotice> {
    const groupKey = newGroupKey("list");
    const row = await addNotice(tx, {
      groupKey,
      key: groupKey,
      kind: "list",
      priority: "low",
      issueIds: [],
      since: this.now,
      raisedAt: this.now,
      raisedHash: "",
      content: { audience: { userId, only: true }, headline: "", blocks: [], buttons: [], news: [] },
    });
    const list = { ...(row as NoticeRow), copies: [] };
    this.notices.push(list);
    this.add(list, userId, {});
    return list;
  }

  private add(notice: LiveNotice, userId: string, differences: Partial<CopyRow>): void {
    const copy: CopyRow = {
      groupKey: notice.groupKey,
      userId,
      messageKey: `${notice.groupKey}@${userId}`,
      listed: false,
      sentAt: null,
      toldAt: this.now,
      shownAt: null,
      toldNews: notice.content.news.map(newsMark),
      remindedAt: null,
      ...differences,
    };
    notice.copies.push(copy);
    this.changed.add(copy);
  }

  private change(copy: CopyRow, change: Partial<CopyRow>): void {
    this.changed.add(Object.assign(copy, change));
  }
}

function newsKnown({ notice, copy }: ListEntry): string[] {
  return [...new Set([...(copy.toldNews ?? []), ...notice.content.news.map(newsMark)])];
}

/** Undefined where a message stays as Slack shows it. */
function dmOf(
  ctx: CompanyContext,
  team: Team,
  notice: LiveNotice,
  userId: string,
  copy: CopyRow,
): Content | undefined {
  if (notice.endedAt) return notice.kind === "news" ? undefined : endedDm(ctx, notice);
  if (notice.raisedHash === null) return undefined;
  return standingDm(ctx, notice, team, readerOf(team, audienceOf(notice), userId, true), copy);
}

async function listOf(
  ctx: CompanyContext,
  team: Team,
  list: LiveNotice,
  { userId, messageKey }: CopyRow,
  entries?: ListEntry[],
): Promise<Content | undefined> {
  // The flows have yet to raise again what an inherited list holds.
  if (!entries && list.raisedHash === null && !list.endedAt) return undefined;
  const [first, ...rest] = (entries ?? [])
    .map(({ notice }) => notice)
    .filter((notice) => !notice.endedAt && isFor(team, notice, userId));
  return first ? listDm(ctx, list, [first, ...rest]) : emptiedListDm(await listEndedOn(ctx, messageKey));
}

export function isFor(team: Team, notice: NoticeRow, userId: string): boolean {
  return userId === CHANNEL || readerOf(team, audienceOf(notice), userId, true).role !== undefined;
}
