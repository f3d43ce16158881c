import type { CopyRow, NoticeRow, SentDm } from "../../db/notices.ts";
import type { News } from "../../db/schema/notices.ts";
import { fingerprint } from "../base/fingerprint.ts";
import { DAY, elapsed, HOUR, later, MINUTE } from "../base/time.ts";
import { type NoticePolicy, PRIORITIES, type Priority } from "../config/notice-settings.ts";
import { soleProject } from "../projects/belonging.ts";
import { audienceOf, deputiesFor, leadsBehind, membersOf, presentFor, type Team } from "./audience.ts";

// The one decision: who hears of which notice now, and when to decide again.

export type LiveNotice = NoticeRow & { copies: CopyRow[] };

export interface Situation {
  team: Team;
  policy: NoticePolicy;
  /** The DMs of the last hour, for all companies. */
  sent: readonly SentDm[];
  /** The keys of the DMs that Slack does not take. */
  undeliverable: ReadonlySet<string>;
  /** When Kiki first delivered notices for this company. */
  startedAt: Date;
  /** The end of the quiet hours, or `now` outside them. */
  awakeAt: Date;
  now: Date;
}

export type DeliveryStep =
  | { kind: "send"; notice: LiveNotice; userId: string }
  /** Without `list`, the person gets a new one. `isKnown` says that the list told of them long ago. */
  | { kind: "list"; notices: LiveNotice[]; userId: string; list?: LiveNotice; isKnown?: true }
  /** With `isReminder`, it takes the place of one that is due. */
  | { kind: "announce"; notice: LiveNotice; copy: CopyRow; news: News[]; isReminder: boolean }
  | { kind: "remind"; notice: LiveNotice; copy: CopyRow; slot: Date }
  | { kind: "announce_list" | "remind_list"; list: LiveNotice; copy: CopyRow; entries: ListEntry[] }
  | { kind: "finish"; notice: LiveNotice };

export interface ListEntry {
  notice: LiveNotice;
  copy: CopyRow;
}

/** In place of a person, for the pointer to a notice that reached nobody. */
export const CHANNEL = "channel";

export const TURNED_CRITICAL: News = { id: "turned-critical", text: "This is now critical." };

/** More than this many at a first start are a backlog. */
const LARGEST_HANDFUL = 5;
/** Flows have this long after a first start, or after a lost database, to raise what there is. */
const CATCHING_UP = HOUR;
const NEWS_LISTED_FOR = DAY;
/** A list that notified of each new entry would be no quieter than DMs. */
const BETWEEN_LIST_NEWS = { critical: MINUTE, other: 15 * MINUTE };

/** `standing` is most urgent first. */
export function planDelivery(
  standing: LiveNotice[],
  situation: Situation,
): { steps: DeliveryStep[]; dueAt?: Date } {
  const plan = new Plan(situation);
  const lists = standing.filter(({ kind }) => kind === "list");
  const untold = new Map<string, LiveNotice[]>();
  const listed = entriesByList(standing);

  for (const notice of standing) {
    if (notice.kind === "list" || notice.knownFrom === "messages" || asksNothing(notice)) continue;
    for (const userId of plan.recipientsOf(notice)) {
      const copy = copyFor(notice, userId);
      if (!copy || (copy.listed && untoldNews(notice, copy).some(({ id }) => id === TURNED_CRITICAL.id)))
        append(untold, userId, notice);
      else if (!copy.listed) plan.followUp(notice, copy);
    }
    if (notice.kind === "news" && plan.isNewsOut(notice)) plan.steps.push({ kind: "finish", notice });
  }
  for (const [userId, notices] of untold) {
    const own = lists.filter(({ copies }) => copies.some((copy) => copy.userId === userId));
    plan.tell(userId, notices, own, listed);
  }
  for (const list of lists) plan.followUpList(list, listed);
  return { steps: plan.steps, dueAt: plan.dueAt };
}

