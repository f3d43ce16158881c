import { z } from "zod";
import { Control } from "../slack/controls.ts";

const targetSchema = z.object({
  issueId: z.string(),
  /** The key of the card that the button is on, or in whose thread it is. */
  card: z.string().optional(),
  /** Names the result that was shown, so that an old Reopen… cannot send back a later one. */
  closedAt: z.number().optional(),
});
const contentSchema = z.object({
  issueId: z.string(),
  id: z.string(),
  is: z.string(),
  card: z.string().optional(),
});
const commentsSchema = z.object({
  title: z.string(),
  comments: z.array(z.object({ issueId: z.string(), id: z.string() })),
});
const doubtSchema = z.object({ issueId: z.string(), doubt: z.string() });

export type CardTarget = z.output<typeof targetSchema>;
export type ContentTarget = z.output<typeof contentSchema>;
export type CommentsTarget = z.output<typeof commentsSchema>;
export type DoubtTarget = z.output<typeof doubtSchema>;

// Who may press these depends on the issue, so each handler asks `requireRight`.
export const startButton = new Control("work_start", "member", targetSchema);
export const startForm = new Control("work_start_form", "member", targetSchema);
export const replyButton = new Control("work_reply", "member", targetSchema);
export const replyForm = new Control("work_reply_form", "member", targetSchema);
export const askButton = new Control("work_ask", "member", targetSchema);
export const askForm = new Control("work_ask_form", "member", targetSchema);
export const reassignButton = new Control("work_reassign", "member", targetSchema);
export const priorityButton = new Control("work_priority", "member", targetSchema);
export const priorityForm = new Control("work_priority_form", "member", targetSchema);
export const cancelButton = new Control("work_cancel", "member", targetSchema);
export const cancelForm = new Control("work_cancel_form", "member", targetSchema);
export const reopenButton = new Control("work_reopen", "member", targetSchema);
export const reopenForm = new Control("work_reopen_form", "member", targetSchema);
export const followButton = new Control("work_follow", "member", targetSchema);
export const unfollowButton = new Control("work_unfollow", "member", targetSchema);
export const fileButton = new Control("work_file", "member", contentSchema);
export const documentButton = new Control("work_document", "read", contentSchema);
export const acceptDoubtButton = new Control("work_accept_doubt", "change", doubtSchema);
/** Messages in Slack carry this id from when only proposals had a result. */
export const readCommentsButton = new Control(
  "proposal_read_comments",
  "read",
  commentsSchema,
  ({ comments }) => ({ issueIds: comments.map(({ issueId }) => issueId) }),
);
