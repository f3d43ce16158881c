import { randomInt } from "node:crypto";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import postgres from "postgres";
import { type Agent, type AgentOptions, createAgent } from "./agent.ts";
import { backdate } from "./backdate.ts";
import { createProject, type ProjectOptions } from "./project.ts";
import { hireRealAgent, type RealAgent, type RealAgentOptions } from "./real-agent.ts";
import { bearer, insist, type Json, type Request, requester } from "./request.ts";
import type { PaperclipAddress } from "./server.ts";

/** A company of a test's own, as the board sees it. It shares no code with Kiki, so it can judge Kiki. */
export type Company = {
  id: string;
  name: string;
  issuePrefix: string;
  request: Request;
  createAgent(options?: AgentOptions): Promise<Agent>;
  hireRealAgent(options: RealAgentOptions): Promise<RealAgent>;
  createProject(options?: ProjectOptions): Promise<Json>;
  createLabel(name: string): Promise<Json>;
  /** In `todo` unless told otherwise, so an `assigneeAgentId` starts a run. */
  createIssue(fields?: Record<string, unknown>): Promise<Json>;
  updateIssue(issueId: string, fields: Record<string, unknown>): Promise<Json>;
  comment(issueId: string, body: string): Promise<Json>;
  issue(issueId: string): Promise<Json>;
  /** The first 1,000. `query` holds Paperclip's filters, such as `{ status: "backlog" }`. */
  issues(query?: Record<string, string>): Promise<Json[]>;
  /** Oldest first. */
  comments(issueId: string): Promise<Json[]>;
  /** Oldest first. A run's id is its `runId`. */
  runs(issueId: string): Promise<Json[]>;
  liveRuns(): Promise<Json[]>;
  documents(issueId: string): Promise<Json[]>;
  /** Books a cost without a run. A run's own is booked after its end, in a race with Paperclip's recovery. */
  spend(usd: number, on: { agentId: string; projectId?: string }): Promise<Json>;
  /** Moves the issue's whole past, with its comments, runs, documents and activity, `ms` further back. */
  backdate(issueId: string, ms: number): Promise<void>;
  /** Pauses the agents, ends their runs, archives the company, and deletes their scripts and the workspaces. */
  dispose(): Promise<void>;
};

export async function createCompany(
  paperclip: PaperclipAddress,
  name: string = uniqueName(),
): Promise<Company> {
  const board = requester(paperclip.url, bearer(paperclip.apiKey));
  const { id, issuePrefix } = await board("POST", "/companies", { name });
  const folder = await mkdtemp(join(paperclip.workDir ?? tmpdir(), "kiki-company-"));
  const employer = { url: paperclip.url, board, companyId: id, folder };
  const path = `/companies/${id}`;
  const liveRuns = (): Promise<Json[]> => board("GET", `${path}/live-runs`);
  const realAgents: RealAgent[] = [];
  let issueCount = 0;

  return {
    id,
    name,
    issuePrefix,
    request: board,
    createAgent: (options = {}) => createAgent(employer, options),
    async hireRealAgent(options) {
      const agent = await hireRealAgent(employer, options);
      realAgents.push(agent);
      return agent;
    },
    createProject: (options = {}) => createProject(employer, options),
    createLabel: (label) => board("POST", `${path}/labels`, { name: label, color: "#808080" }),
    createIssue: (fields) =>
      board("POST", `${path}/issues`, {
        title: `Task ${++issueCount}`,
        status: "todo",
        allowDuplicate: true,
        ...fields,
      }),
    updateIssue: (issueId, fields) => board("PATCH", `/issues/${issueId}`, fields),
    comment: (issueId, body) => board("POST", `/issues/${issueId}/comments`, { body }),
    issue: (issueId) => board("GET", `/issues/${issueId}`),
    issues: (query) => board("GET", `${path}/issues?${new URLSearchParams({ limit: "1000", ...query })}`),
    comments: async (issueId) => oldestFirst(await board("GET", `/issues/${issueId}/comments`)),
    runs: async (issueId) => oldestFirst(await board("GET", `/issues/${issueId}/runs`)),
    liveRuns,
    documents: (issueId) => board("GET", `/issues/${issueId}/documents`),
    spend: (usd, on) =>
      board("POST", `${path}/cost-events`, {
        ...{ provider: "scripted", model: "scripted", ...on },
        ...{ costCents: Math.round(usd * 100), occurredAt: new Date() },
      }),
    backdate: (issueId, ms) => backdate(paperclip, issueId, ms),
    async dispose() {
      const agents = await board<Json[]>("GET", `${path}/agents`);
      for (const agent of agents.filter(({ status }) => !["paused", "pending_approval"].includes(status))) {
        await insist(() => board("POST", `/agents/${agent.id}/pause`, {}));
      }
      for (const run of await liveRuns())
        await insist(() => board("POST", `/heartbeat-runs/${run.id}/cancel`, {}));
      for (const { model } of realAgents) await model.stop();
      await insist(() => board("POST", `${path}/archive`, {}));
      if (paperclip.databaseUrl) await cancelOpenIssues(paperclip.databaseUrl, id);
      await rm(folder, { recursive: true, force: true, maxRetries: 5 });
    },
  };
}

/** Paperclip's recovery goes through every open issue at each turn, those of archived companies too. */
async function cancelOpenIssues(databaseUrl: string, companyId: string): Promise<void> {
  const sql = postgres(databaseUrl, { max: 1 });
  // Waiting for a row that Paperclip holds could end in a deadlock.
  await sql`
    update issues set status = 'cancelled' where id in (
      select id from issues
      where company_id = ${companyId} and status in ('todo', 'in_progress', 'in_review', 'blocked')
      for update skip locked)`.finally(() => sql.end());
}

/** Paperclip takes the issue prefix from the first three letters, and lengthens one that is taken. */
function uniqueName(): string {
  const letters = Array.from({ length: 8 }, () => String.fromCharCode(randomInt(97, 123))).join("");
  return `${letters.charAt(0).toUpperCase()}${letters.slice(1)} Labs`;
}

function oldestFirst(rows: Json[]): Json[] {
  return rows.toSorted((a, b) => Date.parse(a.createdAt) - Date.parse(b.createdAt));
}
