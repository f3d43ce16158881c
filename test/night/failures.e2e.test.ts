import { expect, inject, it, onTestFinished } from "vitest";
import { readRecording } from "../paperclip/recorded/read.ts";
import { eventually } from "../sandbox/eventually.ts";
import { createCompany } from "../sandbox/paperclip/company.ts";
import { failure, HIRED_AS } from "./failures.ts";

it.for(["claude-acp", "codex-acp", "claude-cli"] as const)(
  "has a scripted agent fail just as %s did, and then finish",
  async (program) => {
    const company = await createCompany(inject("paperclip"));
    onTestFinished(() => company.dispose());
    const agent = await company.createAgent({ ...HIRED_AS[program], script: [failure(program, "login")] });
    const { id } = await company.createIssue({ assigneeAgentId: agent.id });
    const { runId } = await eventually(async () => (await company.runs(id)).find((run) => run.finishedAt));
    const { status, errorCode, error } = readRecording(program, "expired-login").run;
    expect(await company.request("GET", `/heartbeat-runs/${runId}`)).toMatchObject({
      status,
      errorCode,
      error,
    });

    await agent.setScript("finish");
    const next = await company.createIssue({ assigneeAgentId: agent.id });
    await eventually(async () => (await company.runs(next.id))[0]?.status === "succeeded");
    expect((await company.issue(next.id)).status).toBe("done");
  },
);
