import type * as types from "@slack/types";
import type { CopyRow, NoticeRow } from "../../db/notices.ts";
import type { Payload } from "../../db/schema/messages.ts";
import type { News } from "../../db/schema/notices.ts";
import { andFew, plural, sentences } from "../base/text.ts";
import { elapsed, formatSpan } from "../base/time.ts";
import type { Priority } from "../config/notice-settings.ts";
import type { CompanyContext } from "../context.ts";
import { actions, type Block, type Content, context, section, toContent } from "../slack/blocks.ts";
import { accessOf, buttonRow, onNotice } from "../slack/controls.ts";
import { fitBytes } from "../slack/fit.ts";
import { dateTime, inline, mention } from "../slack/text.ts";
import {
  audienceOf,
  isSoleRecipient,
  mayPress,
  membersOf,
  onlyHears,
  presentFor,
  type Reader,
  type Team,
} from "./audience.ts";
import { moreButton, openButton, takeButton } from "./controls.ts";
import { isTaken, listMark } from "./plan.ts";

const PRIORITY: Record<Priority, { mark: string; word: string }> = {
  critical: { mark: "🔴", word: "Critical" },
  high: { mark: "🟠", word: "High" },
  medium: { mark: "🟡", word: "Medium" },
  low: { mark: "⚪", word: "Low" },
};

const HEADLINE_BYTES = { whole: 1500, listed: 500 };
/** With their buttons, so many headlines stay within what Slack takes in a message. */
const LIST_PAGE = 10;
const ENDING_BYTES = { outcome: 450, headline: 250 };
const MOST_NAMED = 3;
/** Slack does not say how much metadata it takes. */
const MOST_IN_METADATA = 20;
const MOST_MARKS = 100;

/** Puts the company before a headline, where it could be another's. */
export function withCompany({ company }: CompanyContext, headline: string): string {
  const prefix = `${inline(company.name, 40)} · `;
  return company.isOnlyOne || headline.startsWith(prefix) ? headline : prefix + headline;
}

export function standingDm(
  ctx: CompanyContext,
  notice: NoticeRow,
  team: Team,
  reader: Reader,
  copy?: CopyRow,
): Content {
  if (notice.kind === "news") return toContent(newsText(ctx, notice));
  const payload = payloadOf(notice, copy);
  if (!reader.role) {
    return {
      ...withoutButtons(ctx, notice, HANDED_ON.text),
      payload,
    };
  }
  return { text: firstLine(ctx, notice), blocks: standingBlocks(ctx, notice, team, reader), payload };
}

/** Some news is about all of a person's companies, and names them itself. */
function newsText(ctx: CompanyContext, { content: { headline } }: NoticeRow): string {
  return headline.includes(inline(ctx.company.name)) ? headline : withCompany(ctx, headline);
}

/** For someone whom it has left. What it says now may be a private project's. */
export const HANDED_ON: Content = {
  text: "Others look after this now. Kiki will not remind you of it.",
  payload: { open: false },
};

export function endedDm(ctx: CompanyContext, notice: NoticeRow): Content {
  return { ...withoutButtons(ctx, notice, notice.outcome ?? ""), payload: { open: false } };
}

function withoutButtons(ctx: CompanyContext, { content }: NoticeRow, words: string): Content {
  const { text, blocks = [] } = toContent(words);
  return {
    text,
    blocks: [
      ...blocks,
      context(`Was: ${fitBytes(withCompany(ctx, content.headline), HEADLINE_BYTES.whole)}`),
    ],
  };
}

