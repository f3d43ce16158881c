import { z } from "zod";
import { ordersOfPress } from "../../db/orders.ts";
import { Control } from "../slack/controls.ts";

export const issueSchema = z.object({ issueId: z.string() });
/** All the issues of the notice with that key. */
export const groupSchema = z.object({ incident: z.string() });
export const targetSchema = z.union([issueSchema, groupSchema]);
/** `from` is the assignee that the form showed. */
const assignmentSchema = z.union([issueSchema.extend({ from: z.string() }), groupSchema]);
/** The orders of an earlier press. */
const pressSchema = z.object({ pressId: z.string() });

export type IssueValue = z.output<typeof issueSchema>;
export type Target = z.output<typeof targetSchema>;
export type Assignment = z.output<typeof assignmentSchema>;
export type PressValue = z.output<typeof pressSchema>;

export const replyButton = new Control("stall_reply", "change", targetSchema);
export const replyForm = new Control("stall_reply_form", "change", targetSchema);
export const reassignButton = new Control("stall_reassign", "change", targetSchema);
export const reassignForm = new Control("stall_reassign_form", "change", assignmentSchema);
// These two act only on the words of whoever presses them.
export const interruptButton = new Control("order_interrupt", "member", pressSchema);
export const takeBackButton = new Control("order_take_back", "member", pressSchema);
export const reopenWithWordsButton = new Control(
  "order_reopen",
  "change",
  pressSchema,
  async ({ pressId }, { ctx }) => ({
    issueIds: (await ordersOfPress(ctx, pressId)).flatMap(({ issueId }) => issueId ?? []),
  }),
);
export const cancelOlderButton = new Control(
  "routine_cancel_older",
  "change",
  z.object({ routineId: z.string() }),
);
