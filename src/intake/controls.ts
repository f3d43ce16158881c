import { z } from "zod";
import { Control } from "../slack/controls.ts";

const draftSchema = z.object({ key: z.string() });
/** A message that someone typed. Its words are read from Slack at the press. */
const typedSchema = z.object({
  channelId: z.string(),
  threadTs: z.string(),
  ts: z.string(),
  reopens: z.boolean(),
});

export type DraftValue = z.output<typeof draftSchema>;
export type TypedValue = z.output<typeof typedSchema>;

export const newWorkButton = new Control("work_new", "read", z.object({}));
export const giveButton = new Control("draft_give", "member", draftSchema);
export const editButton = new Control("draft_edit", "read", draftSchema);
export const dismissButton = new Control("draft_dismiss", "member", draftSchema);
export const draftForm = new Control("draft_form", "member", draftSchema);
export const sendTypedButton = new Control("typed_send", "member", typedSchema);
