import { findWorkIssue } from "../../db/work.ts";
import { UserError } from "../base/errors.ts";
import type { CompanyContext } from "../context.ts";
import { ownersOf, readTeam } from "../notices/audience.ts";
import { someOf } from "../notices/messages.ts";
import { belongingOf, type Subject, soleProject } from "../projects/belonging.ts";
import { mayChange, mayRead, whoMay } from "../slack/access.ts";
import { Refusal } from "../slack/private-reply.ts";

/** Each includes those before it. Whoever may reply may also ask. */
const RIGHTS = ["none", "read", "reply", "steer"] as const;

export type Right = (typeof RIGHTS)[number];

/** The most that this person may do with the issue. */
export async function rightOn(ctx: CompanyContext, userId: string, issueId: string): Promise<Right> {
  const right = await rightOfReader(ctx, userId, issueId);
  return right === "steer" || (await mayRead(ctx, userId, { issueId })) ? right : "none";
}

/** The same, for someone who is known to read it. */
export async function rightOfReader(ctx: CompanyContext, userId: string, issueId: string): Promise<Right> {
  if (await mayChange(ctx, userId, { issueId })) return "steer";
  return (await findWorkIssue(ctx, issueId))?.askedBy === userId ? "reply" : "read";
}

export function allows(right: Right, needed: Right): boolean {
  return RIGHTS.indexOf(right) >= RIGHTS.indexOf(needed);
}

/** Throws a refusal that names who may. */
export async function requireRight(
  ctx: CompanyContext,
  userId: string,
  issueId: string,
  needed: Right,
): Promise<Right> {
  const right = await rightOn(ctx, userId, issueId);
  if (allows(right, needed)) return right;
  if (right === "none") throw new UserError("You may not read this issue, so nothing was changed.");
  const askedBy = needed === "reply" && (await findWorkIssue(ctx, issueId))?.askedBy;
  const people = [...new Set([askedBy || [], await whoMay(ctx, "change", { issueId })].flat())];
  throw new Refusal(`Only ${someOf(people)} can do this, so nothing was changed.`);
}

/** For someone who is not offered its buttons. */
export async function whomToAsk(ctx: CompanyContext, about: Subject): Promise<string> {
  const team = await readTeam(ctx);
  const owners = ownersOf(team, soleProject(await belongingOf(ctx, about)));
  return `To act on this, ask ${owners.length > 0 ? `an owner: ${someOf(owners)}` : `a lead: ${someOf(team.leads)}`}.`;
}
