import { existsSync } from "node:fs";
import { beforeAll, expect, it, vi } from "vitest";
import { createCompany } from "./company.ts";
import { installPaperclip, oldRelease } from "./install.ts";
import { isRunning } from "./is-running.ts";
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
