import type { CompanyContext } from "../context.ts";
import { type Comment, isByUser, listComments } from "../paperclip/comments.ts";
import { type Block, section } from "../slack/blocks.ts";
import type { Press } from "../slack/controls.ts";
import { renderMarkdown } from "../slack/markdown.ts";
import { readAll } from "../slack/read-all.ts";
import { type CommentsTarget, readCommentsButton } from "./controls.ts";

// Quotes an agent's comments: its answer to a question, and its closing words on an issue or a review.

const QUOTED_BYTES = 4000;
/** As many as a button's value can name. */
const MOST_COMMENTS = 10;

export type AgentComment = Comment & { issueId: string };

/** Oldest first. Paperclip's own comments have no author. */
export async function agentComments(
  ctx: CompanyContext,
  issueId: string,
  after?: Date,
): Promise<AgentComment[]> {
  return (await listComments(ctx.paperclip, issueId))
    .filter((comment) => !isByUser(comment) && (comment.authorAgentId ?? comment.authorUserId))
    .filter(({ body, createdAt }) => body.trim() !== "" && (!after || createdAt > after))
    .map((comment) => ({ ...comment, issueId }))
    .reverse();
}

/** The last run's last comments, since what matters often stands just before a bare "Done." */
export function closingComments(comments: AgentComment[]): AgentComment[] {
  const runId = comments.at(-1)?.createdByRunId;
  return runId
    ? comments.filter(({ createdByRunId }) => createdByRunId === runId).slice(-2)
    : comments.slice(-1);
}

/** `title` is for the window that Read all opens. */
export function quoteComments({ company }: CompanyContext, all: AgentComment[], title: string): Block[] {
  const quoted = all.slice(-MOST_COMMENTS);
  const { blocks, isCut } = renderMarkdown(joined(quoted), QUOTED_BYTES);
  if (!isCut) return blocks;
  const comments = quoted.map(({ issueId, id }) => ({ issueId, id }));
  const button = readCommentsButton.button(company.id, "Read all", { title, comments });
  return [...blocks, section(":scissors: *This is only part of the text.*", button)];
}

export function readComments(press: Press<CommentsTarget>): Promise<undefined> {
  const { title, comments: wanted } = press.value;
  return readAll(press, readCommentsButton, async () => {
    const issueIds = [...new Set(wanted.map(({ issueId }) => issueId))];
    const all = (await Promise.all(issueIds.map((issueId) => agentComments(press.ctx, issueId)))).flat();
    return { title, markdown: joined(wanted.flatMap(({ id }) => all.find((one) => one.id === id) ?? [])) };
  });
}

function joined(comments: AgentComment[]): string {
  return comments.map(({ body }) => body.trim()).join("\n\n");
}
