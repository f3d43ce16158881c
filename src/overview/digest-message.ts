import { dollars, plural } from "../base/text.ts";
import type { CompanyContext } from "../context.ts";
import { type ProposalCounts, proposalCounts } from "../proposals/funnel.ts";
import { proposalLine, proposalOverview } from "../proposals/overview.ts";
import { readAccount, rootsOf, summaryOf } from "../reaper/account.ts";
import { type StallFigures, stallFigures } from "../reaper/figures.ts";
import { entryLine } from "../reaper/messages.ts";
import { describePause, readPause } from "../reaper/pause.ts";
import { type Content, sections } from "../slack/blocks.ts";
import { dateTime, inline } from "../slack/text.ts";

const LINES_PER_LIST = 5;

/**
 * Undefined when nothing happened and no work stands still. Open proposals alone make no digest:
 * they get their one reminder.
 */
export async function digestOf(
  ctx: CompanyContext,
  period: { from: Date; to: Date },
): Promise<Content | undefined> {
  const pause = await readPause(ctx);
  const account = await readAccount(ctx);
  const news = [
    ...stallNews(await stallFigures(ctx, period)),
    ...proposalNews(await proposalCounts(ctx, period.from)),
    ...(pause ? [describePause(pause)] : []),
    ...listed("Stalled now", rootsOf(account, "stalled"), (entry) => entryLine(ctx, entry), "status"),
    ...listed("Waiting on you", rootsOf(account, "waiting"), (entry) => entryLine(ctx, entry), "status"),
  ];
  if (news.length === 0) return undefined;
  const { open, unassigned } = await proposalOverview(ctx);
  const text = `Daily digest for ${inline(ctx.company.name)}`;
  const lines = [
    `*${text}*, since ${dateTime(period.from)}`,
    summaryOf(account),
    ...account.caveats.map((caveat) => inline(caveat, 500)),
    ...news,
    ...listed("To decide", open, (proposal) => proposalLine(ctx, proposal), "proposals"),
    ...listed("Approved, not assigned", unassigned, (proposal) => proposalLine(ctx, proposal), "proposals"),
  ];
  return { text, blocks: sections(lines) };
}

function counted(counts: Record<string, number>): string {
  return Object.entries(counts)
    .flatMap(([what, count]) => (count > 0 ? `${count} ${what}` : []))
    .join(", ");
}

function stallNews({ stalls, recovered, escalated, nudges, runs, costUsd }: StallFigures): string[] {
  const cost = costUsd > 0 ? `, which cost ${dollars(costUsd)}` : "";
  const sentences = [
    ...(stalls > 0 ? [`${counted({ new: stalls, recovered, escalated })}.`] : []),
    ...(nudges > 0 ? [`${plural(nudges, "nudge")} caused ${plural(runs, "run")}${cost}.`] : []),
  ];
  return sentences.length > 0 ? [`*Stalls:* ${sentences.join(" ")}`] : [];
}

function proposalNews({ skipped, ...steps }: ProposalCounts): string[] {
  const news = counted({ ...steps, "went ahead without approval": skipped });
  return news ? [`*Proposals:* ${news}.`] : [];
}

function listed<T>(title: string, items: T[], lineOf: (item: T) => string, command: string): string[] {
  if (items.length === 0) return [];
  const rest = items.length - LINES_PER_LIST;
  return [
    `*${title} (${items.length})*`,
    ...items.slice(0, LINES_PER_LIST).map((item) => `• ${lineOf(item)}`),
    ...(rest > 0 ? [`And ${rest} more: \`/kiki ${command}\``] : []),
  ];
}
