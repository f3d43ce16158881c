import { SECOND } from "../src/base/time.ts";
import { assignAgent, offerAgents } from "../src/proposals/assign.ts";
import { approve, askForReason, reject, stopSkipped } from "../src/proposals/buttons.ts";
import {
  approveButton,
  assignButton,
  assignForm,
  cardAnywayButton,
  rejectButton,
  rejectForm,
  stopButton,
} from "../src/proposals/controls.ts";
import { listProposals } from "../src/proposals/overview.ts";
import { postCardAnyway } from "../src/proposals/post-cards.ts";
import { onReaction } from "../src/proposals/reactions.ts";
import type { Router } from "./router.ts";

export function listenForProposals(on: Router): void {
  on.control(approveButton, approve);
  on.control(rejectButton, askForReason);
  on.control(rejectForm, reject);
  on.control(cardAnywayButton, postCardAnyway);
  on.control(assignButton, offerAgents);
  on.control(assignForm, assignAgent);
  on.control(stopButton, stopSkipped);
  on.command({
    name: "proposals",
    summary: "The open proposals, and those that wait for a card.",
    access: "read",
    run: ({ ctx }) => listProposals(ctx),
  });

  on.app.event("reaction_added", async ({ event, context }) => {
    const reaction = {
      userId: event.user,
      name: event.reaction,
      channelId: event.item.channel,
      ts: event.item.ts,
      authorId: event.item_user,
      addedAt: new Date(Number(event.event_ts) * SECOND),
      isRedelivery: (context.retryNum ?? 0) > 0,
    };
    await Promise.all(on.kiki.companies.map((ctx) => onReaction(ctx, reaction)));
  });
}
