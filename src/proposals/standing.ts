import type { Proposal } from "../../db/proposals.ts";
import type { ButtonsOnly, PendingChange, ProposalChoice, Skip } from "../../db/schema/proposals.ts";
import { andList } from "../base/text.ts";
import { inline, mention, quoted } from "../slack/text.ts";
import { stageOf } from "./stage.ts";

// Where a proposal stands, in mrkdwn. Each line says only what Paperclip has shown.

export const NOUN: Record<ProposalChoice, string> = { approved: "approval", rejected: "rejection" };

export const WHY_BUTTONS_ONLY: Record<ButtonsOnly, string> = {
  text_changed:
    "The text has changed since this card was posted. Read it again, and decide with a button: reactions no longer count.",
  reopened: "This is back in the backlog and needs a new decision. Use a button: reactions no longer count.",
  restored:
    "Paperclip has lost the decision on this, as when it is restored from a backup. Decide again with a button: reactions no longer count.",
  conflict:
    "Approvers reacted both for and against, so nothing is decided. Settle it with a button: reactions no longer count.",
  not_applied: "The last decision could not be applied. Decide with a button: reactions no longer count.",
};

export function standingOf(proposal: Proposal, askers: string[] = []): string[] {
  const { pendingChange, skip, buttonsOnly, undoneBy, assignedBy } = proposal;
  if (stageOf(proposal) === "gone")
    return [":wastebasket: *Hidden or deleted in Paperclip.* There is nothing to do here."];
  const asker = pendingChange && askerOf(pendingChange);
  const pending =
    asker &&
    `:hourglass_flowing_sand: *Pending:* ${mention(asker.userId)}'s ${asker.noun} is saved, but Paperclip has not confirmed it. Kiki keeps trying.`;
  if (pending && pendingChange.kind === "decide") return [pending];
  const lines = proposal.verdict
    ? [
        decisionOf(proposal),
        stageOf(proposal) === "approved" &&
          `It is in \`${inline(proposal.status)}\`, and nobody is assigned yet.`,
        assignedBy && `${mention(assignedBy)} assigned it.`,
        selfAssignment(proposal),
        proposal.editedSinceDecision &&
          proposal.verdict === "approved" &&
          ":warning: The text has changed since the approval.",
      ]
    : [
        skip?.round === proposal.round - 1 &&
          `:leftwards_arrow_with_hook: ${skipped(skip)} ${returned(skip)}`,
        undoneBy && `:leftwards_arrow_with_hook: ${mention(undoneBy)} undid the last decision.`,
        buttonsOnly && `:warning: ${WHY_BUTTONS_ONLY[buttonsOnly]}`,
      ];
  const asked =
    askers.length > 0 &&
    `:speech_balloon: ${andList(askers.map(mention))} asked about this. The answer will come in the thread.`;
  return [...lines, asked, pending].filter((line): line is string => Boolean(line));
}

/** Who wants what. Undefined for what Kiki does by itself. */
export function askerOf(pendingChange: PendingChange): { userId: string; noun: string } | undefined {
  if (pendingChange.kind === "restore" || !pendingChange.userId || "forReaction" in pendingChange)
    return undefined;
  const nouns = { assign: "assignment", undo: "undo", reopen: "reopening", return: "stop" };
  return {
    userId: pendingChange.userId,
    noun: pendingChange.kind === "decide" ? NOUN[pendingChange.choice] : nouns[pendingChange.kind],
  };
}

export function skipped(skip: Skip): string {
  return `*Approval was skipped:* ${inline(skip.agentName)} moved this on by itself.`;
}

export function returned({ returnedBy }: Skip): string {
  if (!returnedBy) return "It is back in the backlog, unassigned.";
  if (returnedBy === "kiki") return "No run had begun, so Kiki returned it to the backlog, unassigned.";
  return `${mention(returnedBy)} stopped it, and it is back in the backlog, unassigned.`;
}

export function decisionOf({ verdict, decidedBy, reason, skip, skipAllowedBy, status }: Proposal): string {
  const by = decidedBy ? `by ${mention(decidedBy)}` : "in Paperclip";
  if (verdict === "skipped" && skip)
    return `:rotating_light: ${skipped(skip)}${skipAllowedBy ? ` ${mention(skipAllowedBy)} let it go on.` : ""}`;
  if (verdict === "withdrawn")
    return ":heavy_minus_sign: *Withdrawn:* an agent cancelled it before anyone decided.";
  if (verdict === "rejected") return `:x: *Rejected* ${by}.${reason ? `\n${quoted(reason)}` : ""}`;
  if (status === "backlog" && !decidedBy)
    return ":bust_in_silhouette: *Given an assignee in Paperclip*, so there is nothing to decide here.";
  return `:white_check_mark: *Approved* ${by}.`;
}

export function selfAssignment({ selfAssigned }: Proposal): string | undefined {
  if (!selfAssigned) return undefined;
  const how =
    selfAssigned === "paperclip"
      ? "Paperclip gave it to its author, as it does when another issue waits for it."
      : "An agent did so by itself.";
  return `:warning: *No person assigned this.* ${how}`;
}
