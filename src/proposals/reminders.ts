import { listStanding } from "../../db/notices.ts";
import { type ListedProposal, openCards, unassignedProposals } from "../../db/proposal-lists.ts";
import { plural } from "../base/text.ts";
import { elapsed, HOUR, later, timeOfTs } from "../base/time.ts";
import type { CompanyContext } from "../context.ts";
import { highestPriority } from "../notices/held-up.ts";
import { type Notice, raiseNotice, resolveNotice } from "../notices/notices.ts";
import { mayChange } from "../slack/access.ts";
import { section, sections } from "../slack/blocks.ts";
import { dateTime } from "../slack/text.ts";
import { buttonsFor, nameOf } from "./card.ts";
import { proposalLine } from "./overview.ts";

// A card that waits too long in the channel becomes a notice, with the reminders that any notice has.

const UNDECIDED = "proposals:undecided";
const CARDS_NAMED = 10;

export async function remindOfProposals(ctx: CompanyContext): Promise<void> {
  const standing = await listStanding(ctx, { kind: "reminder" });
  const projectOf = ({ projectId }: ListedProposal): string | null =>
    ctx.company.projects.find(({ id }) => id === projectId)?.id ?? null;
  const open = await openCards(ctx);
  const undecided = [...new Set(open.map(projectOf))].flatMap((projectId) => {
    const key = projectId ? `${UNDECIDED}:${projectId}` : UNDECIDED;
    const cards = open.filter((card) => projectOf(card) === projectId);
    return undecidedNotice(
      ctx,
      { key, about: { projectId } },
      cards,
      standing.some((notice) => notice.key === key),
    );
  });
  const wanted = [...undecided, ...(await unassignedNotices(ctx))];
  for (const notice of wanted) await raiseNotice(ctx, notice);
  for (const { key, knownFrom, raisedAt } of standing) {
    // A new database may have yet to get its proposals back.
    const isEarly = knownFrom === "messages" && elapsed(raisedAt, ctx.now()) < HOUR;
    if (isEarly || wanted.some((notice) => notice.key === key)) continue;
    const what = key.startsWith(UNDECIDED)
      ? "Those proposals no longer wait for a decision"
      : "It no longer waits for an agent";
    await resolveNotice(ctx, key, `${what}.`);
  }
}

function undecidedNotice(
  ctx: CompanyContext,
  whose: Pick<Notice, "key" | "about">,
  open: ListedProposal[],
  stands: boolean,
): Notice[] {
  const { remindUndecidedAfter } = ctx.company.proposals;
  const postedAt = ({ ts }: ListedProposal): Date =>
    ts ? later(timeOfTs(ts), ctx.paperclip.clockSkew) : ctx.now();
  const ageOf = (card: ListedProposal): number => elapsed(postedAt(card), ctx.now());
  // Those that are halfway there come along, rather than be announced soon after.
  const cards = open
    .filter((card) => ageOf(card) >= remindUndecidedAfter / 2)
    .sort((a, b) => Number(a.ts) - Number(b.ts));
  const [oldest] = cards;
  if (!oldest || (!stands && ageOf(oldest) < remindUndecidedAfter)) return [];
  const days = new Set(
    cards.map(({ ts }) =>
      timeOfTs(ts ?? "0")
        .toISOString()
        .slice(0, 10),
    ),
  );
  const lines = [
    ...cards.slice(0, CARDS_NAMED).map((card) => `• ${proposalLine(ctx, card)}`),
    cards.length > CARDS_NAMED
      ? "`/kiki proposals` lists them all."
      : "Each links to its card, where you decide.",
  ];
  return [
    {
      ...{ ...whose, kind: "reminder", audience: "approvers" },
      priority: highestPriority(cards),
      since: later(postedAt(oldest), remindUndecidedAfter),
      headline: `${plural(cards.length, "proposal still waits", "proposals still wait")} for a decision`,
      blocks: sections(lines),
      news: [...days].map((id) => ({ id, text: "More proposals have been waiting for a while." })),
      waitsFor: cards.every(({ pendingChange }) => pendingChange) ? "outcome" : "person",
    },
  ];
}

async function unassignedNotices(ctx: CompanyContext): Promise<Notice[]> {
  const unassigned = await unassignedProposals(ctx);
  // An owner's approval gives them no say in the project that the issue has moved to.
  const hasLostSay = await Promise.all(
    unassigned.map(
      async ({ issueId, decidedBy }) =>
        decidedBy && ctx.company.projects.length > 0 && !(await mayChange(ctx, decidedBy, { issueId })),
    ),
  );
  return unassigned.flatMap((proposal, index): Notice[] => {
    const { issueId, decidedAt, decidedBy, pendingChange } = proposal;
    const since = decidedAt && later(decidedAt, ctx.company.proposals.remindUnassignedAfter);
    if (!decidedAt || !since || since > ctx.now()) return [];
    return [
      {
        ...{ key: `proposals:unassigned:${issueId}`, kind: "reminder", since },
        audience: decidedBy && !hasLostSay[index] ? { userId: decidedBy } : "approvers",
        about: { issueId },
        priority: highestPriority([proposal]),
        headline: `${nameOf(ctx, proposal)} is approved, but nobody is assigned`,
        blocks: [section(`It was approved ${dateTime(decidedAt)}. No work begins until an agent has it.`)],
        buttons: buttonsFor(ctx, proposal),
        waitsFor: pendingChange ? "outcome" : "person",
      },
    ];
  });
}
