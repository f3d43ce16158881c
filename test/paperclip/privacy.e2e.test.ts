import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { expect, inject, it, onTestFinished } from "vitest";
import { eventually, eventuallyPasses } from "../sandbox/eventually.ts";
import { startKiki } from "../sandbox/kiki-process.ts";
import { question } from "../sandbox/paperclip/asks.ts";
import { createCompany } from "../sandbox/paperclip/company.ts";
import { shownText, startSlack } from "../sandbox/slack/index.ts";

/**
 * No release that can be installed has private tasks. This adds what later ones send, by their source, to a
 * real server's replies: `visibility` on issues and projects, and a stub for a blocker that the key cannot read.
 */
async function withPrivacy(target: string, privateIds: Set<string>, lockedIds: Set<string>) {
  function mark(key: string, value: Record<string, unknown> | Record<string, unknown>[] | null) {
    if (Array.isArray(value)) {
      const stub = (one: Record<string, unknown>) => ({
        id: one.id,
        identifier: one.identifier,
        locked: true,
      });
      return key === "blockedBy" ? value.map((one) => (lockedIds.has(`${one.id}`) ? stub(one) : one)) : value;
    }
    const isMarked = value?.companyId && (value.issueNumber || "leadAgentId" in value);
    return isMarked ? { ...value, visibility: privateIds.has(`${value.id}`) ? "private" : "open" } : value;
  }
  const server = createServer(async (request, response) => {
    const body = (await text(request)) || undefined;
    const init = { method: request.method, headers: { "content-type": "application/json" }, body };
    const reply = await fetch(target + request.url, init);
    response.writeHead(reply.status).end(JSON.stringify(JSON.parse(await reply.text(), mark)));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

it("says nothing in Slack of private work that its key can read", async () => {
  const paperclip = inject("paperclip");
  const [company, slack] = await Promise.all([createCompany(paperclip), startSlack()]);
  onTestFinished(async () => void (await Promise.all([company.dispose(), slack.stop()])));
  const lead = slack.addUser();
  const channel = slack.addChannel({ members: [lead] });
  const agent = await company.createAgent({ runtimeConfig: { heartbeat: { wakeOnDemand: false } } });

  /** One of each thing that Kiki tells of. */
  async function plant(word: string, projectId?: string) {
    const proposal = await agent.propose({ title: `${word} proposal`, projectId });
    const stall = await company.createIssue({ title: `${word} stall`, assigneeAgentId: agent.id, projectId });
    const asking = await company.createIssue({ title: `${word} task`, projectId });
    await company.request("POST", `/issues/${asking.id}/interactions`, {
      kind: "ask_user_questions",
      payload: { version: 1, questions: [{ id: "q1", ...question(`${word} question`) }] },
    });
    await company.request("POST", `/companies/${company.id}/approvals`, {
      ...{ type: "request_board_approval", issueIds: [asking.id] },
      payload: { title: `${word} approval` },
    });
    return { proposal, stall, asking };
  }
  const [secretProject, project] = [
    await company.createProject({ name: "Secret project" }),
    await company.createProject({ name: "Billing" }),
  ];
  const secret = await plant("Secret");
  await plant("Secret of a project", secretProject.id);
  const open = await plant("Open", project.id);
  const waiter = await company.createAgent({ name: "Waiter" });
  const waiting = [];
  for (const { id } of [secret.stall, secret.asking])
    waiting.push(
      await company.createIssue({ status: "blocked", assigneeAgentId: waiter.id, blockedByIssueIds: [id] }),
    );
  const privateIds = new Set([secretProject, ...Object.values(secret)].map(({ id }) => id));

  const settings = {
    ...{ company: company.name, channel: channel.id, leads: [lead.id], digest: false, signals: false },
    proposals: { from: [agent.name], every: "1s" },
    reaper: { every: "1s", silentAfter: "2s" },
    requests: { every: "1s" },
  };
  const url = await withPrivacy(paperclip.url, privateIds, new Set([secret.asking.id]));
  const kiki = await startKiki({
    config: { companies: [settings] },
    env: { PAPERCLIP_URL: url, ...slack.env },
  });
  onTestFinished(() => kiki.kill());
  const said = () => [...channel.messages(), ...lead.dms()].map((one) => shownText(one)).join("\n");
  const ask = async (words: string) => shownText(await (await lead.command(`/kiki ${words}`)).reply(/./));

  const expected = ["proposal", "stall", "question", "approval"].map((what) => `Open ${what}`);
  for (const words of [...expected, ...waiting.map(({ identifier }) => identifier)])
    await eventuallyPasses(() => expect(said()).toContain(words));
  for (const { identifier } of [secret.stall, secret.asking])
    expect(said()).toContain(`${identifier}, which Kiki cannot read`);
  const answers = [await ask("status"), await ask("proposals"), await ask(secret.stall.identifier)];
  expect([said(), ...answers, shownText(await lead.openHome())].join("\n")).not.toContain("Secret");
  expect(answers[0]).toContain(open.stall.identifier);
  expect((await kiki.run(["doctor"])).stdout).toContain("does not watch private tasks, and leaves out 4");

  // A project that turns private dates none of its issues anew.
  privateIds.add(project.id);
  await eventually(async () => !(await ask("status")).includes(open.stall.identifier), { interval: 1000 });
});
