import { mkdir, writeFile } from "node:fs/promises";
import { homedir } from "node:os";
import { dirname } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import { eventually } from "../../sandbox/eventually.ts";
import { type Company, createCompany } from "../../sandbox/paperclip/company.ts";
import type { Json } from "../../sandbox/paperclip/request.ts";
import { startPaperclip } from "../../sandbox/paperclip/server.ts";
import { PLANTS, type Plant } from "./plants.ts";
import { type Recording, recordedFolder } from "./read.ts";

// `npm run record -- [PATTERN]` records again the runs that match, such as `codex-acp/` or `/hang`.

/** A run that has not ended by then is recorded as it stands. Codex prints its status about once a minute. */
const PATIENCE_MS = 150_000;
const BULKY =
  /^(contextSnapshot|stdout|stdoutExcerpt|(environment|controller|runtimeMode).+|.+Sha256|logRef|configFreshness|identityHistory|presentationDecision|subagent_stats)$/;

const pattern = new RegExp(process.argv[2] ?? "");
const wanted = Object.entries(PLANTS)
  .flatMap(([program, plants]) =>
    Object.entries(plants).map(([name, plant]) => ({ name: `${program}/${name}`, plant })),
  )
  .filter(({ name }) => pattern.test(name));

const paperclip = await startPaperclip();
try {
  await pLimit(5).map(wanted, async ({ name, plant }) => {
    const company = await createCompany(paperclip);
    try {
      const recording = await record(company, plant);
      await mkdir(dirname(recordedFolder + name), { recursive: true });
      await writeFile(`${recordedFolder}${name}.json`, withoutThisMachine(layOut(recording)));
      console.log(name, recording.run.status, recording.run.errorCode ?? "", recording.run.error ?? "");
    } catch (error) {
      console.error(name, "was not recorded:", error);
      process.exitCode = 1;
    } finally {
      await company.dispose();
    }
  });
} finally {
  await paperclip.stop();
}

async function record(company: Company, plant: Plant): Promise<Omit<Recording, "program" | "planted">> {
  const { agentId, resetsAt, otherHosts = [], isHung, stop } = await plant(company);
  try {
    const issue = await company.createIssue({ title: "Fix the VAT rate", assigneeAgentId: agentId });
    const firstRun = async () => (await company.runs(issue.id))[0];
    const { runId } = await eventually(firstRun, { interval: 1000 });
    const deadline = Date.now() + PATIENCE_MS;
    while (!(await firstRun()).finishedAt && !isHung?.() && Date.now() < deadline) await sleep(2000);
    await sleep(5000);

    const run = await company.request("GET", `/heartbeat-runs/${runId}`);
    const { content } = await company.request("GET", `/heartbeat-runs/${runId}/log?limitBytes=1000000`);
    const agent = await company.request("GET", `/agents/${agentId}`);
    const [listed, ...later] = await company.runs(issue.id);
    if (otherHosts.length > 0) console.warn("Refused its calls to", [...new Set(otherHosts)].join(", "));
    return {
      adapterType: agent.adapterType,
      resetsAt: resetsAt?.toISOString(),
      run: slim(run),
      listed: slim(listed),
      log: content.split("\n").filter(Boolean).map(JSON.parse),
      afterwards: {
        issue: (await company.issue(issue.id)).status,
        agent: agent.status,
        runs: later.map(({ status, scheduledRetryReason, scheduledRetryAt }) =>
          slim({ status, scheduledRetryReason, scheduledRetryAt }),
        ),
      },
    };
  } finally {
    stop?.();
  }
}

function slim(value: Json): Json {
  if (typeof value !== "object" || Array.isArray(value)) return value;
  const kept = Object.entries(value).filter(([name, field]) => field !== null && !BULKY.test(name));
  return Object.fromEntries(kept.map(([name, field]) => [name, slim(field)]));
}

/** A line for each field, and for each line of the log. */
function layOut({ log, ...fields }: { log: unknown[] }): string {
  const head = Object.entries(fields).flatMap(([name, value]) =>
    value ? `"${name}":${JSON.stringify(value)},` : [],
  );
  return ["{", ...head, '"log":[', log.map((line) => JSON.stringify(line)).join(",\n"), "]}", ""].join("\n");
}

function withoutThisMachine(text: string): string {
  const sandbox = dirname(paperclip.workDir);
  return (
    text
      .replaceAll(sandbox, "/srv/paperclip")
      // Claude names a folder after a path, and ACP encodes one in a session's name.
      .replaceAll(sandbox.replaceAll("/", "-"), "-srv-paperclip")
      .replace(/acpx:v2:[\w-]+/g, "acpx:v2:session")
      .replaceAll(process.env.XDG_CACHE_HOME || `${homedir()}/.cache`, "/opt")
  );
}
