import { existsSync } from "node:fs";
import { beforeAll, expect, it, vi } from "vitest";
import { createCompany } from "./company.ts";
import { installPaperclip, oldRelease } from "./install.ts";
import { isRunning } from "./is-running.ts";
import { bearer, requester } from "./request.ts";
import { startPaperclip } from "./server.ts";

const patiently = { timeout: 120_000, interval: 250 };

// A first download may take longer than any test should.
beforeAll(() => installPaperclip(oldRelease), 1_200_000);

it("runs both kinds of agent on the old release, and leaves nothing behind", async ({ onTestFinished }) => {
  const paperclip = await startPaperclip({ release: oldRelease, scheduler: false });
  onTestFinished(paperclip.stop);
  const company = await createCompany(paperclip);
  for (const adapter of ["process", "claude_local"] as const) {
    const agent = await company.createAgent({ adapter, script: "finish" });
    const { id } = await company.createIssue({ assigneeAgentId: agent.id });
    await vi.waitFor(async () => expect((await company.issue(id)).status).toBe("done"), patiently);
  }
  const hanging = await company.createAgent({ script: "hang" });
  await company.createIssue({ assigneeAgentId: hanging.id });
  const { pid } = await vi.waitUntil(async () => (await hanging.recordedRuns())[0], patiently);

  await paperclip.stop();

  expect(isRunning(paperclip.pid)).toBe(false);
  expect(existsSync(paperclip.workDir)).toBe(false);
  await vi.waitFor(() => expect(isRunning(pid)).toBe(false), patiently);
});

it("has a lasting key and a signed-in user in authenticated mode", async ({ onTestFinished }) => {
  const paperclip = await startPaperclip({ mode: "authenticated", scheduler: false });
  onTestFinished(paperclip.stop);
  const stranger = requester(paperclip.url);
  const company = await createCompany(paperclip);
  await expect(stranger("GET", `/companies/${company.id}/agents`)).rejects.toMatchObject({ status: 401 });
  expect(await company.request("GET", "/board-api-keys")).toMatchObject([{ expiresAt: null }]);

  const challenge = await stranger("POST", "/cli-auth/challenges", { command: "kiki init" });
  const cli = requester(paperclip.url, bearer(challenge.boardApiToken));
  await expect(cli("GET", "/cli-auth/me")).rejects.toMatchObject({ status: 401 });
  await paperclip.user?.approveChallenge(challenge.approvalUrl);
  expect(await cli("GET", "/cli-auth/me")).toMatchObject({ companyIds: [company.id] });

  const unwanted = await stranger("POST", "/cli-auth/challenges", { command: "kiki init" });
  await paperclip.user?.cancelChallenge(unwanted.approvalPath);
  expect(await stranger("GET", `${unwanted.pollPath}?token=${unwanted.token}`)).toMatchObject({
    status: "cancelled",
  });
});
