import { z } from "zod";
import { Control } from "../slack/controls.ts";

const routineSchema = z.object({ routineId: z.string() });
/** All the routines or timers of the notice with that key. */
const groupSchema = z.object({ incident: z.string() });
const targetSchema = z.union([routineSchema, groupSchema]);
/** `message` is the key of the message that says where it is followed. */
const followSchema = routineSchema.extend({ message: z.string() });

export type RoutineValue = z.output<typeof routineSchema>;
export type GroupValue = z.output<typeof groupSchema>;
export type RoutineTarget = z.output<typeof targetSchema>;
export type FollowValue = z.output<typeof followSchema>;

export const runNowButton = new Control("routine_run", "change", targetSchema);
export const pauseButton = new Control("routine_pause", "change", targetSchema);
export const resumeButton = new Control("routine_resume", "change", routineSchema);
export const reassignButton = new Control("routine_reassign", "change", targetSchema);
export const reassignForm = new Control("routine_reassign_form", "change", targetSchema);
export const resumeAgentButton = new Control(
  "routine_resume_agent",
  "change",
  z.object({ agentId: z.string() }),
);
export const followButton = new Control("routine_follow", "member", routineSchema);
export const unfollowButton = new Control("routine_unfollow", "member", followSchema);
export const retryTimersButton = new Control("timer_retry", "change", groupSchema);
export const tryAgainButton = new Control("halt_try_again", "change", z.null());
