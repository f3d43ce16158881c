import { UserError } from "../base/errors.ts";
import { nextSlot } from "../base/schedule.ts";
import { SECOND } from "../base/time.ts";
import type { MaintenanceEntry } from "../config/company.ts";
import { pickNamed } from "../config/pick-named.ts";
import type { CompanyContext } from "../context.ts";
import type { Subject } from "../projects/belonging.ts";
import { plainSection, SECTION_LIMIT, section } from "../slack/blocks.ts";
import type { CommandRequest } from "../slack/commands/subcommand.ts";
import type { Press, Reply } from "../slack/controls.ts";
import { issueLink } from "../slack/issue-link.ts";
import { dateTime, inline } from "../slack/text.ts";
import { currentPrompt } from "./prompt.ts";
import { startReview, withProjectLock } from "./start-review.ts";

/** Whole lines, as many as fit in a section. */
const SECTION_OF_LINES = new RegExp(`.{1,${SECTION_LIMIT}}(?:\\n|$)`, "gs");

function entryFor({ ctx, args }: Pick<CommandRequest, "ctx" | "args">): MaintenanceEntry {
  const entries = ctx.company.maintenance.map((entry) => ({ ...entry.project, entry }));
  const [only, another] = entries;
  if (!only)
    throw new UserError(
      "No project is under maintenance. Add one to `maintenance` in kiki.yaml, with its PO and schedule.",
    );
  if (args) return pickNamed("project under maintenance", args, entries).entry;
  if (another) throw new UserError(`Name the project: ${entries.map(({ name }) => name).join(", ")}.`);
  return only.entry;
}

export function projectNamed(ctx: CompanyContext, args: string): Subject {
  return { projectId: entryFor({ ctx, args }).project.id };
}

export function maintainNow(request: CommandRequest): Promise<Reply> {
  return reviewNow(request.ctx, entryFor(request), request.userId);
}

export function retryReview({ ctx, userId, value }: Press<{ projectId: string }>): Promise<Reply> {
  const entry = ctx.company.maintenance.find(({ project }) => project.id === value.projectId);
  if (!entry) throw new UserError("That project is no longer under maintenance.");
  return reviewNow(ctx, entry, userId);
}

async function reviewNow(ctx: CompanyContext, entry: MaintenanceEntry, userId: string): Promise<Reply> {
  const slot = new Date(Math.floor(ctx.now().getTime() / SECOND) * SECOND);
  const start = await withProjectLock(ctx, entry, () => startReview(ctx, entry, slot, userId));
  const project = `*${inline(entry.project.name)}*`;
  switch (start.kind) {
    case "given":
      return `Kiki gave ${inline(entry.agent.name)} the review of ${project}, as ${issueLink(ctx, start.issue.identifier)}. The channel will hear what comes of it.`;
    case "pending":
      return `The review of ${project} is saved, but Paperclip has not confirmed it. Kiki keeps trying.`;
    case "refused":
      return `The review of ${project} could not start. ${inline(start.reason, 400)}`;
    case "held":
      return `No review of ${project} was started, because ${start.why}.`;
    case "handled":
      return `A review of ${project} was started just now, so there is no second one.`;
  }
}

export async function showPrompt(request: CommandRequest): Promise<Reply> {
  const { ctx } = request;
  const entry = entryFor(request);
  const next = dateTime(nextSlot(entry.schedule, ctx.company.timezone, ctx.now()));
  const text = `This is what ${inline(entry.agent.name)} would be sent now for *${inline(entry.project.name)}*. The next slot is ${next}.`;
  const parts = (await currentPrompt(ctx, entry)).match(SECTION_OF_LINES) ?? [];
  return { text, blocks: [section(text), ...parts.map((part) => plainSection(part))] };
}
