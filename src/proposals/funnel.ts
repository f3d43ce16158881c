import { proposalsActiveSince } from "../../db/proposal-lists.ts";
import type { Proposal } from "../../db/proposals.ts";
import { median } from "../base/median.ts";
import { elapsed, formatSpan } from "../base/time.ts";
import type { CompanyContext } from "../context.ts";
import { inSight } from "../projects/sight.ts";
import { type Block, section } from "../slack/blocks.ts";

export interface ProposalCounts {
  proposed: number;
  approved: number;
  assigned: number;
  done: number;
  rejected: number;
  skipped: number;
}

interface Funnel extends ProposalCounts {
  /** Milliseconds from the step before. Absent where no proposal took the step. */
  medians: { approved?: number; assigned?: number; done?: number };
}

/** The ids of the issues whose result was checked, and holds. Only those count as done. */
type Finished = ReadonlySet<string>;

type Steps = Partial<Record<keyof ProposalCounts, Date | null>>;

/** Work that skipped approval is counted apart, so that each step is a part of the one before. */
function stepsOf(proposal: Proposal, finished: Finished): Steps {
  const { verdict, proposedAt, decidedAt, assignedAt } = proposal;
  const doneAt = finished.has(proposal.issueId) ? proposal.doneAt : null;
  const proposed = { proposed: proposedAt };
  if (verdict === "approved") return { ...proposed, approved: decidedAt, assigned: assignedAt, done: doneAt };
  return verdict === "rejected" || verdict === "skipped" ? { ...proposed, [verdict]: decidedAt } : proposed;
}

function countSteps(all: Steps[], since: Date): ProposalCounts {
  const count = (step: keyof Steps): number => all.filter((steps) => (steps[step] ?? 0) >= since).length;
  return {
    proposed: count("proposed"),
    approved: count("approved"),
    assigned: count("assigned"),
    done: count("done"),
    rejected: count("rejected"),
    skipped: count("skipped"),
  };
}

function medianTime(all: Steps[], from: keyof Steps, to: keyof Steps): number | undefined {
  return median(all.flatMap(({ [from]: start, [to]: end }) => (start && end ? [elapsed(start, end)] : [])));
}

async function activeSince(ctx: CompanyContext, since: Date): Promise<Proposal[]> {
  return (await proposalsActiveSince(ctx, since)).filter(({ projectId }) => inSight(ctx, projectId));
}

/** The steps taken since then, whenever each proposal was made. */
export async function proposalCounts(
  ctx: CompanyContext,
  since: Date,
  finished: Finished,
): Promise<ProposalCounts> {
  return countSteps(
    (await activeSince(ctx, since)).map((one) => stepsOf(one, finished)),
    since,
  );
}

/** How far the proposals that were made since then have come. */
export async function proposalFunnel(ctx: CompanyContext, since: Date, finished: Finished): Promise<Funnel> {
  const all = (await activeSince(ctx, since))
    .filter(({ proposedAt }) => proposedAt >= since)
    .map((one) => stepsOf(one, finished));
  const medians = {
    approved: medianTime(all, "proposed", "approved"),
    assigned: medianTime(all, "approved", "assigned"),
    done: medianTime(all, "assigned", "done"),
  };
  return { ...countSteps(all, since), medians };
}

export function funnelSection({ medians, ...counts }: Funnel): Block[] {
  if (counts.proposed === 0) return [section("*Proposals*\nNone were made in this period.")];
  const step = (name: keyof typeof medians, after: string): string =>
    `${counts[name]} ${name}${medians[name] === undefined ? "" : `, a median of ${formatSpan(medians[name])} after ${after}`}`;
  const lines = [
    "*Proposals made in this period*",
    `${counts.proposed} proposed`,
    `→ ${step("approved", "the proposal")}`,
    `→ ${step("assigned", "approval")}`,
    `→ ${step("done", "assignment")}`,
    `${counts.rejected} rejected${counts.skipped > 0 ? `, ${counts.skipped} went ahead without approval` : ""}`,
  ];
  return [section(lines.join("\n"))];
}
