import { rejectedProposals, undecidedProposals } from "../../db/proposal-lists.ts";
import type { Proposal } from "../../db/proposals.ts";
import { elapsed, MINUTE } from "../base/time.ts";
import type { CompanyContext } from "../context.ts";
import type { Press, Reply } from "../slack/controls.ts";
import { checkPaths } from "./checks/paths.ts";
import { isRefiling, RepeatIndex } from "./checks/repeats.ts";
import type { ProposalTarget } from "./controls.ts";
import { whereItIs } from "./pending-changes.ts";
import { reconcileProposal, requireProposal } from "./reconcile.ts";
import { saveProposal, withProposal } from "./save.ts";
import { byPriority, stageOf } from "./stage.ts";

const WAIT_FOR_FILING = 15 * MINUTE;

/** A run's proposals wait for its end, so that the most urgent get the places, and their cards come first. */
export function awaitsFiling({ place, filingRunId, priority, proposedAt }: Proposal, now: Date): boolean {
  return (
    place === "waiting" &&
    !!filingRunId &&
    priority !== "critical" &&
    elapsed(proposedAt, now) < WAIT_FOR_FILING
  );
}

/** Notes each waiting proposal that is a repeat, and gives the others cards while their project has room. */
export async function postCards(ctx: CompanyContext, signal?: AbortSignal): Promise<unknown[]> {
  const failures: unknown[] = [];
  const undecided = await undecidedProposals(ctx);
  const waiting = undecided.filter(
    (proposal) => proposal.place === "waiting" && !awaitsFiling(proposal, ctx.now()),
  );
  if (waiting.length === 0) return failures;
  const open: Proposal[] = undecided.filter(({ place }) => place === "card");
  const firsts = new RepeatIndex<Proposal>();
  // The last one added wins, and one with a card has a thread for the note.
  const rejected = (await rejectedProposals(ctx)).toSorted(
    (a, b) => Number(a.place === "card") - Number(b.place === "card"),
  );
  for (const first of [...rejected, ...open]) firsts.add(first);

  for (const proposal of byPriority(waiting)) {
    signal?.throwIfAborted();
    const first = firsts.firstOf(proposal);
    const placing = placingOf(proposal, first);
    const taken = open.filter(({ projectId }) => projectId === proposal.projectId).length;
    if (placing.change.place === "card" && taken >= ctx.company.proposals.maxOpen) continue;
    try {
      const placed = await place(ctx, proposal, placing);
      if (placed?.place !== "card") continue;
      open.push(placed);
      firsts.add(placed);
    } catch (err) {
      ctx.log.warn({ err, issue: proposal.identifier }, "A proposal's card has to wait");
      failures.push(err);
    }
  }
  return failures;
}

interface Placing {
  change: Partial<Proposal>;
  detail: string;
}

const CARDED: Placing = { change: { place: "card" }, detail: "The proposal got its card." };

function placingOf(proposal: Proposal, first: Proposal | undefined): Placing {
  if (!first) return CARDED;
  const { issueId: repeatOf, identifier, reason } = first;
  if (!reason || !isRefiling(proposal, first)) {
    return { change: { place: "repeat", repeatOf }, detail: `It repeats ${identifier}, and gets no card.` };
  }
  const change = { place: "card", repeatOf, refiles: { identifier, reason } } as const;
  return {
    change,
    detail: `It is the new version that the rejection of ${identifier} asked for, and got its card.`,
  };
}

/** Reads the issue again first, and does nothing unless it still is as `expected`. */
async function place(
  ctx: CompanyContext,
  expected: Pick<Proposal, "issueId" | "textHash" | "place">,
  { change, detail }: Placing,
  actor = "kiki",
): Promise<Proposal | undefined> {
  await reconcileProposal(ctx, expected.issueId);
  return withProposal(ctx, expected.issueId, async (proposal) => {
    const isAsExpected = proposal.place === expected.place && proposal.textHash === expected.textHash;
    if (!isAsExpected || stageOf(proposal) !== "undecided") return undefined;
    const isCard = change.place === "card";
    const paths = isCard ? await checkPaths(ctx, proposal) : proposal.paths;
    const audit = { actor, action: isCard ? "proposal.carded" : "proposal.repeated", detail };
    return saveProposal(ctx, proposal, { ...change, paths }, { audit });
  });
}

/** An approver asked for it, so it does not wait for room. */
export async function postCardAnyway({
  ctx,
  userId,
  value,
}: Press<ProposalTarget>): Promise<Reply | undefined> {
  if (await place(ctx, { ...value, place: "repeat" }, CARDED, userId)) return undefined;
  const proposal = await requireProposal(ctx, value.issueId);
  if (proposal.place === "card") return "It has a card already.";
  return stageOf(proposal) === "undecided"
    ? "Its text has changed, so Kiki is looking at it anew."
    : whereItIs(proposal);
}
