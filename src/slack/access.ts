import { type Absence, currentAbsences } from "../../db/absences.ts";
import type { CompanyContext } from "../context.ts";
import type { Access } from "./controls.ts";

/** Why this person may not do that, in words for them; undefined if they may. */
export async function refusalFor(
  ctx: CompanyContext,
  userId: string,
  access: Access,
): Promise<string | undefined> {
  if (access === "answer") return "This is for someone else to answer, so nothing was changed.";
  if (access === "decide")
    return (await mayDecide(ctx, userId))
      ? undefined
      : "Only approvers can decide this, so nothing was changed.";
  if (await mayChange(ctx, userId)) return undefined;
  if (access === "change") return "Only leads and approvers can do this, so nothing was changed.";
  return (await ctx.roster.mayRead(userId))
    ? undefined
    : "Only full members of this workspace who are in the company's channel can see this.";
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
