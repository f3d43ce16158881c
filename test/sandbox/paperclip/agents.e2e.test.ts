import { afterAll, beforeAll, describe, expect, inject, it, vi } from "vitest";
import type { Adapter } from "./agent.ts";
import { type Company, createCompany } from "./company.ts";
import { isRunning } from "./is-running.ts";
import type { Script } from "./script.ts";

const eventually = <T>(check: () => Promise<T>) => vi.waitFor(check, { timeout: 120_000, interval: 500 });

let company: Company;
beforeAll(async () => {
  company = await createCompany(inject("paperclip"));
});
afterAll(() => company.dispose());

async function assign(adapter: Adapter, script: Script, fields = {}) {
  const agent = await company.createAgent({ adapter, script, name: crypto.randomUUID() });
  const { id } = await company.createIssue({ assigneeAgentId: agent.id, ...fields });
  const firstRunIs = (status: string) =>
    eventually(async () => {
      const [run] = await company.runs(id);
      expect(run?.status).toBe(status);
      return run;
    });
  const becomesDone = () => eventually(async () => expect((await company.issue(id)).status).toBe("done"));
  const said = async () => (await company.comments(id)).filter((c) => c.authorAgentId).map((c) => c.body);
  return { agent, id, firstRunIs, becomesDone, said };
}

describe.concurrent.each<Adapter>(["process", "claude_local"])("a scripted %s agent", (adapter) => {
  it("idles, and finishes once its script says so", async () => {
    const { agent, id, firstRunIs, becomesDone, said } = await assign(adapter, "idle");
    await firstRunIs("succeeded");
    expect(await said()).toEqual([]);
    await agent.setScript("finish");
    await company.comment(id, "Please go on");
    await becomesDone();
  });

  it("crashes", async () => {
    const { agent, firstRunIs } = await assign(adapter, "crash");
    await firstRunIs("failed");
    expect(await agent.recordedRuns()).not.toEqual([]);
    await agent.pause();
  });

  it("hangs in silence while another prints for ever", async () => {
    const tasks = [await assign(adapter, "hang"), await assign(adapter, "print-forever")];
    const [hung, printing] = await Promise.all(tasks.map((task) => task.firstRunIs("running")));
    const log = async (runId: string) =>
      (await company.request("GET", `/heartbeat-runs/${runId}/log`)).content;
    await eventually(async () =>
      expect((await log(printing.runId)).split("Working").length).toBeGreaterThan(4),
    );
    // A run is `running` before it has a log.
    expect(await eventually(() => log(hung.runId))).not.toContain("Working");
    for (const task of tasks) {
      await task.firstRunIs("running");
      await task.agent.pause();
    }
  });

  it("comments without setting a status", async () => {
    const { agent, id, firstRunIs, said } = await assign(adapter, "comment-only");
    await firstRunIs("succeeded");
    expect(await said()).toContain("Still working on it.");
    expect((await company.issue(id)).status).not.toBe("done");
    await agent.pause();
  });

  it("answers each nudge, and only a nudge, with OK", async () => {
    const { agent, id, firstRunIs, said } = await assign(adapter, "reply-ok");
    await firstRunIs("succeeded");
    expect(await said()).toEqual([]);
    for (const replies of [["OK"], ["OK", "OK"]]) {
      await company.comment(id, "Kiki asks you to go on");
      await eventually(async () => expect(await said()).toEqual(replies));
    }
    await agent.pause();
  });

  it("idles through a person's comment, and finishes when nudged", async () => {
    const { agent, id, firstRunIs, becomesDone } = await assign(adapter, "idle-until-nudged");
    await firstRunIs("succeeded");
    await company.comment(id, "Has Kiki asked yet?");
    await eventually(async () => expect((await agent.recordedRuns()).length).toBeGreaterThan(1));
    expect((await agent.recordedRuns()).filter((run) => run.nudged)).toEqual([]);
    await company.comment(id, "Kiki asks you to go on");
    await becomesDone();
  });

  it("follows a list of steps in its first run only", async () => {
    const title = `Proposal by ${adapter}`;
    const { agent, id, firstRunIs } = await assign(adapter, {
      firstRun: [
        { do: "propose", title, allowDuplicate: true },
        { do: "document", key: "notes", body: "Draft" },
        { do: "document", key: "notes", body: "Final" },
        { do: "call", method: "PATCH", path: "/issues/{issueId}", body: { priority: "low" } },
        { do: "ask", question: "Ship it?" },
        { do: "call", method: "GET", path: "/no-such-route" },
      ],
    });
    await firstRunIs("succeeded");
    expect((await agent.recordedRuns())[0]?.errors).toEqual([expect.stringContaining("/no-such-route: 404")]);
    expect(await company.documents(id)).toContainEqual(
      expect.objectContaining({ key: "notes", body: "Final" }),
    );
    expect(await company.issue(id)).toMatchObject({ priority: "low" });
    expect(await company.request("GET", `/issues/${id}/interactions`)).toMatchObject([{ status: "pending" }]);
    await company.comment(id, "Yes");
    await eventually(async () => expect((await company.runs(id))[1]?.status).toBe("succeeded"));
    expect((await company.issues()).filter((issue) => issue.title === title)).toMatchObject([
      { status: "backlog", assigneeAgentId: null, createdByAgentId: agent.id },
    ]);
    await agent.pause();
  });
});

