import { type Absence, currentAbsences } from "../../db/absences.ts";
import { copiesOf, findLatestNotice, type NoticeRow } from "../../db/notices.ts";
import type { Audience } from "../../db/schema/notices.ts";
import type { CompanyContext } from "../context.ts";
import { belongingOf, type Subject, soleProject } from "../projects/belonging.ts";
import { anyOf, awayAmong, mayRead, refusalFor, seenBy, withStandIns } from "../slack/access.ts";
import type { Access } from "../slack/controls.ts";
import type { Lineup } from "../slack/roster.ts";

/** Everyone who could get a notice now. */
export interface Team extends Lineup {
  absences: Absence[];
}

/** Why a person gets a notice, and may act on it. */
export interface NoticeRole {
  as: "audience" | "lead" | "deputy";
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

/** A project's owners, in place of the leads or the approvers. */
interface Owners {
  projectId: string;
  instead: "leads" | "approvers";
}

/** Whom a notice is for as things stand. */
export type Addressed = Audience | Owners;

function areOwners(audience: Addressed): audience is Owners {
  return typeof audience !== "string" && "projectId" in audience;
}

function addresseeOf(audience: Addressed): Exclude<Audience, string> | undefined {
  return typeof audience === "string" || areOwners(audience) ? undefined : audience;
}

/** The approvers take the place of an addressee who has left. */
export function audienceOf({
  content: { audience, belonging },
  addresseeLeft,
}: Pick<NoticeRow, "addresseeLeft"> & {
  content: Pick<NoticeRow["content"], "audience" | "belonging">;
}): Addressed {
  const named = typeof audience !== "string" && !audience.only && addresseeLeft ? "approvers" : audience;
  const projectId = soleProject(belonging);
  return projectId && typeof named === "string" ? { projectId, instead: named } : named;
}

/** In a project that has no owner, or none left, that is the leads or the approvers after all. */
function settled(team: Team, audience: Addressed): Addressed {
  return areOwners(audience) && ownersOf(team, audience.projectId).length === 0 ? audience.instead : audience;
}

export function ownersOf({ projects }: Team, projectId: string | null | undefined): string[] {
  return projects?.find(({ id }) => id === projectId)?.owners ?? [];
}

export function membersOf(team: Team, addressed: Addressed): string[] {
  const audience = settled(team, addressed);
  if (areOwners(audience)) return ownersOf(team, audience.projectId);
  return typeof audience === "string" ? team[audience] : [audience.userId];
}

/** Whose job a thing in that project is. */
export function peopleFor(team: Team, projectId: string | null, instead: Owners["instead"]): string[] {
  return membersOf(team, projectId ? { projectId, instead } : instead);
}

/** Who gets what a project's owners have not taken. Approvers come along where only they could answer it. */
export function leadsBehind(team: Team, addressed: Addressed): string[] {
  const audience = settled(team, addressed);
  return areOwners(audience) ? [...new Set([...team.leads, ...team[audience.instead]])] : [];
}

export function deputiesFor(team: Team, audience: Addressed): string[] {
  return addresseeOf(audience)?.only ? [] : team.deputies;
}

/** Who gets what is meant for these people: each of them, or whoever stands in. */
export function presentFor({ absences }: Team, userIds: string[]): string[] {
  return withStandIns(absences, userIds);
}

/** Whether nobody else gets it, now or later. */
export function isSoleRecipient(team: Team, audience: Addressed, userId: string): boolean {
  const everyone = [membersOf, leadsBehind, deputiesFor].flatMap((those) => those(team, audience));
  const [only, another] = presentFor(team, everyone);
  return only === userId && !another;
}

/** A deputy, or a lead behind the owners, has a role only in a notice that has reached them. */
export function readerOf(team: Team, audience: Addressed, userId: string, wasTold: boolean): Reader {
  function roleAmong(as: NoticeRole["as"], userIds: string[]): NoticeRole | undefined {
    if (userIds.includes(userId)) return { as };
    const standsInFor = awayAmong(team.absences, userIds, userId);
    return standsInFor ? { as, standsInFor } : undefined;
  }
  const role =
    roleAmong("audience", membersOf(team, audience)) ??
    (wasTold
      ? (roleAmong("lead", leadsBehind(team, audience)) ?? roleAmong("deputy", deputiesFor(team, audience)))
      : undefined);
  return { userId, role };
}

/** Whether they may read it. What has nobody left to go to is for any member who asks, unless it may be private. */
export function isFor(team: Team, notice: NoticeRow, userId: string): boolean {
  const audience = audienceOf(notice);
  if (membersOf(team, audience).length === 0 && !hasPrivateProject(team)) return true;
  return readerOf(team, audience, userId, true).role !== undefined;
}

export function hasPrivateProject({ projects = [] }: Team): boolean {
  return projects.some(({ isPrivate }) => isPrivate);
}

/** A deputy is told of what only its addressee may answer, so that it does not sit unseen. */
export function onlyHears(audience: Addressed, { role }: Reader): boolean {
  return role?.as === "deputy" && Boolean(addresseeOf(audience)?.answersAlone);
}

/**
 * A lead's notice gives a lead no right to decide. A deputy takes the place of all who could act. An owner
 * has both rights, but not to a button that `isBeyond` the project.
 */
export function mayPress(
  team: Team,
  addressed: Addressed,
  reader: Reader,
  access: Access,
  isBeyond = false,
): boolean {
  const isAmong = (named: Audience): boolean =>
    readerOf(team, named, reader.userId, false).role !== undefined;
  if (access === "read") return true;
  const audience = settled(team, addressed);
  if (areOwners(audience)) {
    if (reader.role && (access === "member" || (reader.role.as === "audience" && !isBeyond))) return true;
    const { instead } = audience;
    return mayPress(
      team,
      instead,
      readerOf(team, instead, reader.userId, reader.role?.as === "deputy"),
      access,
    );
  }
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
  about: Subject = { incident: noticeKey },
): Promise<string | undefined> {
  const notice = noticeKey === undefined ? undefined : await findLatestNotice(ctx, noticeKey);
  if (notice) {
    const { team, reader } = await readPlace(ctx, notice, userId);
    const audience = audienceOf(notice);
    const isBeyond =
      areOwners(audience) &&
      reader.role?.as === "audience" &&
      soleProject(await belongingOf(ctx, about)) !== audience.projectId;
    // An approver may answer for the owners at any time.
    const hasSay = reader.role || (areOwners(audience) && access === "answer");
    if (hasSay && mayPress(team, audience, reader, access, isBeyond)) return undefined;
    const able = isBeyond ? team.approvers : membersOf(team, audience);
    const asked = access === "answer" && (await anyOf(ctx, able));
    if (asked && (await mayRead(ctx, userId)))
      return `Only ${asked} can answer this, so nothing was changed.`;
  }
  return refusalFor(ctx, userId, access, about);
}

/** `seenBy`, for a press. Whoever was sent a notice may read of its project there. */
export async function seenOnNotice(
  ctx: CompanyContext,
  userId: string,
  noticeKey?: string,
): Promise<CompanyContext> {
  const notice = noticeKey && ctx.company.projects.length > 0 && (await findLatestNotice(ctx, noticeKey));
  const isTheirs = notice && (await readPlace(ctx, notice, userId)).reader.role;
  return seenBy(ctx, userId, isTheirs ? notice.content.belonging : []);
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