class Plan {
  readonly steps: DeliveryStep[] = [];
  dueAt?: Date;
  private readonly recipients = new Map<LiveNotice, Set<string>>();

  constructor(private readonly situation: Situation) {}

  recipientsOf(notice: LiveNotice): Set<string> {
    const known = this.recipients.get(notice);
    if (known) return known;
    const { team } = this.situation;
    const audience = audienceOf(notice);
    const members = presentFor(team, membersOf(team, audience));
    const behind = [
      notice.kind === "news" ? [] : leadsBehind(team, audience),
      notice.kind === "news" || notice.kind === "reminder" ? [] : deputiesFor(team, audience),
    ].filter(({ length }) => length > 0);
    const people = [...members];
    for (const [index, next] of behind.entries()) {
      const areDue = this.noneIsReached(notice, people) || this.turnHasCome(notice, members, index + 1);
      people.push(...presentFor(team, next).filter((id) => areDue || copyFor(notice, id)));
    }
    const recipients = new Set(this.noneIsReached(notice, people) ? [...people, CHANNEL] : people);
    this.recipients.set(notice, recipients);
    return recipients;
  }

  /** Gives a person the notices that they have not had, most urgent first. */
  tell(userId: string, untold: LiveNotice[], lists: LiveNotice[], listed: Map<string, ListEntry[]>): void {
    const { now } = this.situation;
    let notices = untold;
    for (const list of lists) {
      const known = notices.filter((notice) => wasListed(notice, list, now));
      if (known.length > 0) this.steps.push({ kind: "list", notices: known, userId, list, isKnown: true });
      notices = notices.filter((notice) => !known.includes(notice));
    }
    notices = notices.filter((notice) => this.mayNotify(notice.priority));

    const list = lists.find(({ issueIds }) => issueIds.length === 0);
    const onList = list?.copies.flatMap(({ messageKey }) => listed.get(messageKey) ?? []) ?? [];
    const critical = notices.filter(isCritical).slice(0, this.roomFor(userId, "critical"));
    const room = this.roomFor(userId, "other");
    const listsBacklog =
      notices.filter((notice) => this.isBacklog(notice)).length > Math.min(room, LARGEST_HANDFUL) ||
      onList.some(({ notice }) => this.isBacklog(notice));
    const others = notices
      .filter((notice) => !isCritical(notice) && !(listsBacklog && this.isBacklog(notice)))
      .sort(newsLast)
      .slice(0, room);
    const sent = new Set([...critical, ...others]);
    const rest: LiveNotice[] = [];
    for (const notice of notices) {
      if (sent.has(notice)) this.steps.push({ kind: "send", notice, userId });
      else if (!copyFor(notice, userId)) rest.push(notice);
    }
    if (rest.length > 0) this.steps.push({ kind: "list", notices: rest, userId, list });
  }

  /** Whether all who can be reached have it, and those who have it on a list have had time to read it. */
  isNewsOut(news: LiveNotice): boolean {
    return [...this.recipientsOf(news)].every((userId) => {
      const copy = copyFor(news, userId);
      if (!copy?.shownAt) return userId !== CHANNEL && this.noneIsReached(news, [userId]);
      return !copy.listed || this.hasCome(later(copy.shownAt, NEWS_LISTED_FOR));
    });
  }

  followUp(notice: LiveNotice, copy: CopyRow): void {
    if (!copy.shownAt || notice.kind === "news") return;
    const news = untoldNews(notice, copy);
    const slot = reminderSlot(notice, copy, this.situation.policy);
    const isOverdue = this.hasCome(slot);
    if ((news.length === 0 && !isOverdue) || !this.mayNotify(notice.priority)) return;
    this.steps.push(
      news.length > 0
        ? { kind: "announce", notice, copy, news, isReminder: isOverdue }
        : { kind: "remind", notice, copy, slot },
    );
  }

