import { type Absence, currentAbsences } from "../../db/absences.ts";
import { plural } from "../base/text.ts";
import type { CompanyContext } from "../context.ts";
import type { Access } from "./controls.ts";
import { mention } from "./text.ts";

/** Why this person may not do that, in words for them; undefined if they may. */
export async function refusalFor(
  ctx: CompanyContext,
  userId: string,
  access: Access,
): Promise<string | undefined> {
  if (access === "answer") return "This is for someone else to answer, so nothing was changed.";
  if (await (access === "decide" ? mayDecide : mayChange)(ctx, userId)) return undefined;
  const mayRead = await ctx.roster.mayRead(userId);
  if (access === "read" || access === "member")
    return mayRead
      ? undefined
      : "Only full members of this workspace who are in the company's channel can see this.";
  const { leads, approvers } = await ctx.roster.lineup();
  const [able, role, verb] =
    access === "decide"
      ? [approvers, "approvers", "decide"]
      : [[...leads, ...approvers], "leads and approvers", "do"];
  // A guest or an outsider learns no names.
  return `Only ${(mayRead && (await anyOf(ctx, able))) || role} can ${verb} this, so nothing was changed.`;
}

const MOST_NAMED = 4;

/** "@Ada or @Bill". Whoever stands in takes the place of someone who is away. */
export async function anyOf(ctx: CompanyContext, userIds: string[]): Promise<string> {
  const absences = await currentAbsences(ctx, ctx.now());
  const present = [...new Set(userIds.map((userId) => standInsOf(absences, userId).at(-1) ?? userId))];
  const rest = present.length - MOST_NAMED;
  const names = [...present.slice(0, MOST_NAMED).map(mention), ...(rest > 0 ? [plural(rest, "other")] : [])];
  return new Intl.ListFormat("en-GB", { type: "disjunction" }).format(names);
}

/** An approver, or someone who stands in for one. */
export async function mayDecide(ctx: CompanyContext, userId: string): Promise<boolean> {
  return hasPlaceAmong(ctx, userId, await ctx.roster.approvers());
}

/** A lead or an approver, or someone who stands in for one. */
export async function mayChange(ctx: CompanyContext, userId: string): Promise<boolean> {
  const { leads, approvers } = await ctx.roster.lineup();
  return hasPlaceAmong(ctx, userId, [...leads, ...approvers]);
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

/** Whoever stands in for a person, whoever stands in for them, and so on. Empty for someone who is here. */
export function standInsOf(absences: Absence[], userId: string): string[] {
  const chain = [userId];
  for (;;) {
    const next = absences.find((absence) => absence.userId === chain.at(-1))?.standInId;
    if (!next || chain.includes(next)) return chain.slice(1);
    chain.push(next);
  }
}
