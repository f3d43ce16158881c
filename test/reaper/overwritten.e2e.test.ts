import postgres from "postgres";
import { afterAll, expect, inject, it } from "vitest";
import { HOUR } from "../../src/base/time.ts";
import { switchAgent } from "../../src/paperclip/agents.ts";
import { openGate } from "../sandbox/paperclip/gate.ts";
import { openTestStore } from "../support/database.ts";
import { realBench } from "./bench.ts";

const paperclip = inject("paperclip");
const store = await openTestStore();
const sql = postgres(paperclip.databaseUrl ?? "", { max: 2 });
afterAll(() => Promise.all([store.close(), sql.end()]));

/** A connection of Paperclip's that waits for this one's lock. */
async function behind(pid: number) {
  return (await sql`select pid from pg_stat_activity where ${pid} = any(pg_blocking_pids(pid))`)[0];
}

it("starts no run on an issue that Paperclip blocked just after it was finished, and offers to close it", async (t) => {
  const { company, waitFor, dmShowing, turn, advance, lead, until, read } = await realBench(
    t,
    paperclip,
    store,
  );
  const agent = await company.createAgent({ name: "Backend" });
  await company.request("POST", `/agents/${agent.id}/pause`, {});
  const issue = await company.createIssue({ assigneeAgentId: agent.id, status: "backlog" });

  // Paperclip's recovery has listed the issue as open, and is held up until the move to done has begun.
  let finishing: Promise<unknown> | undefined;
  await sql.begin(async (holder) => {
    const [own] = await holder`select pg_backend_pid() as pid from agents where id = ${agent.id} for update`;
    await sql`update issues set status = 'todo' where id = ${issue.id}`;
    const recovery = await waitFor(() => behind(own?.pid));
    let isFinished = false;
    finishing = company.updateIssue(issue.id, { status: "done" }).then(() => (isFinished = true));
    await waitFor(async () => isFinished || (await behind(recovery.pid)));
  });
  await finishing;
  await waitFor(async () => (await company.issue(issue.id)).status === "blocked");

  await company.request("POST", `/agents/${agent.id}/resume`, {});
  const dm = await dmShowing(/marked done, then blocked by mistake/);
  advance(2 * HOUR);
  await turn();
  await turn();
  await lead.click(dm, "Mark done again");
  await until(() => /It is done/.test(read(dm)));
  expect((await company.issue(issue.id)).status).toBe("done");
  expect([await company.runs(issue.id), lead.dms().length]).toEqual([[], 1]);
});

it("pauses an agent again when the end of its run has undone the pause", async (t) => {
  const { ctx, company, waitFor } = await realBench(t, paperclip, store);
  const gate = await openGate(t);
  const agent = await company.createAgent({ script: [{ do: "status", status: "done" }, gate.step] });
  await company.createIssue({ assigneeAgentId: agent.id });
  await gate.reached();

  // The run's end reads the agent as running, and writes `idle` just after the pause.
  let pausing: Promise<string> | undefined;
  await sql.begin(async (holder) => {
    const [own] =
      await holder`select pg_backend_pid() as pid from agents where id = ${agent.id} for no key update`;
    pausing = switchAgent(ctx.paperclip, agent.id, "pause");
    const pause = await waitFor(() => behind(own?.pid));
    await gate.pass();
    await waitFor(() => behind(pause.pid));
  });
  expect(await pausing).toBe("paused");
  expect((await company.request("GET", `/agents/${agent.id}`)).status).toBe("paused");
});
