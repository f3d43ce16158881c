import postgres from "postgres";
import { afterAll, expect, inject, it } from "vitest";
import { HOUR } from "../../src/base/time.ts";
import { openTestStore } from "../support/database.ts";
import { realBench } from "./bench.ts";

const paperclip = inject("paperclip");
const store = await openTestStore();
const sql = postgres(paperclip.databaseUrl ?? "", { max: 2 });
afterAll(() => Promise.all([store.close(), sql.end()]));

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
    const behind = async (pid: number) =>
      (await sql`select pid from pg_stat_activity where ${pid} = any(pg_blocking_pids(pid))`)[0];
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
