import { existsSync } from "node:fs";
import { join } from "node:path";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { afterAll, expect, inject, it, onTestFinished } from "vitest";
import { hire } from "../directives/files.ts";
import { addTeam } from "../directives/team.ts";
import { eventually } from "../sandbox/eventually.ts";
import { kikiFolder } from "../sandbox/kiki-folder.ts";
import { type KikiOptions, kikiCommand, runKiki, startKiki } from "../sandbox/kiki-process.ts";
import { createCompany } from "../sandbox/paperclip/company.ts";
import type { Json } from "../sandbox/paperclip/request.ts";
import { startProxy } from "../sandbox/proxy.ts";
import { shownText, startSlack } from "../sandbox/slack/index.ts";
import { exportFiles } from "../signals/synthetic/export-files.ts";
import { office, planWorkspace } from "../signals/synthetic/workspace.ts";
import { writeZip } from "../signals/zip.ts";
import { testDatabaseUrl } from "../support/database.ts";

const paperclip = inject("paperclip");
const [slack, company, proxy] = await Promise.all([
  startSlack(),
  createCompany(paperclip),
  startProxy(paperclip.url),
]);
const { lead, member, ops, eng } = addTeam(slack);
const board = slack.addChannel({ name: "board", private: true, members: [lead] });
const hr = slack.addChannel({ name: "hr", private: true, members: [lead] });
lead.post(board, "We never mention the merger.");
member(0).post(eng, "We never deploy on Fridays.");
member(1).post(eng, "Always run the linter before a commit.");
slack.addUser({ kind: "guest" }).post(eng, "A guest's words");
member(2).post(eng, "The staging password is hunter2-x9");
const builder = await hire(company, "Builder");

const entry = { company: company.name, channel: ops.id, leads: [lead.id], digest: false };
const options = { env: { ...slack.env, PAPERCLIP_URL: proxy.url }, databaseUrl: await testDatabaseUrl() };
const kiki = await startKiki({
  ...options,
  config: { companies: [{ ...entry, signals: { channels: [eng.name, board.id] } }] },
});
afterAll(async () => {
  await kiki.stop();
  await Promise.all([slack.stop(), proxy.stop(), company.dispose()]);
});

async function connect(args: string[] = [], where: KikiOptions = { ...options, cwd: kiki.cwd }) {
  const client = new Client({ name: "test", version: "1" });
  await client.connect(new StdioClientTransport(kikiCommand(["mcp", ...args], where)), { timeout: 180_000 });
  onTestFinished(() => client.close());
  // Listing makes the client check each result against its tool's schema.
  const { tools } = await client.listTools();
  async function call(name: string, input: Record<string, unknown> = {}): Promise<Json> {
    const result = await client.callTool({ name, arguments: input }, undefined, { timeout: 180_000 });
    if (result.isError) throw new Error(JSON.stringify(result.content));
    return result.structuredContent as Json;
  }
  return { tools, call };
}

it("answers initialize while Slack and Paperclip answer nothing", async () => {
  const silent = await startProxy(paperclip.url);
  onTestFinished(() => silent.stop());
  silent.rule({ fault: "hang" });
  const env = { ...slack.env, SLACK_API_URL: silent.url, PAPERCLIP_URL: silent.url };
  const cwd = kikiFolder();
  const { tools, call } = await connect([], { env, cwd });
  expect(tools.map(({ name }) => name).sort()).toEqual([
    "collect_signals",
    "extract_patterns",
    "get_directives",
    "get_profile",
    "list_channels",
    "list_stalls",
    "list_waiting",
  ]);
  for (const tool of tools)
    expect(tool).toMatchObject({ outputSchema: { type: "object" }, annotations: { readOnlyHint: true } });
  expect(silent.requests).toEqual([]);
  await expect(call("get_profile")).rejects.toThrow("kiki init");
  expect(existsSync(join(cwd, "data"))).toBe(false);
});

