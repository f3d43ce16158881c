import { dropUnsent } from "../../db/messages.ts";
import {
  addNotice,
  type CopyRow,
  type CopyWithMessages,
  changeNotice,
  type NoticeRow,
  type SavedMessage,
  saveCopies,
} from "../../db/notices.ts";
import { fingerprint } from "../base/fingerprint.ts";
import type { CompanyContext } from "../context.ts";
import type { Content } from "../slack/blocks.ts";
import { channelCopyKey, revise, showInGroup } from "../slack/outbox.ts";
import { audienceOf, readerOf, type Team } from "./audience.ts";
import {
  announcement,
  endedDm,
  listAnnouncement,
  listDm,
  listReminder,
  reminder,
  standingDm,
} from "./messages.ts";
import { newGroupKey } from "./notices.ts";
import { byUrgency, CHANNEL, type Entry, entriesByList, newsMark, type Step, type Told } from "./plan.ts";

/** The live notices with their copies, as one turn of delivery reads them, changes them and saves them. */
export class Copies {
  readonly notices: Told[];
  private readonly saved = new Map<string, SavedMessage>();
  private readonly changed = new Set<CopyRow>();

  constructor(
    notices: NoticeRow[],
    rows: CopyWithMessages[],
    private readonly now: Date,
  ) {
    const byGroup = new Map(
      notices.map((notice): [string, Told] => [notice.groupKey, { ...notice, copies: [] }]),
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

  async carryOut(tx: CompanyContext, team: Team, steps: Step[]): Promise<void> {
    for (const step of steps) await this.take(tx, step);
    const listed = entriesByList(this.notices);
    for (const notice of this.notices) {
      if (notice.endedAt) await dropUnsent(tx, notice.groupKey);
      await this.showAll(tx, notice, (userId, copy) =>
        notice.kind === "list"
          ? listOf(tx, team, notice, copy, listed.get(copy.messageKey))
          : dmOf(tx, team, notice, userId, copy),
      );
    }
    await saveCopies(tx, [...this.changed]);
  }

  private async take(tx: CompanyContext, step: Step): Promise<void> {
    const { now } = this;
    switch (step.kind) {
      case "send":
        this.add(step.notice, step.userId, { sentAt: step.notice.kind === "news" ? null : now });
        return;
      case "list": {
        const list = step.list ?? (await this.newList(tx, step.userId));
        const holder = list.copies.find(({ userId }) => userId === step.userId) as CopyRow;
        const known = step.isKnown && { shownAt: holder.shownAt, remindedAt: now };
        for (const notice of step.notices)
          this.add(notice, step.userId, { listed: true, messageKey: holder.messageKey, ...known });
        return;
      }
      case "announce": {
        const marks = step.news.map(newsMark);
        await this.reply(tx, step.copy, `news:${fingerprint(marks, 8)}`, announcement(step.copy, step.news));
        this.change(step.copy, { toldAt: now, toldNews: [...(step.copy.toldNews ?? []), ...marks] });
        return;
      }
      case "remind":
        await this.reply(
          tx,
          step.copy,
          `remind:${step.slot.getTime()}`,
          reminder(step.notice, step.copy, now),
        );
        this.change(step.copy, { remindedAt: now });
        return;
      case "announce_list": {
        const told = step.entries.map(({ notice }) => [notice.key, notice.content.news.map(newsMark)]);
        await this.reply(
          tx,
          step.copy,
          `news:${fingerprint([told, step.copy.toldAt], 8)}`,
          listAnnouncement(step.copy, step.entries),
        );
        this.change(step.copy, { toldAt: now });
        for (const { notice, copy } of step.entries) {
          this.change(copy, {
            toldNews: [...new Set([...(copy.toldNews ?? []), ...notice.content.news.map(newsMark)])],
          });
        }
        return;
      }
      case "remind_list":
        await this.reply(tx, step.copy, `remind:${now.getTime()}`, listReminder(step.copy, step.entries));
        for (const { copy } of [step, ...step.entries]) this.change(copy, { remindedAt: now });
        return;
      case "finish":
        step.notice.endedAt = now;
        await changeNotice(tx, step.notice.key, { endedAt: now });
    }
  }

  /** Saves each of a notice's messages that differs from what the outbox holds. */
  private async showAll(
    tx: CompanyContext,
    notice: Told,
    contentFor: (userId: string, copy: CopyRow) => Content | undefined,
  ): Promise<void> {
    const own = notice.copies.filter(({ listed }) => !listed);
    const wanted = new Map(own.map((copy) => [copy.messageKey, { userId: copy.userId, copy }]));
    const inChannel = channelCopyKey(notice.groupKey);
    const [first] = own;
    if (first && this.saved.has(inChannel) && !wanted.has(inChannel))
      wanted.set(inChannel, { userId: CHANNEL, copy: first });
    for (const [key, { userId, copy }] of wanted) {
      const content = contentFor(userId, copy);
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

  private async newList(tx: CompanyContext, userId: string): Promise<Told> {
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

  private add(notice: Told, userId: string, differences: Partial<CopyRow>): void {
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

/** Undefined where a message stays as Slack shows it. */
function dmOf(
  ctx: CompanyContext,
  team: Team,
  notice: Told,
  userId: string,
  copy: CopyRow,
): Content | undefined {
  if (notice.endedAt) return notice.kind === "news" ? undefined : endedDm(notice);
  if (notice.raisedHash === null) return undefined;
  return standingDm(ctx, notice, team, readerOf(team, audienceOf(notice), userId, true), copy);
}

function listOf(
  ctx: CompanyContext,
  team: Team,
  list: Told,
  { userId }: CopyRow,
  entries?: Entry[],
): Content | undefined {
  // The flows have yet to raise again what an inherited list holds.
  if (!entries && list.raisedHash === null && !list.endedAt) return undefined;
  const notices = (entries ?? []).map(({ notice }) => notice);
  return listDm(
    ctx,
    list,
    notices.filter((notice) => !notice.endedAt && isFor(team, notice, userId)),
  );
}

export function isFor(team: Team, notice: NoticeRow, userId: string): boolean {
  return userId === CHANNEL || readerOf(team, audienceOf(notice), userId, true).role !== undefined;
}
