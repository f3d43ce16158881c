import { afterAll, it } from "vitest";
import { MINUTE } from "../../src/base/time.ts";
import { startPaperclip } from "../sandbox/paperclip/server.ts";
import { openTestStore } from "../support/database.ts";
import { routineBench } from "./bench.ts";

// A drain is for the whole server. With its scheduler off, whatever starts afterwards was started by Kiki.
const [paperclip, store] = await Promise.all([startPaperclip({ scheduler: false }), openTestStore()]);
afterAll(() => Promise.all([paperclip.stop(), store.close()]));

it("a stopped scheduler is one DM about Paperclip, which a single routine's DM becomes", async (t) => {
  const b = await routineBench(t, paperclip, store);
  const agent = await b.company.createAgent({ script: "finish" });
  const backup = await b.routine({ title: "Backup", assigneeAgentId: agent.id });
  await backup.makeDue();
  await b.shown(/“Backup” did not run.*scheduler may have stopped/s);

  const report = await b.routine({ title: "Report", assigneeAgentId: agent.id });
  await report.makeDue();
  await b.company.createAgent({
    name: "Scout",
    runtimeConfig: { heartbeat: { enabled: true, intervalSec: 60 } },
  });
  b.advance(5 * MINUTE);
  await b.shown(/scheduler has stopped.*2 routines.*1 timer \(Scout\).*No agent is at fault/s);
  t.expect(b.lead.dms()).toHaveLength(1);
});

it.for([
  { how: "says that it drains", says: /has been draining/, ending: /drain has ended/ },
  { how: "does not say why", says: /does not say why/, ending: /no longer holds back/ },
])("when Paperclip starts nothing and $how, nobody is nudged, and the work resumes", async (given, t) => {
  const b = await routineBench(t, paperclip, store);
  const isSilent = given.how === "does not say why";
  if (isSilent) b.proxy.rule({ path: "task-drain", fault: { status: 403, body: { error: "Forbidden" } } });
  await b.company.request("POST", "/instance/task-drain", {});
  t.onTestFinished(() => b.company.request("DELETE", "/instance/task-drain"));
  const issues = [];
  for (const name of ["Backend", "Frontend"]) {
    const agent = await b.company.createAgent({ name, script: "finish" });
    issues.push(await b.company.createIssue({ assigneeAgentId: agent.id }));
  }
  const mailer = await b.company.createAgent({ name: "Mailer", script: "finish" });
  const newsletter = await b.routine({ title: "Newsletter", assigneeAgentId: mailer.id });
  const [first, second] = [await newsletter.fire(), await newsletter.fire()];
  await b.turn();
  for (const minutes of [3, 4, 60, 60]) {
    b.advance(minutes * MINUTE);
    await b.turn();
  }
  const dm = await b.shown(/Paperclip starts no runs.*3 issues.*No agent is at fault/s);
  t.expect(b.read(dm)).toMatch(given.says);
  for (const issue of await b.company.issues()) t.expect(await b.comments(issue)).toEqual([]);

  await b.company.request("DELETE", "/instance/task-drain");
  // Any run shows that it works again.
  if (isSilent) await b.company.createIssue({ assigneeAgentId: mailer.id });
  await b.shown(given.ending);
  for (const id of [...issues.map((issue) => issue.id), second.linkedIssueId])
    await b.until(async () => (await b.company.issue(id)).status === "done");
  t.expect(await b.company.runs(first.linkedIssueId)).toEqual([]);
  t.expect(b.lead.dms()).toHaveLength(1);
});
