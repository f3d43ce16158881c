import type { CompanyContext } from "../context.ts";
import { type Belonging, soleProject } from "./belonging.ts";
import { knownIssues } from "./known-issues.ts";

/** What one reader, or one channel, is shown. `seenBy` and `seenIn` put it on a context. */
export interface Sight {
  /** Whether that takes in all that is in no project of the settings. */
  company: boolean;
  projectIds: string[];
  /** The private projects that they may not read. Not even their issues' names are shown. */
  hiddenIds: string[];
}

/** Whether what is in this project, or in none, is to be listed. A job's context has no `sight`, and sees all. */
export function inSight({ sight, company }: CompanyContext, projectId: string | null | undefined): boolean {
  if (!sight) return true;
  const project = company.projects.find(({ id }) => id === projectId);
  return project ? sight.projectIds.includes(project.id) : sight.company;
}

export function allInSight(ctx: CompanyContext, belonging: Belonging): boolean {
  return belonging.every((id) => inSight(ctx, id));
}

export function isHidden({ sight }: CompanyContext, belonging: Belonging): boolean {
  return sight?.hiddenIds.some((id) => belonging.includes(id)) ?? false;
}

/** Whether a notice is to be listed. What spans projects is the company's. What names none may hold any project's words. */
export function isListed(ctx: CompanyContext, belonging: Belonging = []): boolean {
  if (belonging.length === 0) return seesAll(ctx);
  return inSight(ctx, soleProject(belonging)) && !isHidden(ctx, belonging);
}

/** Those whose issues are in sight. */
export async function rowsInSight<Row extends { issueId: string | null }>(
  ctx: CompanyContext,
  rows: Row[],
): Promise<Row[]> {
  if (!ctx.sight) return rows;
  const known = await knownIssues(ctx);
  return rows.filter(({ issueId }) => inSight(ctx, known.get(issueId ?? "")?.projectId));
}

export function seesAll({ sight }: CompanyContext): boolean {
  return !sight || (sight.company && sight.hiddenIds.length === 0);
}

/** Of what is in sight, only these projects. */
export function narrowedTo(ctx: CompanyContext, projectIds: string[]): CompanyContext {
  const hiddenIds = ctx.sight?.hiddenIds ?? [];
  return {
    ...ctx,
    sight: { company: false, projectIds: projectIds.filter((id) => inSight(ctx, id)), hiddenIds },
  };
}

/** For a heading, as plain text: the company's name, or the projects' if only those are shown. */
export function sightName({ sight, company }: CompanyContext): string {
  const shown = company.projects.filter(
    ({ id }) => sight?.company === false && sight.projectIds.includes(id),
  );
  return shown.map(({ name }) => name).join(", ") || company.name;
}

/** Those that have it as their own channel. Projects may share one. */
export function projectsOfChannel({ company }: CompanyContext, channelId: string | undefined): string[] {
  return company.projects
    .filter((project) => channelId && project.channelId === channelId)
    .map(({ id }) => id);
}

/** The company's channel, and its projects'. */
export function channelsOf({ company }: CompanyContext): string[] {
  return [...new Set([company.channelId, ...company.projects.flatMap(({ channelId }) => channelId ?? [])])];
}
