import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { expect, inject, it } from "vitest";
import { eventually } from "../sandbox/eventually.ts";
import { kikiCommand, runKiki, startKiki } from "../sandbox/kiki-process.ts";
import { asksThenFinishes, suggestTasks } from "../sandbox/paperclip/asks.ts";
import { createCompany } from "../sandbox/paperclip/company.ts";
import type { Json } from "../sandbox/paperclip/request.ts";
import { shownText, startSlack } from "../sandbox/slack/index.ts";
import { testDatabaseUrl } from "../support/database.ts";

const PATIENTLY = { timeout: 120_000, interval: 300 };

it("the tasks that a PO's review suggests reach the approvers and MCP, and start once accepted", async ({
  onTestFinished,
}) => {
  const paperclip = inject("paperclip");
  const [company, slack] = await Promise.all([createCompany(paperclip), startSlack({ triggerMs: 60_000 })]);
  const [lead, approver] = [slack.addUser({ name: "Lee" }), slack.addUser({ name: "Ann" })];
  const channel = slack.addChannel({ name: "agent-ops", members: [lead, approver] });
  const project = await company.createProject({ name: "Website" });
  const builder = await company.createAgent({ name: "Builder", script: "finish" });
  const script = asksThenFinishes([
    { do: "propose", title: "Round once", projectId: project.id, priority: "low" },
    ...suggestTasks([{ title: "Add an index", assigneeAgentId: builder.id }]),
  ]);
  const owner = await company.createAgent({ name: "Product Owner", script });
  const entry = {
    ...{ company: company.id, channel: channel.id, leads: [lead.id], approvers: [approver.id] },
    ...{ digest: false, signals: false, requests: { every: "1s" }, proposals: { every: "1s" } },
    maintenance: [{ project: "Website", agent: owner.name, schedule: "0 9 29 2 *" }],
  };
  const options = {
    env: { ...slack.env, PAPERCLIP_URL: paperclip.url },
    databaseUrl: await testDatabaseUrl(),
  };
  const kiki = await startKiki({ ...options, config: { companies: [entry] } });
  const client = new Client({ name: "test", version: "1" });
  onTestFinished(async () => {
    await Promise.all([kiki.stop(), client.close()]);
    await Promise.all([company.dispose(), slack.stop()]);
  });

  await lead.command("/kiki maintain", channel);
  const dm = await eventually(
    () => approver.dms().find((each) => shownText(each).includes("Add an index")),
    PATIENTLY,
  );
  await client.connect(new StdioClientTransport(kikiCommand(["mcp"], { ...options, cwd: kiki.cwd })));
  const waiting = async (): Promise<Json[]> =>
    ((await client.callTool({ name: "list_waiting", arguments: {} })).structuredContent as Json).items;
  await eventually(async () => (await waiting()).length === 2, PATIENTLY);
  expect(await waiting()).toMatchObject([
    {
      ...{ kind: "request", waitsFor: "approvers", issue: `${company.issuePrefix}-1` },
      untrustedSummary: expect.stringMatching(/^\w+-1 .* · Product Owner suggests 1 task · Website$/),
      untrustedText: expect.stringContaining("Add an index"),
    },
    { kind: "proposal", untrustedSummary: expect.stringContaining("Round once") },
  ]);

  await approver.click(dm, "Answer…");
  await approver.submit({ tasks: ["1. Add an index"] });
  await eventually(() => shownText(dm).includes("A run of Product Owner began."), PATIENTLY);
  await eventually(
    async () => (await company.issues({ assigneeAgentId: builder.id }))[0]?.status === "done",
    PATIENTLY,
  );
  expect((await waiting()).map(({ kind }) => kind)).toEqual(["proposal"]);
  const { stdout } = await runKiki(["audit"], { ...options, cwd: kiki.cwd });
  expect(stdout).toContain("Ann accepted 1 of 1 task: Add an index");
});
