import { notableWatches } from "../../db/reaper/watches.ts";
import type { Cause, Finding, WaitsOn } from "../../db/schema/reaper.ts";
import { elapsed, formatSpan } from "../base/time.ts";
import type { CompanyContext } from "../context.ts";
import type { Block } from "../slack/blocks.ts";
import { inline } from "../slack/text.ts";
import { readIncidents } from "./incidents/incident.ts";
import { openIncident } from "./messages/incident.ts";
import { issueHeading } from "./messages/issue.ts";
import { CAUSE_WORDS } from "./words.ts";

// As of each issue's last reading: none of these asks Paperclip.

export type Stalled = Finding & { cause: Cause; since: Date };
export type Waiting = Finding & { on: WaitsOn; since: Date };

/** Oldest first. */
export async function stalledNow(ctx: CompanyContext): Promise<Stalled[]> {
  return (await notableWatches(ctx)).flatMap(({ cause, since, finding }) =>
    cause && since && finding ? { ...finding, cause, since } : [],
  );
}

/** Oldest first. */
export async function waitingOnYou(ctx: CompanyContext): Promise<Waiting[]> {
  return (await notableWatches(ctx)).flatMap(({ waitsOn: on, since, finding }) =>
    on && since && finding ? { ...finding, on, since } : [],
  );
}

/** As the leads' DMs show them, with buttons that work anywhere. */
export async function openIncidents(
  ctx: CompanyContext,
): Promise<{ key: string; issues: number; text: string; blocks: Block[] }[]> {
  const incidents = (await readIncidents(ctx)).filter(({ open }) => open.length > 0);
  return incidents.map((incident) => {
    const { text, blocks } = openIncident(ctx, incident);
    return { key: incident.key, issues: incident.open.length, text, blocks };
  });
}

export function stalledLine(ctx: CompanyContext, stalled: Stalled): string {
  const { cause, since, agentName } = stalled;
  return `${issueHeading(ctx, stalled)} · ${inline(agentName)} · ${CAUSE_WORDS[cause]} for ${formatSpan(elapsed(since, ctx.now()))}`;
}

const WAITS: Record<WaitsOn, string> = {
  question: "a question has waited",
  approval: "an approval has waited",
  review: "a review has waited",
  blocked: "the agent has had it blocked",
};

export function waitingLine(ctx: CompanyContext, waiting: Waiting): string {
  const { on, since, agentName } = waiting;
  return `${issueHeading(ctx, waiting)} · ${inline(agentName)} · ${WAITS[on]} for ${formatSpan(elapsed(since, ctx.now()))}`;
}
