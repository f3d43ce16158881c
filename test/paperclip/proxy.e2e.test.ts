import { expect, inject, it } from "vitest";
import { eventually, eventuallyPasses } from "../sandbox/eventually.ts";
import { startKiki } from "../sandbox/kiki-process.ts";
import { question } from "../sandbox/paperclip/asks.ts";
import { createCompany } from "../sandbox/paperclip/company.ts";
import { freePort } from "../sandbox/paperclip/free-port.ts";
import { startProxy } from "../sandbox/proxy.ts";
import { shownText, startSlack } from "../sandbox/slack/index.ts";
import { testDatabaseUrl } from "../support/database.ts";

it("loses no stall and no answer while a proxy answers 404, and says so in its health", {
  skip: Boolean(inject("postgresUrl")),
}, async ({ onTestFinished }) => {
  const paperclip = inject("paperclip");
  const [company, slack, proxy, port] = await Promise.all([
    createCompany(paperclip),
    startSlack({ triggerMs: 60_000 }),
    startProxy(paperclip.url),
    freePort(),
  ]);
  onTestFinished(async () => void (await Promise.all([company.dispose(), slack.stop(), proxy.stop()])));
  const lead = slack.addUser();
  const channel = slack.addChannel({ members: [lead] });
  const agent = await company.createAgent({ runtimeConfig: { heartbeat: { wakeOnDemand: false } } });
  const stalled = await company.createIssue({ priority: "critical", assigneeAgentId: agent.id });
  const interactions = `/issues/${(await company.createIssue()).id}/interactions`;
  await company.request("POST", interactions, {
    kind: "ask_user_questions",
    payload: { version: 1, questions: [{ id: "q1", ...question("What is the deadline?") }] },
  });
  const entry = {
    ...{ company: company.name, channel: channel.id, leads: [lead.id], digest: false, signals: false },
    reaper: { every: "1s", silentAfter: "2s" },
    requests: { every: "1s" },
  };
  const kiki = await startKiki({
    config: { companies: [entry] },
    env: { PAPERCLIP_URL: proxy.url, KIKI_HEALTH_PORT: String(port), ...slack.env },
    databaseUrl: await testDatabaseUrl(),
  });
  onTestFinished(() => kiki.kill());
  const dmWith = (text: string) => eventually(() => lead.dms().find((dm) => shownText(dm).includes(text)));
  const health = async () => (await fetch(`http://127.0.0.1:${port}/healthz`)).status;
  async function status() {
    const before = lead.ephemerals().length;
    await lead.command("/kiki status", channel);
    return shownText(await eventually(() => lead.ephemerals()[before]));
  }
  const [stall, asked] = [await dmWith(stalled.identifier), await dmWith("deadline")];
  await lead.click(asked, "Answer…");
  await lead.modal();

  // At its worst: in the very words that Paperclip has for a deleted issue.
  const outage = proxy.rule({ fault: { status: 404, body: { error: "Issue not found" } } });
  await lead.submit({ text1: "Monday" });
  await eventually(async () => (await health()) === 503);
  await dmWith("Paperclip is not answering");
  outage.remove();
  // Then only single issues are lost, while the lists get through.
  const partly = proxy.rule({ path: /^\/api\/issues\//, fault: { status: 404, body: "404 page not found" } });
  await company.updateIssue(stalled.id, { description: "A change, so that Kiki reads it again." });
  await eventually(
    () => proxy.requests.findLast(({ path }) => path.endsWith(stalled.id))?.fault && partly.hits > 3,
  );
  partly.remove();

  await eventuallyPasses(async () => {
    const [{ result }] = await company.request("GET", interactions);
    expect(result.answers[0].otherText).toBe("Monday");
    expect(await health()).toBe(200);
  });
  expect(lead.dms().filter((dm) => shownText(dm).includes(stalled.identifier))).toEqual([stall]);
  expect(await status()).toContain(stalled.identifier);

  await company.request("DELETE", `/issues/${stalled.id}`);
  await eventuallyPasses(async () => expect(await status()).not.toContain(stalled.identifier), {
    interval: 1000,
  });
});
