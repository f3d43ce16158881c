import type { Order } from "../../db/orders.ts";
import type { Route } from "../../db/schema/orders.ts";
import type { CompanyContext } from "../context.ts";
import { asLiteral, asLiteralBlock } from "../paperclip/comments.ts";
import { dropConversation } from "../paperclip/conversations.ts";
import { PaperclipError } from "../paperclip/error.ts";
import { type IssueDetail, scheduledRetryAt } from "../paperclip/issue-detail.ts";
import { createTask, type IssueUpdate, updateIssue } from "../paperclip/issue-writes.ts";
import type { Issue } from "../paperclip/issues.ts";
import { decideStalledReview } from "../paperclip/reviews.ts";
import { rerun, retryNow, type Wake, wakeAgent } from "../paperclip/wake.ts";
import type { Sight } from "./look.ts";
import { withMarker, writeNote } from "./markers.ts";
import { type ChangeOrder, isNumbered } from "./order.ts";

// The calls that a route stands for, and what the agent reads.

/** What a reply proves. Of a change to an issue it proves nothing: the next look does. */
export type Sent = { is: "written" } | { is: "woken"; wake: Wake } | { is: "created"; issue: Issue };

const CHECK_FIRST =
  "Check the existing work first: comments, documents, branches and child issues. Do not redo what is done. " +
  "Then carry on, and end by setting the status: `done`, `in_review`, or `blocked` with what you need. " +
  "A reply alone does not count as progress.";

export async function send(ctx: CompanyContext, order: Order, route: Route, sight: Sight): Promise<Sent> {
  const { paperclip, company } = ctx;
  const { action, key, state } = order;
  if (action?.do === "create")
    return {
      is: "created",
      issue: await createTask(paperclip, company.id, { ...action.task, writeKey: key }),
    };
  const change = order as ChangeOrder;
  const issue = sight.issue as IssueDetail;
  const agentId = order.agentId ?? "";
  const isFirst = state.is === "sending" && !state.after;
  const writeKey = `${key}:${state.is === "sending" ? state.since : ""}`;
  const { text, quote } = await wordingOf(ctx, change, sight);
  const { move = {} } = change.action;

  if (isFirst && (route === "move" || route === "unpark" || (route === "wake" && quote)))
    await note(ctx, change, quote);
  if (isFirst && change.action.afresh) {
    const isAcp = sight.runs.some(({ errorCode }) => errorCode?.startsWith("acpx_"));
    await dropConversation(paperclip, { agentId, issueId: issue.id, isAcp });
  }
  switch (route) {
    case "wake":
      // Of a wake, only the reason reaches the agent's prompt.
      return woken(wakeAgent(paperclip, agentId, { issueId: sight.issue?.id, reason: text, writeKey }));
    case "retry_now":
      return woken(retryNow(paperclip, issue.id));
    case "rerun":
      return woken(rerun(paperclip, agentId, sight.runs.at(-1)?.runId ?? ""));
    case "stalled_review":
      await decideStalledReview(
        paperclip,
        issue.id,
        move.status === "done" ? "approve" : "request_changes",
        text,
      );
      break;
    case "comment": {
      const { kind, number } = order;
      const body = isNumbered(kind) && number !== null ? withMarker(text, { kind, number }) : text;
      await updateIssue(paperclip, issue.id, {
        ...besideComment(change, issue),
        comment: { body, writeKey, attachmentIds: change.action.attachmentIds },
      });
      break;
    }
    default:
      await updateIssue(
        paperclip,
        issue.id,
        route === "unpark" ? { status: "todo" } : fieldsOf(change, issue),
      );
  }
  return { is: "written" };
}

async function woken(call: Promise<Wake>): Promise<Sent> {
  return { is: "woken", wake: await call };
}

function fieldsOf({ action }: ChangeOrder, issue: IssueDetail): IssueUpdate {
  const { withoutBlockerId, ...fields } = action.move ?? {};
  const others = issue.blockedBy.map(({ id }) => id).filter((id) => id !== withoutBlockerId);
  return {
    ...(fields.assigneeAgentId && issue.assigneeUserId && { assigneeUserId: null }),
    ...fields,
    ...(withoutBlockerId && { blockedByIssueIds: others }),
  };
}

function besideComment(order: ChangeOrder, issue: IssueDetail): IssueUpdate {
  if (order.action.move) return fieldsOf(order, issue);
  return {
    // Named, so that the history shows whom the comment found in charge.
    assigneeAgentId: issue.assigneeAgentId ?? undefined,
    // With its status named, Paperclip keeps a scheduled retry and gives it the comment.
    status: scheduledRetryAt(issue) && issue.status,
  };
}

/** A person's words come last, so that nothing of Kiki's can overrule them. */
async function wordingOf(
  ctx: CompanyContext,
  { action, words, by, kind }: ChangeOrder,
  { agents }: Sight,
): Promise<{ text: string; quote?: string }> {
  const names = agents.map(({ name }) => name);
  const quote = words ? asLiteralBlock(words, names) : undefined;
  const parts = [action.say];
  if (isNumbered(kind)) parts.push(quote ? `${await nameOf(ctx, by)} wrote in Slack:` : CHECK_FIRST);
  return { text: [...parts, quote].filter(Boolean).join("\n\n"), quote };
}

export async function nameOf(ctx: CompanyContext, userId: string | null): Promise<string> {
  return userId ? asLiteral((await ctx.slack.people.get(userId)).name, 80) : "A person";
}

/** Keeps words that no comment may carry, and tells a move of Kiki's from a person's, which would be progress. */
async function note(ctx: CompanyContext, order: ChangeOrder, quote: string | undefined): Promise<void> {
  const { kind, number, by, action, issueId, position } = order;
  const marker = isNumbered(kind)
    ? { kind, ref: String(number) }
    : { kind: "reset" as const, ref: String(position) };
  if (!issueId || !(isNumbered(kind) || (kind === "move" && action.say))) return;
  const text = quote
    ? `${await nameOf(ctx, by)} wrote in Slack:`
    : `Kiki: ${action.say ?? "it is to go on."}`;
  if (!(await writeNote(ctx, issueId, { ...marker, at: ctx.now() }, text, quote)))
    throw new PaperclipError("note", "the document “Kiki's notes” is locked", "refused");
}
