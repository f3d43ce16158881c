import { type Absence, currentAbsences } from "../../db/absences.ts";
import { orList, plural } from "../base/text.ts";
import type { CompanyContext } from "../context.ts";
import { type Belonging, belongingOf, type Subject, soleProject } from "../projects/belonging.ts";
import { allInSight, isHidden, type Sight } from "../projects/sight.ts";
import { openDirectChannel } from "./channels.ts";
import type { Access } from "./controls.ts";
import { isSlackRefusal } from "./error.ts";
import type { ProjectLineup } from "./roster.ts";
import { mention } from "./text.ts";

// Who may read, change and decide what, and where it may be shown. What names no project is the leads'.

const NOT_A_READER = "Only full members of this workspace who are in the company's channel can see this.";
export const OTHER_PROJECT =
  "That is outside the projects that you can see. A lead can add you to its channel.";

/** Why this person may not do that, in words for them; undefined if they may. */
export async function refusalFor(
  ctx: CompanyContext,
  userId: string,
  access: Access,
  about?: Subject,
): Promise<string | undefined> {
  if (access === "answer") return "This is for someone else to answer, so nothing was changed.";
  if (await (access === "decide" ? mayDecide : mayChange)(ctx, userId, about)) return undefined;
  const isReader = await mayRead(ctx, userId);
  if (access === "read" || access === "member") {
    if (!isReader) return NOT_A_READER;
    return ctx.company.projects.length === 0 || (await mayRead(ctx, userId, about))
      ? undefined
      : OTHER_PROJECT;
  }
  const [role, verb] = access === "decide" ? ["approvers", "decide"] : ["leads and approvers", "do"];
  // A guest or an outsider learns no names.
  const names = isReader && (await anyOf(ctx, await whoMay(ctx, access, about)));
  return `Only ${names || role} can ${verb} this, so nothing was changed.`;
}

/** Owners come first. They count only where all that is named is theirs. */
export async function whoMay(
  ctx: CompanyContext,
  access: "change" | "decide",
  about?: Subject,
): Promise<string[]> {
  const { leads, approvers, projects = [] } = await ctx.roster.lineup();
  const ownersOf = (id: string | null): string[] =>
    projects.find((project) => project.id === id)?.owners ?? [];
  const [first = [], ...others] = (await belongingOf(ctx, about)).map(ownersOf);
  const owners = first.filter((userId) => others.every((more) => more.includes(userId)));
  return [...new Set([...owners, ...(access === "change" ? leads : []), ...approvers])];
}

const MOST_NAMED = 4;

/** "@Ada or @Bill". Whoever stands in takes the place of someone who is away. */
export async function anyOf(ctx: CompanyContext, userIds: string[]): Promise<string> {
  const present = withStandIns(await currentAbsences(ctx, ctx.now()), userIds);
  const rest = present.length - MOST_NAMED;
  const names = [...present.slice(0, MOST_NAMED).map(mention), ...(rest > 0 ? [plural(rest, "other")] : [])];
  return orList(names);
}

/** An approver, an owner of what is named, or someone who stands in for one. */
export function mayDecide(ctx: CompanyContext, userId: string, about?: Subject): Promise<boolean> {
  return may(ctx, userId, "decide", about);
}

/** The same, or a lead. */
export function mayChange(ctx: CompanyContext, userId: string, about?: Subject): Promise<boolean> {
  return may(ctx, userId, "change", about);
}

async function may(
  ctx: CompanyContext,
  userId: string,
  access: "change" | "decide",
  about?: Subject,
): Promise<boolean> {
  // A lead's press does not wait for a look-up in Paperclip.
  if (await hasPlaceAmong(ctx, userId, await whoMay(ctx, access))) return true;
  return ctx.company.projects.length > 0 && hasPlaceAmong(ctx, userId, await whoMay(ctx, access, about));
}

/** Where nothing is named: whether they may read any part of the company. Agents are never private, so `agentId` is ignored. */
export async function mayRead(ctx: CompanyContext, userId: string, about?: Subject): Promise<boolean> {
  const sight = await sightOf(ctx, userId);
  const belonging = await belongingOf(ctx, { ...about, agentId: undefined });
  if (belonging.length > 0) return allInSight({ ...ctx, sight }, belonging);
  return sight.company || sight.projectIds.length > 0;
}

/** The context for an answer that only this person gets. `besides` is what they were sent, and so know of. */
export async function seenBy(
  ctx: CompanyContext,
  userId: string,
  besides: Belonging = [],
): Promise<CompanyContext> {
  if (ctx.company.projects.length === 0) return ctx;
  const sight = await sightOf(ctx, userId);
  return { ...ctx, sight: { ...sight, hiddenIds: sight.hiddenIds.filter((id) => !besides.includes(id)) } };
}

