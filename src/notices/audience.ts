import { type Absence, currentAbsences } from "../../db/absences.ts";
import { copiesOf, findLatestNotice, type NoticeRow } from "../../db/notices.ts";
import type { Audience } from "../../db/schema/notices.ts";
import type { CompanyContext } from "../context.ts";
import { anyOf, awayAmong, refusalFor, standInsOf } from "../slack/access.ts";
import type { Access } from "../slack/controls.ts";
import type { Lineup } from "../slack/roster.ts";

/** Everyone who could get a notice now. */
export interface Team extends Lineup {
  absences: Absence[];
}

/** Why a person gets a notice, and may act on it. */
export interface NoticeRole {
  as: "audience" | "deputy";
  /** Set where the place is another's, who is away. */
  standsInFor?: string;
}

export interface Reader {
  userId: string;
  role?: NoticeRole;
}

export async function readTeam(ctx: CompanyContext): Promise<Team> {
  return { ...(await ctx.roster.lineup()), absences: await currentAbsences(ctx, ctx.now()) };
}

/** The approvers take the place of an addressee who has left. */
export function audienceOf({ content: { audience }, addresseeLeft }: NoticeRow): Audience {
  return typeof audience !== "string" && !audience.only && addresseeLeft ? "approvers" : audience;
}

export function membersOf(team: Team, audience: Audience): string[] {
  return typeof audience === "string" ? team[audience] : [audience.userId];
}

export function deputiesFor(team: Team, audience: Audience): string[] {
  return typeof audience !== "string" && audience.only ? [] : team.deputies;
}

/** Who gets what is meant for these people: each of them, or whoever stands in. */
export function presentFor({ absences }: Team, userIds: string[]): string[] {
  return [...new Set(userIds.map((userId) => standInsOf(absences, userId).at(-1) ?? userId))];
}

/** Whether nobody else gets it, now or later. */
export function isSoleRecipient(team: Team, audience: Audience, userId: string): boolean {
  const [only, another] = presentFor(team, [...membersOf(team, audience), ...deputiesFor(team, audience)]);
  return only === userId && !another;
}

/** A deputy has a role only in a notice that has reached them. */
export function readerOf(team: Team, audience: Audience, userId: string, wasTold: boolean): Reader {
  function roleAmong(as: NoticeRole["as"], userIds: string[]): NoticeRole | undefined {
    if (userIds.includes(userId)) return { as };
    const standsInFor = awayAmong(team.absences, userIds, userId);
    return standsInFor ? { as, standsInFor } : undefined;
  }
  const role =
    roleAmong("audience", membersOf(team, audience)) ??
    (wasTold ? roleAmong("deputy", deputiesFor(team, audience)) : undefined);
  return { userId, role };
}

/** Whether they may read it. What has nobody left to go to is for any member who asks. */
export function isFor(team: Team, notice: NoticeRow, userId: string): boolean {
  const audience = audienceOf(notice);
  return membersOf(team, audience).length === 0 || readerOf(team, audience, userId, true).role !== undefined;
}

/** A deputy is told of what only its addressee may answer, so that it does not sit unseen. */
export function onlyHears(audience: Audience, { role }: Reader): boolean {
  return role?.as === "deputy" && typeof audience !== "string" && Boolean(audience.answersAlone);
}

/** A lead's notice gives a lead no right to decide. A deputy takes the place of all who could act. */
export function mayPress(team: Team, audience: Audience, reader: Reader, access: Access): boolean {
  const isAmong = (named: Audience): boolean =>
    readerOf(team, named, reader.userId, false).role !== undefined;
  if (access === "read") return true;
  if (access === "decide" && audience === "leads")
    return reader.role?.as === "deputy" || isAmong("approvers");
  if (reader.role && !onlyHears(audience, reader)) return true;
  return access === "decide"
    ? isAmong("approvers")
    : access === "change" && (isAmong("leads") || isAmong("approvers"));
}

/** `refusalFor`, for a button or form that may be a notice's. */
export async function refusalForPress(
  ctx: CompanyContext,
  userId: string,
  access: Access,
  noticeKey?: string,
): Promise<string | undefined> {
  const notice = noticeKey === undefined ? undefined : await findLatestNotice(ctx, noticeKey);
  if (notice) {
    const { team, reader } = await readPlace(ctx, notice, userId);
    if (reader.role && mayPress(team, audienceOf(notice), reader, access)) return undefined;
    const asked = access === "answer" && (await anyOf(ctx, membersOf(team, audienceOf(notice))));
    if (asked && (await ctx.roster.mayRead(userId)))
      return `Only ${asked} can answer this, so nothing was changed.`;
  }
  return refusalFor(ctx, userId, access);
}

/** The team, and this person's role in the notice. */
export async function readPlace(
  ctx: CompanyContext,
  notice: NoticeRow,
  userId: string,
): Promise<{ team: Team; reader: Reader }> {
  const team = await readTeam(ctx);
  const wasTold = (await copiesOf(ctx, notice.groupKey)).some((copy) => copy.userId === userId);
  return { team, reader: readerOf(team, audienceOf(notice), userId, wasTold) };
}
