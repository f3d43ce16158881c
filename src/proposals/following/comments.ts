import type { Choice } from "../../../db/schema/proposals.ts";
import type { Comment } from "../../paperclip/comments.ts";
import { isByUser } from "../../paperclip/comments.ts";
import { asLiteral } from "../../paperclip/markdown.ts";

// Kiki's comments are its record in Paperclip. They are read back, so they outlive the database.

export const REASON_LIMIT = 500;

interface SlackUser {
  id: string;
  name: string;
}

export type KikiComment = { at: Date } & (
  | { kind: "decision"; choice: Choice; userId: string; reason?: string }
  | { kind: "return"; userId?: string }
);

const RETURNED = "Returned to the backlog by Kiki, because nobody had approved it.";
const DECISION =
  /^(Approved|Rejected) in Slack by `[^`]*` \((\w+)\), through Kiki\.(?:\s+Reason: `([^`]*)`)?$/;
const STOPPED = /Stopped in Slack by `[^`]*` \((\w+)\)\.$/;

function named({ id, name }: SlackUser): string {
  return `${asLiteral(name, 80)} (${id})`;
}

export function decisionComment(choice: Choice, user: SlackUser, reason?: string): string {
  const decision = `${choice === "approved" ? "Approved" : "Rejected"} in Slack by ${named(user)}, through Kiki.`;
  return reason ? `${decision}\n\nReason: ${asLiteral(reason, 2 * REASON_LIMIT)}` : decision;
}

export function returnComment(stoppedBy?: SlackUser): string {
  return stoppedBy ? `${RETURNED} Stopped in Slack by ${named(stoppedBy)}.` : RETURNED;
}

/** An agent's copy of Kiki's words counts for nothing. */
export function kikiComments(comments: Comment[]): KikiComment[] {
  return comments.filter(isByUser).flatMap(({ body, createdAt: at }): KikiComment[] => {
    if (body.startsWith(RETURNED)) return [{ kind: "return", at, userId: STOPPED.exec(body)?.[1] }];
    const [, word, userId, reason] = DECISION.exec(body) ?? [];
    if (!userId) return [];
    const choice = word === "Approved" ? "approved" : "rejected";
    return [{ kind: "decision", at, choice, userId, reason: reason?.replaceAll("\u200b", "") }];
  });
}
