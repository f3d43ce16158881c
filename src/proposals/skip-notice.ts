import { findProposal, type Proposal } from "../../db/proposals.ts";
import type { Skip } from "../../db/schema/proposals.ts";
import type { CompanyContext } from "../context.ts";
import { highestPriority } from "../notices/held-up.ts";
import { raiseNotice, resolveNotice, standingNotices, tellNews } from "../notices/notices.ts";
import { section } from "../slack/blocks.ts";
import { inline, mention } from "../slack/text.ts";
import { buttonsFor, nameOf } from "./card.ts";
import { isOver } from "./stage.ts";
import { returned, skipped } from "./standing.ts";

// Tells the leads of a proposal that an agent moved on without approval.

const PREFIX = "skipped:";

function keyOf(issueId: string, { round }: Skip): string {
  return `${PREFIX}${issueId}:${round}`;
}

/**
 * A notice stands while the work goes on. Work that ended before anyone could act is told as news, and an
 * issue that Kiki returned by itself shows that only on its card.
 */
export async function updateSkipNotice(
  ctx: CompanyContext,
  before: Proposal,
  after: Proposal,
): Promise<void> {
  const { skip, issueId } = after;
  if (before.skip && before.skip.round !== skip?.round) {
    await resolveNotice(ctx, keyOf(issueId, before.skip), returned(before.skip));
  }
  if (!skip || isReturning(after)) return;
  const key = keyOf(issueId, skip);
  const ending = endingOf(after, skip);
  if (!ending) return raise(ctx, after, skip);
  // News has the same key, and resolving would withdraw it before it is delivered.
  const [standing] = await standingNotices(ctx, { key });
  if (standing && (await resolveNotice(ctx, key, ending))) return;
  const isRecalled = before.place === "card" && !before.seenUpdatedAt;
  const wasReturned = after.round > skip.round;
  if (!wasReturned && (isReturning(before) || (before.skip?.round !== skip.round && !isRecalled))) {
    await tellNews(ctx, key, `*${nameOf(ctx, after)}*\n${skipped(skip)} ${ending}`, { about: { issueId } });
  }
}

/** Takes over the notices that are known only from their DMs, as after an upgrade or a lost database. */
export async function adoptSkipNotices(ctx: CompanyContext): Promise<void> {
  for (const { key, inherited } of await standingNotices(ctx, { prefix: PREFIX })) {
    const issueId = key.split(":")[1] ?? "";
    const proposal = inherited ? await findProposal(ctx, issueId) : undefined;
    if (!proposal) continue;
    if (proposal.skip && keyOf(issueId, proposal.skip) === key)
      await updateSkipNotice(ctx, proposal, proposal);
    else await resolveNotice(ctx, key, "It has been back in the backlog since.");
  }
}

/** Kiki is about to return the issue by itself. */
function isReturning({ pendingChange }: Proposal): boolean {
  return pendingChange?.kind === "return" && !pendingChange.userId;
}

function endingOf(proposal: Proposal, skip: Skip): string | undefined {
  // A stop is finished only once the run has ended.
  if (proposal.pendingChange?.kind === "return") return undefined;
  if (proposal.round > skip.round) return returned(skip);
  if (proposal.gone) return "It has since been hidden or deleted.";
  if (proposal.verdict !== "skipped" || isOver(proposal)) {
    return `It is in \`${inline(proposal.status)}\` by now, so there is nothing to stop.`;
  }
  return proposal.skipAllowedBy ? `${mention(proposal.skipAllowedBy)} let it go on.` : undefined;
}

function raise(ctx: CompanyContext, proposal: Proposal, skip: Skip): Promise<void> {
  const { pendingChange, issueId } = proposal;
  const why = skip.workBegan
    ? "A run has begun"
    : skip.personMoved
      ? "A person has moved it since"
      : "Paperclip would not take it back";
  const lines =
    pendingChange?.kind === "return" && pendingChange.userId
      ? [`${mention(pendingChange.userId)} asked to stop it, and Kiki is doing so.`]
      : [
          `${inline(skip.agentName)} moved this proposal on by itself. ${why}, so Kiki has left it alone.`,
          proposal.assigneeName ? `It is with ${inline(proposal.assigneeName)}.` : "Nobody is assigned.",
          "*Stop it* ends its run and returns it to the backlog. What the run has changed stays changed.",
        ];
  return raiseNotice(ctx, {
    key: keyOf(issueId, skip),
    kind: "request",
    audience: "leads",
    about: { issueId },
    priority: highestPriority([proposal]),
    since: proposal.decidedAt ?? ctx.now(),
    headline: `${nameOf(ctx, proposal)} went ahead without approval`,
    blocks: [section(lines.join("\n"))],
    buttons: buttonsFor(ctx, proposal),
  });
}
