import { z } from "zod";
import { oneLine } from "../base/text.ts";
import type { Paperclip } from "./client.ts";
import { instant, orNull } from "./fields.ts";

const commentSchema = z.object({
  id: z.string(),
  body: z.string(),
  authorAgentId: orNull(z.string()),
  authorUserId: orNull(z.string()),
  /** With `derivedAuthorAgentId`, marks what a local agent wrote under a user's name. */
  createdByRunId: orNull(z.string()),
  derivedAuthorAgentId: orNull(z.string()),
  /** Compare with `requestIdOf`. Older releases do not keep it. */
  clientRequestId: orNull(z.string()),
  createdAt: instant,
});

export type Comment = z.output<typeof commentSchema>;

/** Newest first. */
export function listComments(paperclip: Paperclip, issueId: string): Promise<Comment[]> {
  return paperclip.get(`/issues/${issueId}/comments`, z.array(commentSchema));
}

/** A person wrote it, or Kiki, whose key is a person's. */
export function isByUser(comment: Comment): boolean {
  const { authorUserId, authorAgentId, createdByRunId, derivedAuthorAgentId } = comment;
  return authorUserId !== null && !authorAgentId && !createdByRunId && !derivedAuthorAgentId;
}

/**
 * Outside text for a comment or a document, as one code span. Paperclip finds mentions in the raw
 * text, even inside code, so `@` and `://` are broken with a zero-width space. Backslashes become
 * look-alikes, because Paperclip turns a literal \n into a line break.
 */
export function asLiteral(text: string, most = 200): string {
  const inert = oneLine(text, most)
    .replaceAll("`", "'")
    .replaceAll("\\", "⧵")
    .replaceAll("@", "@\u200b")
    .replaceAll("://", ":\u200b//");
  return `\`${inert || " "}\``;
}
