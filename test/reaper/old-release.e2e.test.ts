import { expect, inject, it } from "vitest";
import { eventually, eventuallyPasses } from "../sandbox/eventually.ts";
import { runKiki, startKiki } from "../sandbox/kiki-process.ts";
import { createCompany } from "../sandbox/paperclip/company.ts";
import { oldRelease } from "../sandbox/paperclip/install.ts";
import type { Json } from "../sandbox/paperclip/request.ts";
import type { Script } from "../sandbox/paperclip/script.ts";
import { startPaperclip } from "../sandbox/paperclip/server.ts";
import { shownText, startSlack } from "../sandbox/slack/index.ts";
import { testDatabaseUrl } from "../support/database.ts";
import { kikiComments } from "./bench.ts";

const patience = { timeout: 150_000, interval: 300 };

// The first run on a machine installs that release. One database is enough to see what it lacks.
it(`approves a proposal and recovers a stall on Paperclip ${oldRelease}`, {
  skip: Boolean(inject("postgresUrl")),
  timeout: 900_000,
}, async ({ onTestFinished }) => {
  const [paperclip, slack] = await Promise.all([startPaperclip({ release: oldRelease }), startSlack()]);
  onTestFinished(async () => void (await Promise.all([paperclip.stop(), slack.stop()])));
  const company = await createCompany(paperclip);
  const lead = slack.addUser();
  const channel = slack.addChannel({ name: "agent-ops", members: [lead] });
  const owner = await company.createAgent({ name: "Product Owner" });
  const proposal = await owner.propose({ title: "Fix checkout rounding" });
  const assign = async (name: string, script: Script) => {
    const agent = await company.createAgent({ name, script });
    const issue = await company.createIssue({ assigneeAgentId: agent.id });
    await eventually(async () => (await agent.recordedRuns()).length > 0, patience);
    return { agent, issue };
  };
  const idle = await assign("Idler", "idle-until-nudged");
  const stubborn = await assign("Nodder", "reply-ok");
  const hung = await assign("Hanger", "hang");
  await assign("Printer", "print-forever");

  const env = { PAPERCLIP_URL: paperclip.url };
  await eventuallyPasses(async () => {
    const { stdout } = await runKiki(["scan", "--json", "--silent-after", "1s", "--hung-after", "8s"], {
      env,
    });
    const causes = JSON.parse(stdout).stalls.map(({ agent, cause }: Json) => `${agent} ${cause}`);
    expect(causes.sort()).toEqual(["Hanger hung", "Idler silent", "Nodder silent"]);
  }, patience);

  const entry = {
    ...{ company: company.name, channel: channel.id, leads: [lead.id], digest: false, signals: false },
    proposals: { from: [owner.name], every: "1s" },
    reaper: { every: "1s", silentAfter: "3s", hungAfter: "30s", limit: 2 },
  };
  const kiki = await startKiki({
    config: { companies: [entry] },
    env: { ...env, ...slack.env },
    databaseUrl: await testDatabaseUrl(),
  });
  onTestFinished(() => kiki.kill());

  const card = await eventually(
    () => channel.messages().find((message) => shownText(message).includes(proposal.title)),
    patience,
  );
  await lead.react(card, "white_check_mark");
  await eventually(
    async () => (await company.issue(proposal.id)).status === "todo" && /Approved/.test(shownText(card)),
    patience,
  );

  await eventually(async () => (await company.issue(idle.issue.id)).status === "done", patience);
  expect(await kikiComments(company, idle.issue)).toHaveLength(1);
  expect(await idle.agent.recordedRuns()).toMatchObject([
    { nudged: false },
    { nudged: true, wakeReason: "kiki_nudge" },
  ]);

  await eventuallyPasses(() => {
    expect(
      lead
        .dms()
        .map(({ text }) => text)
        .sort(),
    ).toEqual([
      expect.stringContaining("no progress from Nodder"),
      expect.stringContaining(`${hung.issue.identifier} ${hung.issue.title}: Hanger's run hangs`),
    ]);
  }, patience);
  expect(await kikiComments(company, stubborn.issue)).toHaveLength(2);
  expect((await company.documents(stubborn.issue.id)).map(({ key }) => key)).toEqual(["kiki"]);
});
