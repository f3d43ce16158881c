import { randomUUID } from "node:crypto";
import type * as types from "@slack/types";
import {
  addNotice,
  changeNotice,
  copiesOf,
  findLatestNotice,
  groupHasMessages,
  listNeedingPerson,
  listStanding,
  type NewNotice,
  type NoticeFilter,
  type NoticeRow,
  saveToldNews,
} from "../../db/notices.ts";
import type { Audience, News, NoticeKind, WaitsFor } from "../../db/schema/notices.ts";
import { fingerprint } from "../base/fingerprint.ts";
import type { Priority } from "../config/notice-settings.ts";
import type { CompanyContext } from "../context.ts";
import type { Belonging, Subject } from "../projects/belonging.ts";
import { veiled } from "../projects/veil.ts";
import type { Block } from "../slack/blocks.ts";
import { readPlace } from "./audience.ts";
import { seenByAudience, withBelonging } from "./belonging.ts";
import { standingBlocks } from "./messages.ts";
import { asksNothing, byUrgency, newsMark, TURNED_CRITICAL } from "./plan.ts";

// What a flow may do with a notice. All of it only saves, so it works in a transaction. Who is told, and
// when, is decided at delivery.

/** One thing that needs a person. */
export interface Notice {
  /** From Paperclip's facts, and one for each root cause, such as `stall:<issue id>`. */
  key: string;
  kind: NoticeKind | "reminder";
  audience: Audience;
  priority: Priority;
  issueIds?: string[];
  /** What it is about, besides those issues. If all that is in one project, its owners take the place of the audience. */
  about?: Subject;
  since: Date;
  /** The line that a lock screen shows, as mrkdwn. It is set in bold, after the priority. */
  headline: string;
  /** Like the headline, they hold no age, so that the DM changes only when the facts do. */
  blocks?: Block[];
  buttons?: types.Button[];
  /** Each is announced once to those who were told of the notice without it. */
  news?: News[];
  /** Default: a person. */
  waitsFor?: WaitsFor;
}

export interface StandingNotice
  extends Required<Omit<Notice, "waitsFor" | "about">>,
    Pick<Notice, "waitsFor"> {
  belonging?: Belonging;
  kind: NoticeKind;
  raisedAt: Date;
  takenBy?: string;
  takenAt?: Date;
  /** Known only from its DMs, as after a lost database. They stay as they are until it is raised or resolved. */
  inherited: boolean;
}

/** Makes a notice stand as given. `continues` names a standing one that this becomes, in the same DMs. */
export async function raiseNotice(
  ctx: CompanyContext,
  notice: Notice,
  { continues }: { continues?: string } = {},
): Promise<void> {
  const [standing] = await listStanding(ctx, { key: notice.key });
  const raised = await columnsOf(ctx, notice, standing);
  const [former] = continues && continues !== notice.key ? await listStanding(ctx, { key: continues }) : [];
  if (standing?.knownFrom === "flow" && standing.raisedHash === raised.raisedHash && !former) return;

  const splits =
    former?.knownFrom === "messages" && former.issueIds.some((id) => !raised.issueIds.includes(id));
  if (former && splits) {
    // One DM told of issues that now have notices of their own. It becomes their list.
    await changeNotice(ctx, former.key, { kind: "list", raisedAt: ctx.now() });
  } else if (former && standing) {
    await resolveNotice(ctx, former.key, `This goes on in another message: ${notice.headline}`);
  }

  const before = standing ?? (splits ? undefined : former);
  if (before) {
    if (before.knownFrom === "messages") await assumeNewsTold(ctx, before, raised);
    else if (hasTurnedCritical(before, raised))
      raised.content.news = [...raised.content.news, TURNED_CRITICAL];
    // What was being tried has failed, so whoever tried it no longer holds the others back.
    const asksAgain = before.content.waitsFor === "outcome" && notice.waitsFor !== "outcome";
    if (asksAgain) Object.assign(raised, { takenBy: null, takenAt: null });
    await changeNotice(ctx, before.key, { ...raised, ...(before === former && { formerKey: before.key }) });
  } else {
    await addNotice(ctx, { ...raised, groupKey: newGroupKey(notice.key), raisedAt: ctx.now() });
  }
  ctx.wakeCourier();
}

/**
 * Ends a notice, if it stands, with the mrkdwn that its DMs then show. A person who has not heard of it yet
 * is not disturbed. With `announce`, the outcome is also a new DM, if anyone had heard.
 */
export async function resolveNotice(
  ctx: CompanyContext,
  key: string,
  outcome: string,
  { announce = false }: { announce?: boolean } = {},
): Promise<boolean> {
  const [standing] = ctx.company.projects.length > 0 ? await listStanding(ctx, { key }) : [];
  const shown = standing ? await veiled(await seenByAudience(ctx, standing.content), outcome) : outcome;
  const ended = await changeNotice(ctx, key, { endedAt: ctx.now(), outcome: shown });
  if (!ended) return false;
  if (announce && (await copiesOf(ctx, ended.groupKey)).some(({ shownAt }) => shownAt)) {
    const { priority, content } = ended;
    await tellNews(ctx, `${ended.groupKey}:over`, outcome, {
      priority,
      audience: content.audience,
      about: content.about,
    });
  }
  ctx.wakeCourier();
  return true;
}

