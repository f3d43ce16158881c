import { dropUnsent } from "../../db/messages.ts";
import {
  addNotice,
  type CopyRow,
  type CopyWithMessage,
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
import { revise, showInGroup } from "../slack/outbox.ts";
import { mention } from "../slack/text.ts";
import { audienceOf, hasPrivateProject, isFor, readerOf, type Team } from "./audience.ts";
import {
  announcement,
  emptiedListDm,
  endedDm,
  HANDED_ON,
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
  copyFor,
  type DeliveryStep,
  entriesByList,
  type ListEntry,
  type LiveNotice,
  newsLast,
  newsMark,
} from "./plan.ts";
import { pointerTo, pointerWords, SPENT_POINTER } from "./pointer.ts";

/** The live notices with their copies, as one turn of delivery reads them, changes them and saves them. */
export class Copies {
  readonly notices: LiveNotice[];
  /** The keys of the DMs that Slack does not take. */
  readonly undeliverable = new Set<string>();
  private readonly saved = new Map<string, SavedMessage>();
  private readonly changed = new Set<CopyRow>();

  constructor(
    notices: NoticeRow[],
    rows: CopyWithMessage[],
    private readonly now: Date,
  ) {
    const byGroup = new Map(
      notices.map((notice): [string, LiveNotice] => [notice.groupKey, { ...notice, copies: [] }]),
    );
    this.notices = [...byGroup.values()].sort(byUrgency);
    const holders = new Map<string, CopyRow>();
    for (const { copy, message } of rows) {
      byGroup.get(copy.groupKey)?.copies.push(copy);
      if (message) this.saved.set(message.key, message);
      if (message?.isUndeliverable && !message.ts) this.undeliverable.add(message.key);
      if (copy.listed) continue;
      holders.set(copy.messageKey, copy);
      if (!copy.shownAt && message?.ts) this.change(copy, { shownAt: now });
    }
    // What is on a list has reached the person once that list has notified them of it.
    for (const { copy } of rows.filter(({ copy }) => copy.listed && !copy.shownAt)) {
      const list = holders.get(copy.messageKey);
      if (list?.shownAt && list.toldAt >= copy.toldAt) this.change(copy, { shownAt: now });
    }
  }

  /** When the latest message was saved that Slack has yet to show. */
  lastUnshown(): Date | undefined {
    const copies = this.notices.flatMap(({ endedAt, copies }) => (endedAt ? [] : copies));
    const times = copies
      .filter(
        ({ shownAt, listed, messageKey }) =>
          !shownAt && !listed && this.saved.get(messageKey)?.dueAt !== null,
      )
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
      await this.showAll(tx, notice, async (copy) =>
        notice.kind === "list"
          ? listOf(tx, team, notice, copy, listed.get(copy.messageKey))
          : dmOf(tx, team, notice, copy),
      );
    }
    await saveCopies(tx, [...this.changed]);
  }

  private async apply(tx: CompanyContext, step: DeliveryStep): Promise<void> {
    const { now } = this;
    switch (step.kind) {
      case "send":
        return this.add(step.notice, step.userId, { sentAt: now });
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
        await reply(tx, copy, name, [notice], announcement(tx, notice, news));
        return this.change(copy, {
          toldAt: now,
          toldNews: newsKnown(step),
          ...(isReminder && { remindedAt: now }),
        });
      }
      case "remind": {
        const { notice, copy, slot } = step;
        await reply(tx, copy, `remind:${slot.getTime()}`, [notice], reminder(tx, notice, copy, now));
        return this.change(copy, { remindedAt: now });
      }
      case "announce_list": {
        const { copy, entries } = step;
        const notices = entries.map(({ notice }) => notice);
        await reply(tx, copy, `news:${now.getTime()}`, notices, listAnnouncement(tx, notices));
        for (const entry of entries) this.change(entry.copy, { toldNews: newsKnown(entry) });
        return this.change(copy, { toldAt: now });
      }
      case "remind_list": {
        const { copy, entries } = step;
        const notices = entries.map(({ notice }) => notice);
        await reply(tx, copy, `remind:${now.getTime()}`, notices, listReminder(tx, notices));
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
    contentFor: (copy: CopyRow) => Promise<Content | undefined>,
  ): Promise<void> {
    for (const copy of notice.copies.filter(({ listed }) => !listed)) {
      await nextTurn();
      const { userId, messageKey: key } = copy;
      const content = await contentFor(copy);
      if (!content || fingerprint(content) === this.saved.get(key)?.contentHash) continue;
      if (notice.endedAt) await revise(tx, key, content);
      else await showInGroup(tx, notice.groupKey, key, content, userId === CHANNEL ? "channel" : { userId });
    }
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
    // One that turns critical leaves the list.
    const listed = copyFor(notice, userId);
    if (listed) this.changed.delete(listed);
    notice.copies = [...notice.copies.filter((other) => other !== listed), copy];
    this.changed.add(copy);
  }

  private change(copy: CopyRow, change: Partial<CopyRow>): void {
    this.changed.add(Object.assign(copy, change));
  }
}

function newsKnown({ notice, copy }: ListEntry): string[] {
  return [...new Set([...(copy.toldNews ?? []), ...notice.content.news.map(newsMark)])];
}

/** A reply in a thread notifies only those whom it mentions. Under a pointer, it says no more than that does. */
function reply(
  tx: CompanyContext,
  { groupKey, messageKey, userId }: CopyRow,
  name: string,
  about: LiveNotice[],
  words: string,
): Promise<void> {
  const text =
    userId === CHANNEL ? `Still waiting: ${pointerWords(tx, about)}` : `${mention(userId)} ${words}`;
  return showInGroup(tx, groupKey, `${messageKey}:${name}`, text, { threadOf: messageKey });
}

/** Undefined where a message stays as Slack shows it. */
function dmOf(ctx: CompanyContext, team: Team, notice: LiveNotice, copy: CopyRow): Content | undefined {
  const { userId } = copy;
  if (notice.endedAt && notice.kind === "news") return undefined;
  const hasLeft = userId !== CHANNEL && notice.knownFrom === "flow" && !isFor(team, notice, userId);
  if (hasLeft && hasPrivateProject(team)) return HANDED_ON;
  if (notice.endedAt) return userId === CHANNEL ? SPENT_POINTER : endedDm(ctx, notice);
  if (notice.knownFrom === "messages") return undefined;
  if (userId === CHANNEL) return pointerTo(ctx, notice, [notice]);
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
  if (!entries && list.knownFrom === "messages" && !list.endedAt) return undefined;
  const standing = (entries ?? [])
    .map(({ notice }) => notice)
    .filter((notice) => !notice.endedAt)
    .sort(newsLast);
  if (userId === CHANNEL) return standing.length > 0 ? pointerTo(ctx, list, standing) : SPENT_POINTER;
  const [first, ...rest] = standing.filter((notice) => isFor(team, notice, userId));
  if (first) return listDm(ctx, list, [first, ...rest]);
  const ended = await listEndedOn(ctx, messageKey);
  return emptiedListDm(ended.filter((notice) => !hasPrivateProject(team) || isFor(team, notice, userId)));
}
