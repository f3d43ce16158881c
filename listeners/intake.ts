import { z } from "zod";
import { sendTyped } from "../src/intake/about-issue.ts";
import * as controls from "../src/intake/controls.ts";
import {
  checkDraftForm,
  editDraft,
  giveFromShortcut,
  newCommand,
  openNewWork,
  submitDraftForm,
} from "../src/intake/form.ts";
import { dismissDraft, giveByButton } from "../src/intake/give.ts";
import { GIVE_TO_AGENT } from "../src/slack/controls.ts";
import { isTyped, postedSchema } from "../src/slack/threads.ts";
import type { Router } from "./router.ts";

const eventSchema = postedSchema.extend({ user: z.string(), channel: z.string() });

export function listenForIntake(on: Router): void {
  on.command({
    name: "new",
    takes: "[TEXT]",
    summary: "Give work to an agent, or propose it.",
    access: "read",
    shows: "in sight",
    run: newCommand,
  });
  on.shortcut(GIVE_TO_AGENT, "read", giveFromShortcut);
  on.control(controls.newWorkButton, openNewWork);
  on.control(controls.giveButton, giveByButton);
  on.control(controls.editButton, editDraft);
  on.control(controls.dismissButton, dismissDraft);
  on.control(controls.draftForm, submitDraftForm, checkDraftForm);
  on.control(controls.sendTypedButton, sendTyped);

  // A mention comes as both events, and again as `app_mention` when it is edited.
  for (const type of ["message", "app_mention"] as const)
    on.app.event(type, async ({ event }) => {
      const message = eventSchema.safeParse(event).data;
      if (message && isTyped(message)) await on.missed.hearNow({ ...message, channelId: message.channel });
    });
}