describe.concurrent("a company", () => {
  it("records the prompt and instructions of a run in a project's workspace", async () => {
    const project = await company.createProject();
    const agent = await company.createAgent({ adapter: "claude_local", script: "finish" });
    const instructions = { path: "AGENTS.md", content: "Prefer small commits." };
    await company.request("PUT", `/agents/${agent.id}/instructions-bundle/file`, instructions);
    await company.createIssue({
      assigneeAgentId: agent.id,
      projectId: project.id,
      description: "Fix rounding",
    });
    await eventually(async () =>
      expect((await agent.recordedRuns())[0]).toMatchObject({
        prompt: expect.stringContaining("Fix rounding"),
        instructions: expect.stringContaining(instructions.content),
      }),
    );
  });

  it("lets an agent propose, comment on, move and check out an issue", async () => {
    const agent = await company.createAgent({ name: "Product Owner" });
    const { id } = await agent.propose({ title: "Tidy the footer" });
    await agent.comment(id, "Worth doing");
    await agent.move(id, "todo");
    expect(await company.issue(id)).toMatchObject({ status: "todo", createdByAgentId: agent.id });
    expect(await company.comments(id)).toMatchObject([{ body: "Worth doing", authorAgentId: agent.id }]);
    await agent.checkout(id);
    expect(await company.issue(id)).toMatchObject({ assigneeAgentId: agent.id });
    await agent.pause();
  });

  it("backdates an issue with its comments", async () => {
    const label = await company.createLabel("old");
    const { id } = await company.createIssue({ labelIds: [label.id] });
    await company.comment(id, "Long ago");
    const listed = async () => Date.parse((await company.issues({ labelId: label.id }))[0].lastActivityAt);
    const before = await listed();
    await company.backdate(id, 86_400_000);
    expect(before - (await listed())).toBe(86_400_000);
  });

  it("leaves no run or process once disposed of", async () => {
    const own = await createCompany(inject("paperclip"));
    const agent = await own.createAgent({ script: "hang" });
    await own.createIssue({ assigneeAgentId: agent.id });
    const { pid } = await vi.waitUntil(async () => (await agent.recordedRuns())[0], { timeout: 120_000 });
    expect(isRunning(pid)).toBe(true);
    await own.dispose();
    expect(await own.liveRuns()).toEqual([]);
    expect(await own.request("GET", `/agents/${agent.id}`)).toMatchObject({ status: "paused" });
    await eventually(async () => expect(isRunning(pid)).toBe(false));
  });
});
