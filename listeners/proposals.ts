import { timeOfTs } from "../src/base/time.ts";
import { assignProposal, openAssignForm } from "../src/proposals/assign.ts";
import {
  allowSkipped,
  approveProposal,
  openRejectForm,
  readProposal,
  rejectProposal,
  stopSkipped,
  undoDecision,
} from "../src/proposals/buttons.ts";
import * as controls from "../src/proposals/controls.ts";
import { listProposals } from "../src/proposals/overview.ts";
import { postCardAnyway } from "../src/proposals/post-cards.ts";
import { askAuthor, openQuestionForm } from "../src/proposals/questions.ts";
import { onReaction } from "../src/proposals/reactions.ts";
import { openReopenForm, reopenIssue } from "../src/work/steer.ts";
import type { Router } from "./router.ts";

export function listenForProposals(on: Router): void {
  on.control(controls.readProposalButton, readProposal);
  on.control(controls.approveButton, approveProposal);
  on.control(controls.rejectButton, openRejectForm);
  on.control(controls.rejectForm, rejectProposal);
  on.control(controls.undoButton, undoDecision);
  on.control(controls.questionButton, openQuestionForm);
  on.control(controls.questionForm, askAuthor);
  on.control(controls.cardAnywayButton, postCardAnyway);
  on.control(controls.assignMenu, assignProposal);
  on.control(controls.assignButton, openAssignForm);
  on.control(controls.assignForm, assignProposal);
  on.control(controls.reopenButton, openReopenForm);
  on.control(controls.reopenForm, reopenIssue);
  on.control(controls.stopSkippedButton, stopSkipped);
  on.control(controls.allowSkippedButton, allowSkipped);
  on.command({
    name: "proposals",
    summary: "The open proposals, and those that wait for a card.",
    access: "read",
    shows: "this channel",
    run: ({ ctx }) => listProposals(ctx),
  });

  on.app.event("reaction_added", async ({ event, context }) => {
    const reaction = {
      userId: event.user,
      name: event.reaction,
      channelId: event.item.channel,
      ts: event.item.ts,
      authorId: event.item_user,
      addedAt: timeOfTs(event.event_ts),
      isRedelivery: (context.retryNum ?? 0) > 0,
    };
    await Promise.all(on.kiki.companies.map((ctx) => onReaction(ctx, reaction)));
  });
}