  followUpList(list: LiveNotice, listed: Map<string, ListEntry[]>): void {
    const isWanted =
      list.copies.some(({ messageKey }) => listed.has(messageKey)) ||
      this.steps.some((step) => step.kind === "list" && step.list === list) ||
      // Flows may yet raise what an inherited list holds. And a list that was made anew each time would be a new DM.
      !this.hasCome(later(list.raisedAt, CATCHING_UP));
    if (!isWanted) this.steps.push({ kind: "finish", notice: list });

    const { policy } = this.situation;
    for (const copy of list.copies.filter(({ shownAt }) => shownAt)) {
      const entries = (listed.get(copy.messageKey) ?? []).filter(
        ({ notice }) =>
          !asksNothing(notice) &&
          this.recipientsOf(notice).has(copy.userId) &&
          !this.steps.some(
            (step) => step.kind === "send" && step.notice === notice && step.userId === copy.userId,
          ),
      );
      const fresh = entries.filter(
        (entry) => !entry.copy.shownAt || untoldNews(entry.notice, entry.copy).length > 0,
      );
      const overdue = entries.filter(
        (entry) =>
          entry.notice.kind !== "news" &&
          entry.copy.shownAt &&
          this.hasCome(reminderSlot(entry.notice, entry.copy, policy)),
      );
      const [first] = fresh.length > 0 ? fresh : overdue;
      if (!first) continue;
      const { priority } = first.notice;
      const notBefore =
        fresh.length > 0
          ? later(copy.toldAt, BETWEEN_LIST_NEWS[priority === "critical" ? priority : "other"])
          : later(copy.remindedAt ?? list.raisedAt, policy.remindAfter);
      if (!this.hasCome(notBefore) || !this.mayNotify(priority)) continue;
      const kind = fresh.length > 0 ? "announce_list" : "remind_list";
      this.steps.push({ kind, list, copy, entries: fresh.length > 0 ? fresh : overdue });
    }
  }

  /** Critical notices have an allowance of their own, so that no crowd of lesser ones keeps them from a DM. */
  private roomFor(userId: string, allowance: "critical" | "other"): number {
    const { policy, sent } = this.situation;
    const used = sent.filter((dm) => dm.userId === userId && isCritical(dm) === (allowance === "critical"));
    return Math.max(0, policy.maxPerHour - used.length);
  }

  /** Whether Slack takes the DM of none of them. That also holds if there is nobody. */
  private noneIsReached(notice: LiveNotice, userIds: string[]): boolean {
    return userIds.every((id) => this.situation.undeliverable.has(copyFor(notice, id)?.messageKey ?? ""));
  }

  /** Each turn begins `deputiesAfter` later. Where a notice has moved, the new owners get their full time. */
  private turnHasCome({ copies, takenAt, content }: LiveNotice, members: string[], turn: number): boolean {
    const { deputiesAfter, remindAfter } = this.situation.policy;
    const counted = copies.filter(
      ({ userId }) => !soleProject(content.belonging) || members.includes(userId),
    );
    const shown = counted.flatMap(({ shownAt }) => shownAt?.getTime() ?? []);
    if (shown.length === 0) return false;
    const heldUntil = takenAt ? takenAt.getTime() + remindAfter : 0;
    return this.hasCome(
      new Date(Math.max(Math.min(...shown) + deputiesAfter, heldUntil) + (turn - 1) * deputiesAfter),
    );
  }

  private isBacklog({ kind, priority, since, raisedAt }: LiveNotice): boolean {
    const { startedAt } = this.situation;
    if (priority === "critical") return false;
    return (
      kind !== "news" && kind !== "trouble" && since < startedAt && elapsed(startedAt, raisedAt) < CATCHING_UP
    );
  }

  private mayNotify(priority: Priority): boolean {
    const { policy, awakeAt } = this.situation;
    return wakes(policy, priority) || this.hasCome(awakeAt);
  }

  /** If it has not, that is a time at which to decide again. */
  private hasCome(at: Date): boolean {
    if (at <= this.situation.now) return true;
    if (!this.dueAt || at < this.dueAt) this.dueAt = at;
    return false;
  }
}

