import { expect, inject, it } from "vitest";
import { createLog } from "../../src/base/log.ts";
import { Paperclip } from "../../src/paperclip/client.ts";
import { readRunEnding } from "../../src/paperclip/run-output.ts";
import { hasFailed, listRuns } from "../../src/paperclip/runs.ts";
import { eventually } from "../sandbox/eventually.ts";
import { createCompany } from "../sandbox/paperclip/company.ts";

it("takes the error of a model's run that died from what it printed", async ({ onTestFinished }) => {
  const server = inject("paperclip");
  const company = await createCompany(server);
  onTestFinished(() => company.dispose());
  const error = "Error: connect ECONNREFUSED ledger:5432";
  const agent = await company.createAgent({
    adapter: "claude_local",
    script: [{ do: "crash", text: error }],
  });
  const issue = await company.createIssue({ assigneeAgentId: agent.id });

  const log = createLog({ level: "debug", secrets: [], destination: { write: () => {} } });
  const paperclip = new Paperclip({ url: server.url, apiKey: server.apiKey, log });
  const run = await eventually(async () => (await listRuns(paperclip, issue.id)).find(hasFailed), {
    timeout: 120_000,
  });
  expect(await readRunEnding(paperclip, run, "claude_local")).toMatchObject({ faults: ["crash"], error });
}, 180_000);
