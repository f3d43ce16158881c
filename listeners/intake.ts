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
import { dismissDraft, giveDraft } from "../src/intake/give.ts";
import { hear } from "../src/intake/typed.ts";
import { GIVE_TO_AGENT } from "../src/slack/controls.ts";
import { isTyped, postedSchema } from "../src/slack/threads.ts";
import type { Router } from "./router.ts";

const eventSchema = postedSchema.extend({
  user: z.string(),
  channel: z.string(),
  edited: z.undefined().optional(),
});

export function listenForIntake(on: Router): void {
  on.command({
    name: "new",
    takes: "[TEXT]",
    summary: "Give work to an agent, or propose it.",
    access: "read",
    run: newCommand,
  });
  on.shortcut(GIVE_TO_AGENT, "read", giveFromShortcut);
  on.control(controls.newWorkButton, openNewWork);
  on.control(controls.giveButton, (press) => giveDraft(press));
  on.control(controls.editButton, editDraft);
  on.control(controls.dismissButton, dismissDraft);
  on.control(controls.draftForm, submitDraftForm, checkDraftForm);
  on.control(controls.sendTypedButton, sendTyped);

  // A mention comes as both events, and again as `app_mention` when it is edited.
  for (const type of ["message", "app_mention"] as const)
    on.app.event(type, async ({ event }) => {
      const message = eventSchema.safeParse(event).data;
      if (!message || !isTyped(message)) return;
      await hear(on, { ...message, channelId: message.channel }).catch((err) => {
        on.kiki.log.warn({ err }, "A typed message has to wait");
        on.missed.retry({ ...message, channelId: message.channel });
      });
    });
}