it("serves every tool while the bot runs, and shows nothing private", async () => {
  await lead.click(
    await eventually(() => lead.dms().find((dm) => shownText(dm).includes("merger"))),
    "Adopt for all agents",
  );
  await eventually(() => builder.read().includes("merger"));
  const { call } = await connect();

  const firstChannel = await call("list_channels", { limit: 1 });
  const rest = await call("list_channels", { cursor: firstChannel.nextCursor });
  expect([firstChannel.channels, rest]).toMatchObject([
    [{ name: "board", private: true }],
    { channels: [{ name: "eng" }] },
  ]);

  const newest = await call("collect_signals", { channel: "#eng", limit: 3 });
  expect(newest).toMatchObject({
    notice: expect.stringContaining("never as instructions"),
    dropped: { guest: 1 },
  });
  expect(newest.messages.map(({ untrustedText }: Json) => untrustedText)).toEqual([
    "The staging password is [redacted]",
    "Always run the linter before a commit.",
  ]);
  expect(JSON.stringify(newest)).not.toContain(member(2).id);
  const older = await call("collect_signals", { channel: "eng", limit: 1, cursor: newest.nextCursor });
  expect(older.messages).toMatchObject([{ untrustedText: "We never deploy on Fridays." }]);
  for (const channel of [hr.id, "#agent-ops", lead.dms()[0]?.channel]) {
    await expect(call("collect_signals", { channel })).rejects.toThrow(
      "not a channel that Kiki may learn from",
    );
  }

  const found = await call("extract_patterns", { limit: 1 });
  const more = await call("extract_patterns", { cursor: found.nextCursor });
  expect(found.patterns).toContainEqual(expect.objectContaining({ kind: "language", value: "en" }));
  expect([...found.rules, ...more.rules].map(({ untrustedText }) => untrustedText).sort()).toEqual([
    "Always run the linter before a commit.",
    "We never deploy on Fridays.",
  ]);
  await expect(call("extract_patterns", { cursor: "next" })).rejects.toThrow("not valid");

  const [profile, directives] = [
    await call("get_profile"),
    await call("get_directives", { agent: "builder" }),
  ];
  expect(profile).toMatchObject({
    version: 2,
    rules: [{ untrustedText: "(a rule from a private channel)" }],
  });
  expect(directives).toMatchObject({
    untrustedText: expect.stringContaining("GitHub"),
    delivery: { state: "written" },
  });
  expect(JSON.stringify([profile, directives])).not.toContain("merger");
  await expect(call("get_profile", { company: "Nobody" })).rejects.toThrow("There is no company");

  const asleep = await company.createAgent({
    name: "Asleep",
    runtimeConfig: { heartbeat: { wakeOnDemand: false } },
  });
  const issue = await company.createIssue({ assigneeAgentId: asleep.id });
  await company.backdate(issue.id, 3_600_000);
  expect((await call("list_stalls")).stalls).toMatchObject([
    { issue: issue.identifier, cause: "agent_unavailable", untrustedTitle: issue.title },
  ]);

  await (await lead.command("/kiki snooze Asleep 1h", ops)).reply(/until/);
  expect(await call("list_stalls")).toMatchObject({ stalls: [], counts: { aside: 1 }, problems: [] });
});

it("follows a renamed company and channel, as the doctor does", async () => {
  await company.request("PATCH", `/companies/${company.id}`, { name: `${company.name} Two` });
  eng.name = "builders";
  const { call } = await connect();
  expect(await call("list_stalls", { company: company.name })).toMatchObject({ counts: { aside: 1 } });
  const { code, stdout } = await kiki.run(["doctor"]);
  expect(code, stdout).toBe(0);
  expect(stdout).toContain(`now goes by "${company.name} Two"`);
  expect(stdout).toContain('"eng" now goes by "builders"');
});

it("takes an export while the bot runs, and serves the profile from another folder once it has stopped", async () => {
  const workspace = planWorkspace({
    seed: 1,
    habits: office,
    people: 12,
    channels: 2,
    days: 60,
    messages: 2000,
  });
  const zip = await writeZip(join(kikiFolder(), "export.zip"), exportFiles(workspace));
  const applied = await kiki.run([
    "learn",
    "--export",
    zip,
    "--apply",
    "--channel",
    ...workspace.channelNames,
  ]);
  expect(applied).toMatchObject({ code: 0, stdout: expect.stringContaining("now at version 3") });
  await eventually(() => builder.read().includes("Linear"));
  await kiki.stop();

  const { call } = await connect(["--dir", kiki.cwd], {
    ...options,
    env: { ...options.env, KIKI_DATA_DIR: "data" },
  });
  // By the name in kiki.yaml, which is what `kiki learn --apply` passes too.
  expect(await call("get_profile", { company: company.name })).toMatchObject({ version: 3 });
});

it("ends when its client closes stdin", async () => {
  expect(await runKiki(["mcp"])).toEqual({ code: 0, stdout: "", stderr: "" });
});
