import { expect, inject, it, onTestFinished } from "vitest";
import { HOUR, later } from "../../src/base/time.ts";
import { eventually } from "../sandbox/eventually.ts";
import { startKiki } from "../sandbox/kiki-process.ts";
import { createCompany } from "../sandbox/paperclip/company.ts";
import { slackForTest } from "../sandbox/slack/bolt-harness.ts";
import type { Person } from "../sandbox/slack/index.ts";
import { testDatabaseUrl } from "../support/database.ts";

const paperclip = inject("paperclip");

const dmTo = (person: Person, words: string) =>
  eventually(() => person.dms().find(({ text }) => text.includes(words)), { what: `a DM with "${words}"` });

it("is missed when it dies, says what happened meanwhile, reaches a deputy, and can be retired", async () => {
  const [slack, company] = await Promise.all([slackForTest(), createCompany(paperclip)]);
  onTestFinished(() => company.dispose());
  const [lead, deputy] = [slack.addUser({ name: "Ana" }), slack.addUser({ name: "Cara" })];
  const entry = {
    company: company.name,
    channel: slack.addChannel({ members: [lead] }).id,
    leads: lead.id,
    deputies: deputy.id,
    notices: { deputiesAfter: "2s", missingAfter: "30s" },
    requests: { every: "1s" },
    digest: false,
    signals: false,
  };
  const kiki = await startKiki({
    config: { companies: [entry] },
    env: { ...slack.env, PAPERCLIP_URL: paperclip.url },
    databaseUrl: await testDatabaseUrl(),
  });
  onTestFinished(() => kiki.kill());

  const alarm = await eventually(() => slack.scheduled.pending.at(-1));
  await kiki.kill();
  // A kill in the middle of a move leaves a spare one.
  slack.scheduled.pending = [alarm];
  slack.scheduled.postDue(later(new Date(), HOUR));
  await dmTo(lead, "Kiki has been missing since");
  const approval = { type: "request_board_approval", payload: { title: "Buy a domain" } };
  await company.request("POST", `/companies/${company.id}/approvals`, approval);

  await kiki.restart();
  const toDeputy = await dmTo(deputy, "asks for an approval");
  await deputy.click(toDeputy, "I'm on it");
  const toLead = await dmTo(lead, "asks for an approval");
  await eventually(() => slack.render(toLead).includes("@Cara is on it"));
  expect((await dmTo(lead, "Kiki is back after")).text).toMatch("asks for an approval");
  expect(lead.dms()).toHaveLength(3);

  await kiki.stop();
  expect(await kiki.run(["retire"])).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/^Took down [12] /),
  });
  expect(slack.scheduled.pending).toEqual([]);
});
