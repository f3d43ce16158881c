import { rejectedProposals, undecidedProposals } from "../../db/proposal-lists.ts";
import { findProposal, type Proposal } from "../../db/proposals.ts";
import { UserError } from "../base/errors.ts";
import type { CompanyContext } from "../context.ts";
import { priorityRank } from "../paperclip/issues.ts";
import type { Press, Reply } from "../slack/controls.ts";
import { checkPaths } from "./checks/paths.ts";
import { RepeatIndex } from "./checks/repeats.ts";
import type { Target } from "./controls.ts";
import { whereItIs } from "./intents.ts";
import { reconcileProposal } from "./reconcile.ts";
import { save, withProposalLock } from "./save.ts";
import { stageOf } from "./stage.ts";

/** Highest priority first, and otherwise as given. */
export function byPriority<T extends Proposal>(proposals: T[]): T[] {
  return proposals.toSorted((a, b) => priorityRank(a.priority) - priorityRank(b.priority));
}

/** Notes each waiting proposal that is a repeat, and gives the others cards while their project has room. */
export async function postCards(ctx: CompanyContext, signal?: AbortSignal): Promise<void> {
  const undecided = await undecidedProposals(ctx);
  const waiting = byPriority(undecided.filter(({ place }) => place === "waiting"));
  if (waiting.length === 0) return;
  const open: Proposal[] = undecided.filter(({ place }) => place === "card");
  const firsts = new RepeatIndex<Proposal>();
  // The last one added wins, and one with a card has a thread for the note.
  const rejected = (await rejectedProposals(ctx)).toSorted(
    (a, b) => Number(a.place === "card") - Number(b.place === "card"),
  );
  for (const first of [...rejected, ...open]) firsts.add(first);

  for (const proposal of waiting) {
    signal?.throwIfAborted();
    const first = firsts.firstOf(proposal);
    const hasRoom =
      open.filter(({ projectId }) => projectId === proposal.projectId).length < ctx.company.proposals.maxOpen;
    if (!first && !hasRoom) continue;
    try {
      const placed = await place(ctx, proposal, first);
      if (placed?.place !== "card") continue;
      open.push(placed);
      firsts.add(placed);
    } catch (err) {
      ctx.log.warn({ err, issue: proposal.identifier }, "A proposal's card has to wait");
    }
  }
}

/** Reads the issue again first, and does nothing unless it still is as `expected`. */
async function place(
  ctx: CompanyContext,
  expected: Pick<Proposal, "issueId" | "textHash" | "place">,
  first: Proposal | undefined,
  actor = "kiki",
): Promise<Proposal | undefined> {
  await reconcileProposal(ctx, expected.issueId);
  return withProposalLock(ctx, expected.issueId, async () => {
    const proposal = await findProposal(ctx, expected.issueId);
    if (proposal?.place !== expected.place || proposal.textHash !== expected.textHash) return undefined;
    if (stageOf(proposal) !== "undecided") return undefined;
    if (first) {
      const audit = {
        actor,
        action: "proposal.repeated",
        detail: `It repeats ${first.identifier}, and gets no card.`,
      };
      return save(ctx, proposal, { place: "repeat", repeatOf: first.issueId }, { audit });
    }
    const audit = { actor, action: "proposal.carded", detail: "The proposal got its card." };
    return save(ctx, proposal, { place: "card", paths: await checkPaths(ctx, proposal) }, { audit });
  });
}

/** An approver asked for it, so it does not wait for room. */
export async function postCardAnyway({ ctx, userId, value }: Press<Target>): Promise<Reply | undefined> {
  if (await place(ctx, { ...value, place: "repeat" }, undefined, userId)) return undefined;
  const proposal = await findProposal(ctx, value.issueId);
  if (!proposal) throw new UserError("Kiki has not read that proposal yet. Try again in a minute.");
  if (proposal.place === "card") return "It has a card already.";
  return stageOf(proposal) === "undecided"
    ? "Its text has changed, so Kiki is looking at it anew."
    : whereItIs(proposal);
}