export function copyFor({ copies }: LiveNotice, userId: string): CopyRow | undefined {
  return copies.find((copy) => copy.userId === userId);
}

function isCritical({ priority }: { priority: Priority }): boolean {
  return priority === "critical";
}

/** For a stable sort. What asks something goes first wherever room is short. */
export function newsLast(a: NoticeRow, b: NoticeRow): number {
  return Number(a.kind === "news") - Number(b.kind === "news");
}

export function asksNothing({ content }: NoticeRow): boolean {
  return content.waitsFor === "outcome";
}

/** Whether quiet hours hold nothing of this priority back. */
export function wakes({ wakeFor }: NoticePolicy, priority: Priority): boolean {
  return wakeFor !== undefined && PRIORITIES.indexOf(priority) <= PRIORITIES.indexOf(wakeFor);
}

/** Whether someone took it so lately that deputies and reminders still wait. */
export function isTaken({ takenAt }: NoticeRow, { remindAfter }: NoticePolicy, now: Date): boolean {
  return takenAt !== null && elapsed(takenAt, now) < remindAfter;
}

/** News comes first, as it may say why the rest come. */
export function byUrgency(a: NoticeRow, b: NoticeRow): number {
  return (
    Number(b.kind === "news") - Number(a.kind === "news") ||
    PRIORITIES.indexOf(a.priority) - PRIORITIES.indexOf(b.priority) ||
    elapsed(b.since, a.since) ||
    (a.key < b.key ? -1 : 1)
  );
}

/** Short, as a message's metadata holds them. */
export function newsMark({ id }: News): string {
  return fingerprint(id, 8);
}

/** Stands for a notice in the metadata of the list that it is on. */
export function listMark({ key }: NoticeRow): string {
  return fingerprint(key, 8);
}

function untoldNews({ content }: LiveNotice, { toldNews }: CopyRow): News[] {
  return content.news.filter((news) => !toldNews?.includes(newsMark(news)));
}

/**
 * The pauses double, from when the person was told or someone took it: after 4, 12 and 28 hours by default.
 * A reminder that came late, as after quiet hours, counts for the slots that follow it too closely.
 */
function reminderSlot({ takenAt }: LiveNotice, copy: CopyRow, { remindAfter }: NoticePolicy): Date {
  const from = Math.max(copy.shownAt?.getTime() ?? 0, takenAt?.getTime() ?? 0);
  const notBefore = (copy.remindedAt?.getTime() ?? 0) + remindAfter;
  let pause = remindAfter;
  let slot = from + pause;
  while (slot < notBefore) {
    pause *= 2;
    slot += pause;
  }
  return new Date(slot);
}

/** Whether a list that is known only from its message has told of this notice already. */
function wasListed(notice: LiveNotice, list: LiveNotice, now: Date): boolean {
  if (list.knownFrom === "flow" || notice.kind === "news" || elapsed(list.raisedAt, now) >= CATCHING_UP)
    return false;
  if (list.issueIds.length > 0)
    return notice.kind === "stall" && notice.issueIds.some((id) => list.issueIds.includes(id));
  // The metadata of a very long list holds only the age of its newest entry.
  const marks = list.copies.flatMap(({ toldNews }) => toldNews ?? []);
  return marks.length > 0 ? marks.includes(listMark(notice)) : notice.since <= list.since;
}

/** By the key of the list's message. */
export function entriesByList(notices: LiveNotice[]): Map<string, ListEntry[]> {
  const listed = new Map<string, ListEntry[]>();
  for (const notice of notices) {
    for (const copy of notice.copies) if (copy.listed) append(listed, copy.messageKey, { notice, copy });
  }
  return listed;
}

function append<Item>(map: Map<string, Item[]>, key: string, item: Item): void {
  const items = map.get(key);
  if (items) items.push(item);
  else map.set(key, [item]);
}