export function standingBlocks(ctx: CompanyContext, notice: NoticeRow, team: Team, reader: Reader): Block[] {
  const { key, takenBy, takenAt } = notice;
  const audience = audienceOf(notice);
  const withheld = new Set<string>();
  function isOffered(element: { type: string; action_id?: string; text?: { text: string } }): boolean {
    const isBeyond = notice.content.beyondOwners?.includes(element.action_id ?? "");
    if (mayPress(team, audience, reader, accessOf(element), isBeyond)) return true;
    // A question on the side settles nothing, so nobody is sent to others for it.
    if (element.text && element.text.text !== "Ask…") withheld.add(inline(element.text.text));
    return false;
  }

  const blocks = (notice.content.blocks as Block[]).flatMap((block): Block[] => {
    if (block.type !== "actions") return [onNotice(block, key)];
    const elements = block.elements.filter(isOffered);
    return elements.length > 0 ? [onNotice({ ...block, elements }, key)] : [];
  });
  const buttons = (notice.content.buttons as types.Button[]).filter(isOffered);
  const isMine = takenBy === reader.userId && isTaken(notice, ctx.company.notices, ctx.now());
  const take =
    isMine || onlyHears(audience, reader) || isSoleRecipient(team, audience, reader.userId)
      ? []
      : [takeButton.button(ctx.company.id, "I'm on it", null)].filter(isOffered);
  // The ⋯ menu takes neither "I'm on it", nor a coloured button, nor a single one.
  const shown = Math.max(3, buttons.findLastIndex(({ style }) => style) + 1, buttons.length === 4 ? 4 : 0);
  const row = [...buttons.slice(0, shown), ...take, ...buttons.slice(shown)];

  const able = presentFor(
    team,
    reader.role && !onlyHears(audience, reader) ? team.approvers : membersOf(team, audience),
  );
  const remarks = sentences(
    takenBy !== null && takenAt !== null && `${mention(takenBy)} is on it, since ${dateTime(takenAt)}.`,
    whyYou(notice, team, reader),
    withheld.size > 0 &&
      `For ${[...withheld].map((label) => `*${label}*`).join(" or ")}, ask ${someOf(able)}.`,
  );
  return [
    section(firstLine(ctx, notice, "*")),
    ...blocks,
    ...(row.length > 0 ? [buttonRow(row, { noticeKey: key, shown: shown + take.length })] : []),
    ...(remarks ? [context(remarks)] : []),
  ];
}

function whyYou(notice: NoticeRow, team: Team, reader: Reader): string | false {
  const { role } = reader;
  const members = membersOf(team, audienceOf(notice));
  return sentences(
    role?.standsInFor && `You get this because you stand in for ${mention(role.standsInFor)}.`,
    role?.as === "lead" &&
      `This is for ${someOf(presentFor(team, members))}. You get what the owners of a project do not take.`,
    role?.as === "deputy" &&
      (members.length > 0
        ? `It went to ${someOf(presentFor(team, members))} first. Nobody has taken it, so the deputies get it too${onlyHears(audienceOf(notice), reader) ? "" : ", and may act on it"}.`
        : "As a deputy, you may act on it."),
    notice.addresseeLeft &&
      role?.as === "audience" &&
      "The person it was meant for is not in Slack, so the approvers get it.",
  );
}

export function someOf(userIds: string[], most = MOST_NAMED): string {
  return andFew(userIds.map(mention), most) || "whoever runs Kiki";
}

export function firstLine(
  ctx: CompanyContext,
  { priority, content }: NoticeRow,
  emphasis = "",
  most = HEADLINE_BYTES.whole,
): string {
  const { mark, word } = PRIORITY[priority];
  return `${mark} ${emphasis}${word} · ${fitBytes(withCompany(ctx, content.headline), most)}${emphasis}`;
}

/** What `recoverNotices` needs when the database is lost. */
export function payloadOf(notice: NoticeRow, copy?: CopyRow): Payload {
  const { key, kind, priority, since, issueIds, takenBy, takenAt, content } = notice;
  return {
    open: true,
    notice: key,
    kind,
    priority,
    since: since.getTime(),
    audience: JSON.stringify(content.audience),
    ...(issueIds.length > 0 && { issues: issueIds.slice(0, MOST_IN_METADATA).join(" ") }),
    ...(copy?.toldNews?.length && { told: copy.toldNews.slice(-MOST_MARKS).join(" ") }),
    ...(takenBy && takenAt && { taken_by: takenBy, taken_at: takenAt.getTime() }),
  };
}

