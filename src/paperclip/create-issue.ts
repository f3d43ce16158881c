import type { Paperclip } from "./client.ts";
import { type Issue, issueSchema } from "./issues.ts";

export interface Task {
  title: string;
  /** Reaches the agent's prompt, up to 12,000 characters. */
  description: string;
  projectId: string;
  assigneeAgentId: string;
  /** For 7 days, newer releases answer a repeated key with the first issue. */
  intentKey: string;
}

/** Creates an assigned `todo` issue, which starts a run. */
export function createTask(
  paperclip: Paperclip,
  companyId: string,
  { intentKey, ...task }: Task,
): Promise<Issue> {
  const body = { ...task, status: "todo", idempotencyKey: intentKey, allowDuplicate: true };
  return paperclip.send("POST", `/companies/${companyId}/issues`, body, issueSchema);
}