/** The context for what is posted in a channel: any but a private project's own hides that project. */
export async function seenIn(ctx: CompanyContext, channelId?: string): Promise<CompanyContext> {
  if (ctx.company.projects.length === 0) return ctx;
  const { projects = [] } = await ctx.roster.lineup();
  const shown = projects.filter((project) => !project.isPrivate || project.channelId === channelId);
  return { ...ctx, sight: sightOver(projects, shown, true) };
}

/** The context for words about one thing, which go wherever that thing may be read. */
export function seenWith(ctx: CompanyContext, belonging: Belonging = []): Promise<CompanyContext> {
  return seenIn(ctx, ctx.company.projects.find(({ id }) => id === soleProject(belonging))?.channelId);
}

/** Whether a card or any words about this may stand in that channel, or in a thread of it. */
export async function mayShowIn(ctx: CompanyContext, channelId: string, about: Subject): Promise<boolean> {
  return !isHidden(await seenIn(ctx, channelId), await belongingOf(ctx, about));
}

/**
 * Where a message about this goes: its project's channel, or else the company's. What is private and has no
 * channel to go to is for the first lead, in their DM.
 */
export async function channelOf(ctx: CompanyContext, about?: Subject): Promise<string> {
  const belonging = await belongingOf(ctx, about);
  if (belonging.length === 0) return ctx.company.channelId;
  const { leads, approvers, projects = [] } = await ctx.roster.lineup();
  const own = projects.find(({ id }) => id === soleProject(belonging));
  if (own?.channelId && !own.refusal) return own.channelId;
  const secret = projects.find(({ id, isPrivate }) => isPrivate && belonging.includes(id));
  if (!secret?.channelId) return ctx.company.channelId;
  const [lead] = [...leads, ...approvers];
  return lead ? openDirectChannel(ctx.slack.api, lead) : secret.channelId;
}

async function sightOf(ctx: CompanyContext, userId: string): Promise<Sight> {
  const { projects = [] } = await ctx.roster.lineup();
  if (await mayChange(ctx, userId)) return sightOver(projects, projects, true);
  const company = await ctx.roster.mayRead(userId);
  const shown: ProjectLineup[] = [];
  for (const project of projects) {
    const isShown =
      (company && !project.isPrivate) ||
      (await hasPlaceAmong(ctx, userId, project.owners)) ||
      (await isInChannelOf(ctx, userId, project));
    if (isShown) shown.push(project);
  }
  return sightOver(projects, shown, company);
}

async function isInChannelOf(
  { roster }: CompanyContext,
  userId: string,
  { channelId }: ProjectLineup,
): Promise<boolean> {
  try {
    return channelId !== undefined && (await roster.isInChannel(userId, channelId));
  } catch (error) {
    if (isSlackRefusal(error)) return false;
    throw error;
  }
}

function sightOver(all: ProjectLineup[], shown: ProjectLineup[], company: boolean): Sight {
  const hidden = all.filter((project) => project.isPrivate && !shown.includes(project));
  return { company, projectIds: shown.map(({ id }) => id), hiddenIds: hidden.map(({ id }) => id) };
}

async function hasPlaceAmong(ctx: CompanyContext, userId: string, userIds: string[]): Promise<boolean> {
  if (userIds.includes(userId)) return true;
  return awayAmong(await currentAbsences(ctx, ctx.now()), userIds, userId) !== undefined;
}

/** Which of these people has handed their place to `standInId`, directly or through someone who is away too. */
export function awayAmong(absences: Absence[], userIds: string[], standInId: string): string | undefined {
  return absences.find(
    ({ userId }) => userIds.includes(userId) && standInsOf(absences, userId).includes(standInId),
  )?.userId;
}

/** These people, with whoever stands in taking the place of each who is away. */
export function withStandIns(absences: Absence[], userIds: string[]): string[] {
  return [...new Set(userIds.map((userId) => standInsOf(absences, userId).at(-1) ?? userId))];
}

/** Whoever stands in for a person, whoever stands in for them, and so on. Empty for someone who is here. */
export function standInsOf(absences: Absence[], userId: string): string[] {
  const chain = [userId];
  for (;;) {
    const next = absences.find((absence) => absence.userId === chain.at(-1))?.standInId;
    if (!next || chain.includes(next)) return chain.slice(1);
    chain.push(next);
  }
}