/** `notices` are most urgent first. */
export function listDm(ctx: CompanyContext, list: NoticeRow, notices: [NoticeRow, ...NoticeRow[]]): Content {
  const [first] = notices;
  const asking = notices.filter(({ kind }) => kind !== "news").length;
  const news = plural(notices.length - asking, "piece of news", "pieces of news");
  const company = inline(ctx.company.name);
  const title =
    asking === 0
      ? `${news} from ${company}`
      : `${plural(asking, "thing needs", "things need")} you in ${company}${asking < notices.length ? `, besides ${news}` : ""}`;
  const newest = Math.max(...notices.map(({ since }) => since.getTime()));
  const told = notices.length <= MOST_MARKS && { told: notices.map(listMark).sort().join(" ") };
  return {
    text: `${title}. First: ${firstLine(ctx, first)}`,
    blocks: [
      section(`*${title}*\nThey share this list, most urgent first. *Open* sends you one, with its buttons.`),
      ...listPage(ctx, list, notices, 0),
    ],
    payload: { ...payloadOf(list), since: newest, ...told },
  };
}

export function emptiedListDm(ended: NoticeRow[]): Content {
  const text = "Nothing is left on this list.";
  const rest = ended.length - LIST_PAGE;
  const endings = ended
    .slice(0, LIST_PAGE)
    .flatMap(({ outcome, content }) => [
      ...(outcome ? [section(fitBytes(outcome, ENDING_BYTES.outcome))] : []),
      context(`Was: ${fitBytes(content.headline, ENDING_BYTES.headline)}`),
    ]);
  const blocks = [
    section(
      sentences(
        `*${text}*`,
        "Anything that you opened from it has a message of its own.",
        ended.length > 0 && "This is how the rest ended:",
      ),
    ),
    ...endings,
    ...(rest > 0 ? [context(`${rest} more ended before these.`)] : []),
  ];
  return { text, blocks, payload: { open: false } };
}

export function listPage(ctx: CompanyContext, list: NoticeRow, notices: NoticeRow[], from: number): Block[] {
  const { id } = ctx.company;
  const rows = notices.slice(from, from + LIST_PAGE).map((notice) => {
    const taken = notice.takenBy ? `\n${mention(notice.takenBy)} is on it.` : "";
    const row = section(
      firstLine(ctx, notice, "", HEADLINE_BYTES.listed) + taken,
      openButton.button(id, "Open", null),
    );
    return onNotice(row, notice.key);
  });
  const rest = notices.length - from - LIST_PAGE;
  if (rest <= 0) return rows;
  const label = rest > LIST_PAGE ? `Show ${LIST_PAGE} of the other ${rest}` : `Show ${rest} more`;
  return [...rows, onNotice(actions(moreButton.button(id, label, { from: from + LIST_PAGE })), list.key)];
}

export function announcement(ctx: CompanyContext, notice: NoticeRow, news: News[]): string {
  const rest = news.length - LIST_PAGE;
  const lines = [
    ...news.slice(0, LIST_PAGE).map(({ text }) => text),
    ...(rest > 0 ? [`And ${rest} more.`] : []),
    firstLine(ctx, notice),
  ];
  return lines.join("\n");
}

export function reminder(ctx: CompanyContext, notice: NoticeRow, copy: CopyRow, now: Date): string {
  const { takenBy, takenAt } = notice;
  const ago = (at: Date): string => `${formatSpan(elapsed(at, now))} ago`;
  const history =
    takenBy && takenAt
      ? `${takenBy === copy.userId ? "You" : mention(takenBy)} took it ${ago(takenAt)}, and it is still open.`
      : `Kiki told you ${ago(copy.shownAt ?? now)}, and it is still open.`;
  return `Reminder: ${firstLine(ctx, notice)}\n${history} The message above has the rest.`;
}

export function listAnnouncement(ctx: CompanyContext, notices: NoticeRow[]): string {
  return `New on this list:${fewOf(ctx, notices)}`;
}

export function listReminder(ctx: CompanyContext, notices: NoticeRow[]): string {
  return `Reminder: ${plural(notices.length, "thing still needs", "things still need")} you:${fewOf(ctx, notices)}`;
}

/** The first few, each on a new line. */
export function fewOf(ctx: CompanyContext, notices: NoticeRow[]): string {
  const rest = notices.length - MOST_NAMED;
  const lines = notices
    .slice(0, MOST_NAMED)
    .map((notice) => firstLine(ctx, notice, "", HEADLINE_BYTES.listed));
  return ["", ...lines, ...(rest > 0 ? [`and ${rest} more`] : [])].join("\n");
}
