import { mkdtemp, readFile, rename, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { bearer, insist, type Json, type Request, requester } from "./request.ts";
import { planFor, type Script, type Step } from "./script.ts";

export type Adapter = "process" | "claude_local" | "codex_local";

export type AgentOptions = {
  name?: string;
  /** Default: `process`. */
  adapter?: Adapter;
  /** Default: `cli`, which `codex_local` cannot be scripted on. */
  engine?: "cli" | "acp";
  /** Default: `idle`. */
  script?: Script;
  /** What a `claude_local` run reports as its cost. */
  costUsd?: number;
  adapterConfig?: Record<string, unknown>;
  /** Other fields, such as `role`, `reportsTo` and `runtimeConfig`, go to Paperclip as they are. */
  [field: string]: unknown;
};

export type RecordedRun = {
  runId: string;
  issueId?: string;
  wakeReason?: string;
  nudged: boolean;
  /** Only `claude_local` is given a prompt. */
  prompt?: string;
  /** Only `claude_local` is given instructions, and not when it resumes a conversation. */
  instructions?: string;
  resumed: boolean;
  pid: number;
  /** Paperclip's refusals of the script's steps. */
  errors: string[];
};

export type Agent = {
  id: string;
  name: string;
  /** Calls Paperclip with the agent's own key, outside any run. */
  request: Request;
  /** Applies from the next run on. */
  setScript(script: Script): Promise<void>;
  /** What the agent was given in each run so far, oldest first. */
  recordedRuns(): Promise<RecordedRun[]>;
  propose(fields: { title: string; [field: string]: unknown }): Promise<Json>;
  /**
   * Paperclip lets an agent change an issue only from a run that is about some issue. So this gives the
   * agent an issue titled "Errand", whose run makes the call and finishes. The three below are errands.
   */
  errand(method: string, path: string, body?: unknown): Promise<void>;
  move(issueId: string, status: string): Promise<void>;
  checkout(issueId: string): Promise<void>;
  comment(issueId: string, body: string): Promise<void>;
  pause(): Promise<Json>;
  resume(): Promise<Json>;
};

export type Employer = { url: string; board: Request; companyId: string; folder: string };

const errandTimeoutMs = 120_000;
const agentProgram = fileURLToPath(new URL("scripted-agent.mjs", import.meta.url));

export async function createAgent(employer: Employer, options: AgentOptions): Promise<Agent> {
  const { url, board, companyId } = employer;
  const {
    adapter = "process",
    engine = "cli",
    script = "idle",
    costUsd = 0,
    adapterConfig,
    ...fields
  } = options;
  const folder = await mkdtemp(join(employer.folder, "agent-"));
  const command = join(folder, "run");
  const runsFile = join(folder, "runs.jsonl");
  const words = [process.execPath, agentProgram, folder].map((word) => `'${word.replaceAll("'", "'\\''")}'`);
  await writeFile(command, `#!/bin/sh\nexec ${words.join(" ")} "$@"\n`, { mode: 0o755 });
  await writeFile(runsFile, "");

  const { id, name } = await board("POST", `/companies/${companyId}/agents`, {
    name: "Builder",
    role: "engineer",
    ...fields,
    adapterType: adapter,
    // These come last: without them, Paperclip would launch a real AI agent.
    adapterConfig: {
      ...adapterConfig,
      command,
      ...(adapter !== "process" && { engine, agentCommand: command }),
    },
  });
  const { token: apiKey } = await board("POST", `/agents/${id}/keys`, { name: "sandbox" });
  const request = requester(url, bearer(apiKey));

  async function setScript(next: Script): Promise<void> {
    const draft = join(folder, "agent.json.draft");
    await writeFile(draft, JSON.stringify({ plan: planFor(next), adapter, engine, apiKey, costUsd }));
    await rename(draft, join(folder, "agent.json"));
  }

  async function errand(method: string, path: string, body?: unknown): Promise<void> {
    const fields = { title: "Errand", status: "backlog", assigneeAgentId: id, allowDuplicate: true };
    const issue = await board("POST", `/companies/${companyId}/issues`, fields);
    const steps: Step[] = [{ do: "call", method, path, body }, ...planFor("finish").normally];
    await writeFile(join(folder, `errand-${issue.id}.json`), JSON.stringify(steps));
    await board("PATCH", `/issues/${issue.id}`, { status: "todo" });
    const deadline = Date.now() + errandTimeoutMs;
    while ((await board("GET", `/issues/${issue.id}`)).status !== "done") {
      if (Date.now() > deadline) throw new Error(`${name} did not get to ${method} ${path}`);
      await sleep(250);
    }
    const [refusal] = (await readRuns(runsFile)).flatMap((run) =>
      run.issueId === issue.id ? run.errors : [],
    );
    if (refusal) throw new Error(refusal);
  }

  await setScript(script);
  return {
    id,
    name,
    request,
    setScript,
    recordedRuns: () => readRuns(runsFile),
    propose: (proposal) =>
      request("POST", `/companies/${companyId}/issues`, { status: "backlog", ...proposal }),
    errand,
    move: (issueId, status) => errand("PATCH", `/issues/${issueId}`, { status }),
    checkout: (issueId) =>
      errand("POST", `/issues/${issueId}/checkout`, { agentId: id, expectedStatuses: ["backlog", "todo"] }),
    comment: (issueId, body) => errand("POST", `/issues/${issueId}/comments`, { body }),
    pause: () => insist(() => board("POST", `/agents/${id}/pause`, {})),
    resume: () => board("POST", `/agents/${id}/resume`, {}),
  };
}

async function readRuns(file: string): Promise<RecordedRun[]> {
  const finishedLines = (await readFile(file, "utf8")).split("\n").slice(0, -1);
  const lines = finishedLines.map((line) => JSON.parse(line));
  const refusals = lines.filter((line) => line.error);
  return lines
    .filter((line) => !line.error)
    .map((run) => ({ ...run, errors: refusals.filter((r) => r.runId === run.runId).map((r) => r.error) }));
}
