import { z } from "zod";
import { oneLine } from "../base/text.ts";
import type { Paperclip } from "./client.ts";
import { unlessMissing } from "./error.ts";
import { instant, orNull } from "./fields.ts";
import { readLongList } from "./long-lists.ts";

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
  const path = `/issues/${issueId}/comments`;
  return readLongList(paperclip, path, {
    all: () => paperclip.get(path, z.array(commentSchema)),
    newest: (limit) => paperclip.get(path, z.array(commentSchema), { limit }),
  });
}

const queueSchema = z.object({
  queueId: orNull(z.string()),
  revision: orNull(z.string()),
  state: orNull(z.string()),
  entries: z.array(z.object({ comment: z.object({ id: z.string() }) })),
});

/** Whether Paperclip holds the comment back until another run is over. Older releases have no such queue. */
export async function isHeldBack(paperclip: Paperclip, issueId: string, commentId: string): Promise<boolean> {
  const queue = await unlessMissing(paperclip.get(`/issues/${issueId}/queued-comments`, queueSchema));
  return queue?.state === "deferred" && queue.entries.some(({ comment }) => comment.id === commentId);
}

/** Stops the run, and starts one with the comments that waited for it. Refused if it has ended meanwhile. */
export async function interruptForComments(
  paperclip: Paperclip,
  issueId: string,
  runId: string,
): Promise<void> {
  const path = `/issues/${issueId}/queued-comments`;
  const { queueId, revision } = await paperclip.get(path, queueSchema);
  await paperclip.send("POST", `${path}/interrupt`, { queueId, revision, targetRunId: runId }, z.unknown());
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

/**
 * A person's words of any length, as a block that they cannot close. Mentions, markers and a literal \n
 * are broken with a zero-width space. Web and email addresses stay whole, since the agent needs them.
 */
export function asLiteralBlock(text: string): string {
  const inert = text
    .trim()
    .replace(/\r\n?/g, "\n")
    .replace(/[^\P{Cc}\n\t]|[\u202a-\u202e\u2066-\u2069]/gu, "")
    .replace(/(?<!\w)@|(?<!https?):(?=\/\/)|<(?=!--)|\\(?=[nr])/g, "$&\u200b");
  const longest = (inert.match(/`+/g) ?? []).reduce((most, { length }) => Math.max(most, length), 2);
  const fence = "`".repeat(longest + 1);
  return `${fence}text\n${inert}\n${fence}`;
}
