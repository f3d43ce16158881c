import { z } from "zod";
import { findLatestNotice } from "../../db/notices.ts";
import type { Subject } from "../../db/schema/messages.ts";
import type { CompanyContext } from "../context.ts";
import { listRoutines } from "../paperclip/routines.ts";
import { findKnown, knownIssues } from "./known-issues.ts";

// Whom a thing belongs to. `src/slack/access.ts` says what follows from that for a person or a channel.

export type { Subject };

/** The projects of the settings that a thing touches, with null for the rest of the company. Empty if it names nothing. */
export type Belonging = (string | null)[];

const id = z.string().min(1).optional().catch(undefined);
const subjectSchema = z
  .object({
    issueId: id,
    issueIds: z.array(z.string()).optional().catch(undefined),
    blockerId: id,
    projectId: z.string().nullish().catch(undefined),
    agentId: id,
    routineId: id,
    incident: id,
  })
  .catch({});

/** What a control's value names. */
export function subjectIn(value: unknown): Subject {
  return subjectSchema.parse(value);
}

/** Costs nothing in a company without `projects`. */
export async function belongingOf(ctx: CompanyContext, about: Subject = {}): Promise<Belonging> {
  const { projects } = ctx.company;
  if (projects.length === 0) return [];
  const {
    issueId = [],
    issueIds = [],
    blockerId = [],
    projectId,
    projectIds = [],
    agentId,
    routineId,
    incident,
  } = about;
  const touched = [...projectIds, ...(projectId === undefined ? [] : [projectId])];
  const names = [issueId, issueIds, blockerId].flat();
  const known = names.length > 0 || agentId ? await knownIssues(ctx) : new Map<string, null>();
  for (const name of names) touched.push((await findKnown(ctx, known, name))?.projectId ?? null);
  if (incident) {
    const notice = await findLatestNotice(ctx, incident);
    const own = await belongingOf(ctx, { ...notice?.content.about, incident: undefined });
    touched.push(...(own.length > 0 ? own : [null]));
  }

  const { routines = [] } =
    ((agentId || routineId) && (await listRoutines(ctx.paperclip, ctx.company.id))) || {};
  if (routineId) touched.push(routines.find((routine) => routine.id === routineId)?.projectId ?? null);
  if (agentId) {
    const work = [
      ...[...known.values()].filter((issue) => issue?.isOpen),
      ...routines.filter(({ status }) => status === "active"),
    ].flatMap((one) => (one?.assigneeAgentId === agentId ? [one.projectId] : []));
    touched.push(...(work.length > 0 ? work : [null]));
  }
  return [
    ...new Set(touched.map((one) => projects.find((project) => project.id === one)?.id ?? null)),
  ].sort();
}

/** What spans projects, or has none, is the leads'. */
export function soleProject([first, another]: Belonging = []): string | undefined {
  return (another === undefined && first) || undefined;
}
