import assert from "node:assert/strict";
import { eventually } from "../sandbox/eventually.ts";
import { startKiki } from "../sandbox/kiki-process.ts";
import { askQuestions, asksThenFinishes, budgetOf, question } from "../sandbox/paperclip/asks.ts";
import { type Company, createCompany } from "../sandbox/paperclip/company.ts";
import type { Script } from "../sandbox/paperclip/script.ts";
import { startPaperclip } from "../sandbox/paperclip/server.ts";
import { type Message, shownText, startSlack } from "../sandbox/slack/index.ts";

/** What the DMs say once they are complete, in the order of the picture. */
const AWAITED = [/keep crashing/, /has a question/, /Frontend and Writer cannot sign in/, /\$52 of its \$50/];

/** Lets `kiki start` watch a short, bad night on a real Paperclip, and returns its lead's DMs. */
export async function morningInbox(stops: (() => Promise<unknown>)[]): Promise<Message[]> {
  const paperclip = await startPaperclip({ progress: console.log });
  stops.push(paperclip.stop);
  const company = await createCompany(paperclip, "Acme");
  stops.push(company.dispose);
  const slack = await startSlack();
  stops.push(() => slack.stop());
  const lead = slack.addUser({ name: "Ada" });
  slack.addChannel({ name: "agent-ops", members: [lead] });

  const settings = {
    company: "Acme",
    channel: "#agent-ops",
    leads: [lead.id],
    reaper: { every: "2s", silentAfter: "10s", limit: 1 },
    requests: { every: "2s" },
    signals: false,
    digest: false,
  };
  const kiki = await startKiki({
    config: { companies: [settings] },
    env: { ...slack.env, PAPERCLIP_URL: paperclip.url },
  });
  stops.push(() => kiki.stop());

  await causeTrouble(company);
  const allShown = (): string =>
    lead
      .dms()
      .map((dm) => slack.render(dm))
      .join("\n");
  const dmSaying = (words: RegExp): Message =>
    lead.dms().find((dm) => words.test(shownText(dm))) ?? assert.fail(`No DM says ${words}:\n${allShown()}`);
  const dms = await eventually(() => AWAITED.map(dmSaying), { timeout: 240_000, interval: 1000 });
  assert.equal(lead.dms().length, dms.length, `The picture would leave a DM out:\n${allShown()}`);
  assert.deepEqual(slack.refusals, []);
  return structuredClone(dms);
}

async function causeTrouble(company: Company): Promise<void> {
  const billing = await company.createProject({ name: "Billing" });
  const website = await company.createProject({ name: "Website" });
  const hire = (name: string, script: Script) =>
    company.createAgent({ name, script, adapter: "claude_local" });

  const backend = await hire("Backend", [{ do: "crash", text: "Error: connect ECONNREFUSED ledger:5432" }]);
  const ofBackend = { projectId: billing.id, assigneeAgentId: backend.id };
  const bug = await company.createIssue({
    title: "Customers are charged twice",
    priority: "critical",
    ...ofBackend,
  });
  for (const title of ["Refund the double charges", "Release 2.4"])
    await company.createIssue({ title, status: "blocked", blockedByIssueIds: [bug.id], ...ofBackend });

  const signedOut: Script = [{ do: "fail", text: "OAuth token has expired · Please run /login" }];
  const asked = question("Should the new header keep the search box?", ["Keep it", "Drop it"]);
  for (const [name, script, title, priority] of [
    ["Frontend", signedOut, "Speed up checkout", "high"],
    ["Writer", signedOut, "Update the help pages", "medium"],
    ["Designer", asksThenFinishes(askQuestions([asked])), "New header", "medium"],
  ] as const) {
    const { id } = await hire(name, script);
    await company.createIssue({ title, priority, projectId: website.id, assigneeAgentId: id });
  }

  const analyst = await hire("Analyst", "finish");
  const path = `/companies/${company.id}`;
  await company.request("POST", `${path}/budgets/policies`, budgetOf("agent", analyst.id, 50));
  await company.spend(52, { agentId: analyst.id });
  await company.createIssue({ title: "Weekly churn report", assigneeAgentId: analyst.id });
}
