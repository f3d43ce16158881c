import type { AgentOptions } from "./agent.ts";
import type { Script, Step } from "./script.ts";

// Every way in which Paperclip's skill teaches an agent to ask a person. Each gives the steps of one run.

type Fields = Record<string, unknown>;

/** An agent that asks in its first run on each issue, and finishes the issue in its next. */
export function asksThenFinishes(steps: Step[]): Script {
  return { firstRun: steps, normally: [{ do: "status", status: "done", comment: "Finished." }] };
}

const checkout: Step = { do: "checkout" };
const wait: Step = { do: "status", status: "in_review", comment: "Waiting for an answer." };

function post(path: string, body: Fields): Step {
  return { do: "call", method: "POST", path, body };
}

function patch(body: Fields): Step {
  return { do: "call", method: "PATCH", path: "/issues/{issueId}", body };
}

/** `fields` stand beside the payload: `title`, `addresseeUserId`, `continuationPolicy` and the like. */
export function interaction(kind: string, payload: Fields, fields: Fields = {}): Step {
  return post("/issues/{issueId}/interactions", { kind, payload: { version: 1, ...payload }, ...fields });
}

/** Options and items get the ids `id1`, `id2` and so on. */
function labelled(labels: (string | Fields)[]): Fields[] {
  return labels.map((label, index) => ({
    id: `id${index + 1}`,
    ...(typeof label === "string" ? { label } : label),
  }));
}

/** A required question with one answer. Without options, it asks for free text. */
export function question(prompt: string, options?: (string | Fields)[], fields: Fields = {}): Fields {
  const choices = labelled(options ?? [{ label: "I'll describe it", freeText: true }]);
  return { prompt, selectionMode: "single", required: true, options: choices, ...fields };
}

export function askQuestions(questions: Fields[], fields?: Fields): Step[] {
  const numbered = questions.map((each, index) => ({ id: `q${index + 1}`, ...each }));
  return [checkout, interaction("ask_user_questions", { questions: numbered }, fields), wait];
}

/** By default Paperclip wakes nobody when this is answered. */
export function askConfirmation(prompt: string, payload: Fields = {}, fields?: Fields): Step[] {
  return [checkout, interaction("request_confirmation", { prompt, ...payload }, fields), wait];
}

export function askToAcceptPlan(plan: string, payload: Fields = {}): Step[] {
  const asked = {
    prompt: "Accept this plan?",
    acceptLabel: "Accept plan",
    rejectLabel: "Request changes",
    rejectRequiresReason: true,
    rejectReasonLabel: "What needs to change?",
    target: { type: "issue_document", issueId: "{issueId}", key: "plan", revisionId: "{revisionId}" },
    ...payload,
  };
  return [
    checkout,
    { do: "document", key: "plan", body: plan },
    interaction("request_confirmation", asked, { continuationPolicy: "wake_assignee" }),
    wait,
  ];
}

export function askToTick(prompt: string, options: (string | Fields)[], payload: Fields = {}): Step[] {
  const asked = { prompt, options: labelled(options), ...payload };
  return [checkout, interaction("request_checkbox_confirmation", asked), wait];
}

export function askForVerdicts(prompt: string, items: (string | Fields)[], payload: Fields = {}): Step[] {
  return [
    checkout,
    interaction("request_item_verdicts", { prompt, items: labelled(items), ...payload }),
    wait,
  ];
}

/** The tasks get the keys `task1`, `task2` and so on. */
export function suggestTasks(tasks: (string | Fields)[], fields?: Fields): Step[] {
  const drafts = tasks.map((task, index) => ({
    clientKey: `task${index + 1}`,
    ...(typeof task === "string" ? { title: task } : task),
  }));
  return [checkout, interaction("suggest_tasks", { tasks: drafts }, fields), wait];
}

/** The skill's payload has `title`, `summary`, `recommendedAction` and `risks`. A strategy has `plan`. */
export function askForApproval(payload: Fields, type = "request_board_approval"): Step[] {
  const approval = { type, requestedByAgentId: "{agentId}", issueIds: ["{issueId}"], payload };
  return [checkout, post("/companies/{companyId}/approvals", approval), wait];
}

/**
 * An approval with no issue. It takes an agent with the role `ceo`, and a company with
 * `requireBoardApprovalForNewAgents`. The hire runs a command that does nothing.
 */
export function askToHire(name: string, { adapterConfig, ...fields }: Fields = {}): Step[] {
  const hire = {
    name,
    role: "researcher",
    ...fields,
    adapterType: "process",
    adapterConfig: { ...(adapterConfig as Fields), command: "true" },
  };
  return [
    checkout,
    post("/companies/{companyId}/agent-hires", hire),
    { do: "status", status: "done", comment: "Asked to hire." },
  ];
}

export function askForDecision(title: string, body: string): Step[] {
  const comment = { type: "comment_on_issue", targetIssueId: "{issueId}", staleness: "lenient" };
  const options = [
    { id: "go", label: "Go ahead", effects: [{ ...comment, bodyMarkdown: "Decided: go ahead." }] },
    { id: "leave", label: "Leave unchanged", effects: [] },
  ];
  return [
    checkout,
    post("/companies/{companyId}/decisions", { title, body, options }),
    { do: "status", status: "done", comment: "Asked for a decision." },
  ];
}

/** `local-board` is the only user of a `local_trusted` Paperclip. */
export function handToPerson(comment: string, assigneeUserId = "local-board"): Step[] {
  return [checkout, patch({ status: "in_review", assigneeAgentId: null, assigneeUserId, comment })];
}

/** For an issue's `executionPolicy`: when its agent finishes it, these people review it in turn. */
export function reviewedBy(...userIds: string[]): Fields {
  return { stages: userIds.map((userId) => ({ type: "review", participants: [{ type: "user", userId }] })) };
}

export function markBlocked(comment: string, action = "Go on once that is settled."): Step[] {
  const unblockDescriptor = { owner: { agentId: "{agentId}" }, action };
  return [checkout, patch({ status: "blocked", unblockDescriptor, comment })];
}

/** For `POST /companies/:id/budgets/policies`. An agent that is `billed` spends it. */
export function budgetOf(scopeType: "agent" | "project" | "company", scopeId: string, usd: number): Fields {
  return { scopeType, scopeId, amount: Math.round(usd * 100) };
}

/** Options for an agent whose every run costs that much. Otherwise Paperclip bills a subscription, at 0. */
export function billed(costUsd: number): AgentOptions {
  return { adapter: "claude_local", costUsd, adapterConfig: { env: { CLAUDE_CODE_USE_BEDROCK: "1" } } };
}
