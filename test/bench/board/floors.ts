import { randomUUID } from "node:crypto";
import { decisionComment } from "../../../src/proposals/history.ts";
import type { Json } from "../../sandbox/paperclip/request.ts";
import type { Person } from "../../sandbox/slack/index.ts";
import type { Stage } from "./stage.ts";

/** On kept-alive connections, as Kiki's are. */
async function call({ paperclip }: Stage, method: string, path: string, body?: object): Promise<Json> {
  const response = await fetch(`${paperclip.url}/api${path}`, {
    method,
    headers: { "content-type": "application/json" },
    body: JSON.stringify(body),
  });
  if (!response.ok) throw new Error(`${method} ${path}: ${response.status}`);
  return response.json();
}

export async function approveBare(stage: Stage, issueId: string, approver: Person): Promise<void> {
  await call(stage, "GET", `/issues/${issueId}`);
  await call(stage, "PATCH", `/issues/${issueId}`, {
    status: "todo",
    comment: decisionComment("approved", approver),
    commentClientRequestId: randomUUID(),
  });
}

export async function walkBare(stage: Stage): Promise<void> {
  const query = "status=todo,in_progress,in_review,blocked&limit=1000&sortField=id&sortDir=asc";
  const path = `/companies/${stage.board.company.id}/issues?${query}`;
  let page = await call(stage, "GET", path);
  while (page.length === 1000) page = await call(stage, "GET", `${path}&afterId=${page.at(-1).id}`);
}

export async function acceptBare(stage: Stage, issueId: string, interactionId: string): Promise<void> {
  await call(stage, "GET", `/issues/${issueId}/interactions`);
  await call(stage, "POST", `/issues/${issueId}/interactions/${interactionId}/accept`, {});
}

export async function replyBare(stage: Stage, issueId: string, comment: string): Promise<void> {
  const reads = ["", "/runs", "/interactions", "/comments"].map((list) => `/issues/${issueId}${list}`);
  await Promise.all(
    [...reads, `/companies/${stage.board.company.id}/agents`].map((path) => call(stage, "GET", path)),
  );
  await call(stage, "PATCH", `/issues/${issueId}`, { comment, commentClientRequestId: randomUUID() });
}

export async function giveBare(stage: Stage, title: string, assigneeAgentId: string): Promise<void> {
  const company = `/companies/${stage.board.company.id}`;
  await call(stage, "GET", `${company}/agents`);
  const issue = {
    title,
    status: "todo",
    assigneeAgentId,
    idempotencyKey: randomUUID(),
    allowDuplicate: true,
  };
  await call(stage, "POST", `${company}/issues`, issue);
}
