import { formatUtcSeconds } from "../../base/time.ts";
import type { CompanyContext } from "../../context.ts";
import { isByUser, listComments } from "../../paperclip/comments.ts";
import { PaperclipError } from "../../paperclip/error.ts";
import { deleteDocument, findDocument } from "../../paperclip/issue-documents.ts";
import { findOwnTasks } from "../../paperclip/issue-lists.ts";
import { getVisibleIssue, type Issue, isClosed, OPEN_STATUSES } from "../../paperclip/issues.ts";
import { giveOrder } from "../../steering/carry-out.ts";
import { ANSWER_DOCUMENT, answerIn, DIGEST_DOCUMENT, type ReaderAnswer } from "./answer.ts";

// The reader's task, as Paperclip holds it.

const OPENING = "Suggest rules from Slack";

/** It carries the time of asking, by which the task is found if Paperclip's reply is lost. */
export function taskTitle(askedAt: Date): string {
  return `${OPENING} (${formatUtcSeconds(askedAt)})`;
}

/** Newest first. */
export async function findTasks({ paperclip, company }: CompanyContext): Promise<Issue[]> {
  const tasks = await findOwnTasks(paperclip, company.id, { words: OPENING });
  return tasks
    .filter(({ title }) => title.startsWith(`${OPENING} (`))
    .sort((a, b) => b.createdAt.getTime() - a.createdAt.getTime());
}

/** From its document, or else from a comment, where agents often put one. */
export async function findAnswer(
  { paperclip }: CompanyContext,
  issueId: string,
): Promise<ReaderAnswer | undefined> {
  const document = await findDocument(paperclip, issueId, ANSWER_DOCUMENT);
  const answer = document && answerIn(document.body);
  if (answer) return answer;
  const comments = await listComments(paperclip, issueId);
  return comments.flatMap((comment) => (isByUser(comment) ? [] : (answerIn(comment.body) ?? [])))[0];
}

/** Closes the task, so that nothing runs on it, and deletes Slack's text from it. Safe to repeat. */
export async function clearTask(
  ctx: CompanyContext,
  issueId: string,
  status: "done" | "cancelled",
): Promise<void> {
  const { paperclip, company } = ctx;
  const issue = await getVisibleIssue(paperclip, company.id, issueId);
  // A task that cannot be closed must not keep its digest, so this does not wait for the outcome.
  if (issue && !isClosed(issue.status)) {
    const action = {
      do: "move" as const,
      move: { status },
      expect: { statuses: ["backlog", ...OPEN_STATUSES] },
    };
    await giveOrder(ctx, { key: `kiki-reading:${issueId}:${status}`, kind: "task", issueId, action });
  }
  for (const key of [DIGEST_DOCUMENT, ANSWER_DOCUMENT]) await deleteDocument(paperclip, issueId, key);
  if (await findDocument(paperclip, issueId, DIGEST_DOCUMENT))
    throw new PaperclipError("DELETE of the digest", "the document is still there", "unknown");
}
