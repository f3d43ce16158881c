import { inject, type TestContext } from "vitest";
import { eventually } from "../sandbox/eventually.ts";
import { kikiFolder } from "../sandbox/kiki-folder.ts";
import { createCompany } from "../sandbox/paperclip/company.ts";
import { startProxy } from "../sandbox/proxy.ts";
import { shownText, startSlack } from "../sandbox/slack/index.ts";
import { testDatabaseUrl } from "../support/database.ts";

/** A company with one proposal, a Slack, and a folder from which Kiki can be started for them. */
export async function installation({ onTestFinished }: TestContext, settings: Record<string, unknown> = {}) {
  const paperclip = inject("paperclip");
  const [company, slack, proxy] = await Promise.all([
    createCompany(paperclip),
    startSlack({ triggerMs: 60_000 }),
    startProxy(paperclip.url),
  ]);
  onTestFinished(async () => void (await Promise.all([company.dispose(), slack.stop(), proxy.stop()])));
  const lead = slack.addUser({ name: "Lena Lead" });
  const channel = slack.addChannel({ name: "agent-ops", members: [lead] });
  const project = await company.createProject({ name: "Website", files: { "a.ts": "" } });
  const po = await company.createAgent({ name: "Product Owner" });
  const proposal = await po.propose({ title: "Round <totals> once", projectId: project.id });
  const entry = {
    company: company.name,
    channel: "#agent-ops",
    leads: [lead.id],
    digest: false,
    signals: false,
    proposals: { from: [po.name], every: "1s" },
    ...settings,
  };
  const options = {
    cwd: kikiFolder({ companies: [entry] }),
    env: { ...slack.env, PAPERCLIP_URL: proxy.url },
    databaseUrl: await testDatabaseUrl(),
  };
  const cards = () => channel.messages().filter((message) => shownText(message).includes(proposal.title));
  const card = () => eventually(() => cards()[0], { what: "the card" });
  return { company, slack, proxy, lead, channel, po, proposal, entry, options, cards, card };
}