/**
 * Shows the others who is on it, and holds back deputies and reminders. So it is for a remedy that has changed
 * something, and not for the mere press of a button. Returns whether the notice stands.
 */
export async function takeNotice(
  ctx: CompanyContext,
  key: string | undefined,
  userId: string,
): Promise<boolean> {
  const notice = key ? await findLatestNotice(ctx, key) : undefined;
  if (!notice || notice.endedAt) return false;
  await changeNotice(ctx, notice.key, { takenBy: userId, takenAt: ctx.now() });
  ctx.wakeCourier();
  return true;
}

/** For a remedy that took the notice and then failed: deputies and reminders come as if nobody had acted. */
export async function giveNoticeBack(
  ctx: CompanyContext,
  key: string | undefined,
  userId: string,
): Promise<void> {
  const notice = key ? await findLatestNotice(ctx, key) : undefined;
  if (!notice || notice.endedAt || notice.takenBy !== userId) return;
  await changeNotice(ctx, notice.key, { takenBy: null, takenAt: null });
  ctx.wakeCourier();
}

/** A DM that needs no action, once for each key. It goes to the leads, unless another audience is given. */
export async function tellNews(
  ctx: CompanyContext,
  key: string,
  mrkdwn: string,
  {
    audience = "leads",
    priority = "low",
    about,
  }: Partial<Pick<Notice, "audience" | "priority" | "about">> = {},
): Promise<void> {
  if (await groupHasMessages(ctx, key)) return;
  const now = ctx.now();
  const news = await columnsOf(ctx, {
    key,
    kind: "news",
    audience,
    priority,
    about,
    since: now,
    headline: mrkdwn,
  });
  if (await addNotice(ctx, { ...news, groupKey: key, raisedAt: now })) ctx.wakeCourier();
}

/** Most urgent first. */
export async function standingNotices(
  ctx: CompanyContext,
  filter: NoticeFilter & { kind?: NoticeKind } = {},
): Promise<StandingNotice[]> {
  return (await listNeedingPerson(ctx, filter)).sort(byUrgency).map(toStanding);
}

/** Without those that only wait for an outcome. */
export async function listAsking(ctx: CompanyContext): Promise<NoticeRow[]> {
  return (await listNeedingPerson(ctx)).filter((notice) => !asksNothing(notice));
}

/** A notice as that person's DM shows it, with the buttons that they may press. */
export async function noticeBlocks(
  ctx: CompanyContext,
  notice: Pick<Notice, "key">,
  userId: string,
): Promise<Block[]> {
  const [row] = await listStanding(ctx, { key: notice.key });
  if (!row) return [];
  const { team, reader } = await readPlace(ctx, row, userId);
  return standingBlocks(ctx, row, team, reader);
}

/** Made anew for each notice, so that a key which is raised again after its end gets new DMs. */
export function newGroupKey(key: string): string {
  return `notice:${key}:${randomUUID().slice(0, 8)}`;
}

type Columns = Omit<NewNotice, "groupKey" | "raisedAt">;

async function columnsOf(
  ctx: CompanyContext,
  notice: Omit<Notice, "kind"> & Pick<NoticeRow, "kind">,
  before?: NoticeRow,
): Promise<Columns> {
  const { key, kind, priority, since, audience, headline, waitsFor } = notice;
  const { issueIds = [], blocks = [], buttons = [], news = [] } = notice;
  const said = { audience, headline, blocks, buttons, news, ...(waitsFor === "outcome" && { waitsFor }) };
  const about = {
    ...(issueIds.length > 0 && { issueIds }),
    ...(kind === "trouble" && { projectId: null }),
    ...notice.about,
  };
  const content = await withBelonging(ctx, { key, content: { ...said, about } }, before);
  const columns = { key, kind, priority, issueIds, content };
  // A flow that knows no better `since` than the time may give a new one at each turn.
  return { ...columns, since, knownFrom: "flow", raisedHash: fingerprint(columns) };
}

function hasTurnedCritical(before: NoticeRow, { priority }: Columns): boolean {
  const hadTurned = before.content.news.some(({ id }) => id === TURNED_CRITICAL.id);
  return priority === "critical" && (before.priority !== "critical" || hadTurned);
}

/** A DM from before notices had news told of all that there was, but not of issues that have joined since. */
async function assumeNewsTold(ctx: CompanyContext, before: NoticeRow, raised: Columns): Promise<void> {
  const joined = raised.issueIds.filter((id) => before.issueIds.length > 0 && !before.issueIds.includes(id));
  const toldNews = raised.content.news
    .filter(({ id }) => !joined.some((issueId) => id.includes(issueId)))
    .map(newsMark);
  const copies = (await copiesOf(ctx, before.groupKey)).filter((copy) => copy.toldNews === null);
  for (const copy of copies) await saveToldNews(ctx, copy, toldNews);
}

function toStanding(row: NoticeRow): StandingNotice {
  const { key, priority, issueIds, since, raisedAt, content } = row;
  return {
    ...(content as Pick<StandingNotice, keyof typeof content & keyof StandingNotice>),
    key,
    kind: row.kind as NoticeKind,
    priority,
    issueIds,
    since,
    raisedAt,
    takenBy: row.takenBy ?? undefined,
    takenAt: row.takenAt ?? undefined,
    inherited: row.knownFrom === "messages",
  };
}
