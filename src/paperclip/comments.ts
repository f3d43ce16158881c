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
  state: orNull(z.string()),
  entries: z.array(z.object({ comment: z.object({ id: z.string() }) })),
});

/** Whether Paperclip holds the comment back until another run is over. Not every release has such a queue. */
export async function isHeldBack(paperclip: Paperclip, issueId: string, commentId: string): Promise<boolean> {
  const queue = await unlessMissing(paperclip.get(`/issues/${issueId}/queued-comments`, queueSchema));
  return queue?.state === "deferred" && queue.entries.some(({ comment }) => comment.id === commentId);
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
 * A person's words, whole, as a block that they cannot close. Only what Paperclip would act on gets a
 * zero-width space: a link that mentions someone, `@` before one of the `agentNames`, and a literal \n.
 */
export function asLiteralBlock(text: string, agentNames: readonly string[] = []): string {
  const names = new Set(agentNames.map((name) => name.toLowerCase()));
  const inert = text
    .trim()
    .replace(/\r\n?/g, "\n")
    .replace(/[^\P{Cc}\n\t]|[\u202a-\u202e\u2066-\u2069]/gu, "")
    .replace(/\]\((?!https?:)\w+:(?=\/\/)|\\(?=[nr])/g, "$&\u200b")
    .replace(/\B@([^\s@,!?.]+)/g, (found, name: string) =>
      names.has(name.toLowerCase()) ? `@\u200b${name}` : found,
    );
  const longest = (inert.match(/`+/g) ?? []).reduce((most, { length }) => Math.max(most, length), 2);
  const fence = "`".repeat(longest + 1);
  return `${fence}text\n${inert}\n${fence}`;
}
