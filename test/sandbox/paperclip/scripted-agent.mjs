// What Paperclip runs in place of an AI agent. It follows the plan in its folder and records each run there.
// Plain JavaScript and node:http, because it is started often and must start fast.
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { appendFileSync, existsSync, readFileSync, writeFileSync } from "node:fs";
import { request } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { awaitTurn } from "./acp.mjs";

const [folder, ...args] = process.argv.slice(2);
const setupFile = join(folder, "agent.json");
const runsFile = join(folder, "runs.jsonl");
const { plan, adapter, engine, apiKey, costUsd } = JSON.parse(readFileSync(setupFile, "utf8"));
const {
  PAPERCLIP_API_URL: apiUrl,
  PAPERCLIP_AGENT_ID: agentId,
  PAPERCLIP_COMPANY_ID: companyId,
} = process.env;
const isClaude = adapter === "claude_local" && engine === "cli";
const acp = engine === "acp" ? await awaitTurn() : undefined;
const sessionId = option("--resume") ?? randomUUID();
let runId = process.env.PAPERCLIP_RUN_ID;

// Paperclip starts agents in process groups of their own, so a hung one would outlive it.
const parent = process.ppid;
setInterval(() => {
  if (process.ppid !== parent || !existsSync(setupFile)) process.exit(1);
}, 200).unref();

function option(name) {
  return args.includes(name) ? args[args.indexOf(name) + 1] : undefined;
}

function emit(event) {
  console.log(JSON.stringify({ ...event, session_id: sessionId }));
}

function print(line) {
  if (isClaude) emit({ type: "assistant", message: { content: [{ type: "text", text: line }] } });
  else if (acp) acp.say(line);
  else console.log(line);
}

async function call(method, path, body) {
  const headers = {
    authorization: `Bearer ${process.env.PAPERCLIP_API_KEY ?? apiKey}`,
    "content-type": "application/json",
    ...(runId && { "x-paperclip-run-id": runId }),
  };
  const outgoing = request(`${apiUrl}/api${path}`, { method, headers, agent: false }).end(
    JSON.stringify(body),
  );
  const [response] = await once(outgoing, "response");
  const reply = await text(response);
  if (response.statusCode >= 300) throw new Error(`${method} ${path}: ${response.statusCode} ${reply}`);
  return reply ? JSON.parse(reply) : undefined;
}

/** Comments that start with "Kiki", were there when this run began, and no earlier run has answered. */
async function newNudges(run, issueId, earlierRuns) {
  const comments = await call("GET", `/issues/${issueId}/comments`);
  return comments
    .filter((comment) => /^\W*Kiki/.test(comment.body) && !comment.authorAgentId)
    .filter((comment) => comment.createdAt <= run.startedAt && !earlierRuns.includes(`"${comment.id}"`))
    .map((comment) => comment.id);
}

const prompt = isClaude ? await text(process.stdin) : acp?.prompt;
const instructionsFile = option("--append-system-prompt-file");
if (isClaude) emit({ type: "system", subtype: "init", model: "scripted" });

// Older releases do not tell a `process` agent which run it is.
runId ??= (await call("GET", `/companies/${companyId}/live-runs`)).find(
  (live) => live.agentId === agentId && live.status === "running",
).id;
const run = await call("GET", `/heartbeat-runs/${runId}`);
const { issueId, wakeReason } = run.contextSnapshot;
const issuePath = `/issues/${issueId}`;
const earlierRuns = readFileSync(runsFile, "utf8");
const nudgeIds = issueId ? await newNudges(run, issueId, earlierRuns) : [];
const nudged = nudgeIds.length > 0;
const record = {
  runId,
  issueId,
  wakeReason,
  nudged,
  nudgeIds,
  prompt,
  instructions: instructionsFile && readFileSync(instructionsFile, "utf8"),
  resumed: args.includes("--resume"),
  pid: process.pid,
};
appendFileSync(runsFile, `${JSON.stringify(record)}\n`);

let revisionId;
const actions = {
  checkout: () =>
    call("POST", `${issuePath}/checkout`, { agentId, expectedStatuses: ["todo", "in_progress", "blocked"] }),
  async comment({ body }) {
    // Paperclip can run its own follow-up beside a nudge's run. The later one to get here fails this step.
    if (nudged) writeFileSync(join(folder, `answered-${nudgeIds.toSorted()[0]}`), "", { flag: "wx" });
    await call("POST", `${issuePath}/comments`, { body });
  },
  status: (change) => call("PATCH", issuePath, change),
  propose: (fields) => call("POST", `/companies/${companyId}/issues`, { status: "backlog", ...fields }),
  async document({ key, body }) {
    const existing = (await call("GET", `${issuePath}/documents`)).find((document) => document.key === key);
    const baseRevisionId = existing?.latestRevisionId;
    const saved = await call("PUT", `${issuePath}/documents/${key}`, {
      title: key,
      format: "markdown",
      body,
      baseRevisionId,
    });
    revisionId = saved.latestRevisionId;
  },
  ask({ question }) {
    const options = ["Yes", "No"].map((label) => ({ id: label, label }));
    const questions = [{ id: "question", prompt: question, selectionMode: "single", options }];
    return call("POST", `${issuePath}/interactions`, {
      kind: "ask_user_questions",
      payload: { version: 1, questions },
    });
  },
  call: ({ method, path, body }) => call(method, path, body),
  async consult({ url }) {
    const question = JSON.stringify({ runId, issueId, agentId, nudged, prompt });
    const [response] = await once(request(url, { method: "POST", agent: false }).end(question), "response");
    await perform(JSON.parse(await text(response)));
  },
  print: (step) => print(step.text),
  sleep: ({ ms }) => sleep(ms),
  crash({ text: words = "Scripted crash" }) {
    console.error(words);
    process.exit(1);
  },
  async fail(step) {
    if (acp) {
      acp.end(step.text);
      await actions.hang();
    }
    emit({ type: "result", subtype: "success", is_error: true, result: step.text });
    process.exit(1);
  },
  hang: () => sleep(2 ** 31 - 1),
  async "print-forever"() {
    for (;;) {
      print("Working");
      await sleep(500);
    }
  },
};

function filledIn(step) {
  const ids = { issueId, companyId, agentId, runId, revisionId };
  return JSON.parse(
    JSON.stringify(step).replace(/\{(issueId|companyId|agentId|runId|revisionId)\}/g, (_, name) => ids[name]),
  );
}

function stepsOfThisRun() {
  const errandFile = join(folder, `errand-${issueId}.json`);
  if (existsSync(errandFile)) return JSON.parse(readFileSync(errandFile, "utf8"));
  const isFirst = !earlierRuns.includes(`"issueId":"${issueId}"`);
  return (nudged && plan.whenNudged) || (isFirst && plan.firstRun) || plan.normally;
}

// A refused step is recorded and does not fail the run: a crash would send Paperclip down another path.
async function perform(steps) {
  for (const { do: action, ...step } of steps) {
    try {
      await actions[action](filledIn(step));
    } catch (error) {
      appendFileSync(runsFile, `${JSON.stringify({ runId, error: error.message })}\n`);
    }
  }
}

await perform(stepsOfThisRun());
acp?.end();

// The result is empty because Paperclip would post it as a comment.
if (isClaude) {
  const usage = { input_tokens: 100, output_tokens: 10 };
  emit({ type: "result", subtype: "success", is_error: false, result: "", total_cost_usd: costUsd, usage });
}
