import { inject, it } from "vitest";
import { HOUR, MINUTE } from "../../src/base/time.ts";
import { eventually } from "../sandbox/eventually.ts";
import { startKiki } from "../sandbox/kiki-process.ts";
import { createCompany } from "../sandbox/paperclip/company.ts";
import { shownText, startSlack } from "../sandbox/slack/index.ts";
import { testDatabaseUrl } from "../support/database.ts";

function clockOffBy(skew: number): string {
  const module = `const Real = Date;
    globalThis.Date = new Proxy(Real, {
      construct: (_, args, as) => Reflect.construct(Real, args.length ? args : [Real.now() + ${skew}], as),
      get: (_, name) => (name === "now" ? () => Real.now() + ${skew} : Real[name]),
    });`;
  return `--import=data:text/javascript,${encodeURIComponent(module)}`;
}

it.concurrent.for([2 * HOUR, -2 * HOUR])(
  "goes by Paperclip's time on a host whose clock is %d ms ahead",
  async (skew, { expect, onTestFinished }) => {
    const paperclip = inject("paperclip");
    const [company, slack] = await Promise.all([createCompany(paperclip), startSlack()]);
    onTestFinished(async () => void (await Promise.all([company.dispose(), slack.stop()])));
    const lead = slack.addUser();
    const channel = slack.addChannel({ members: [lead] });
    const owner = await company.createAgent({ name: "Product Owner" });

    await company.createIssue({ title: "Just filed", priority: "critical" });
    const old = await company.createIssue({ title: "Left lying", priority: "critical" });
    await company.backdate(old.id, 31 * MINUTE);

    const entry = {
      ...{ company: company.name, channel: channel.id, leads: [lead.id], digest: false, signals: false },
      proposals: { from: [owner.name], every: "1s" },
      reaper: { every: "1s" },
    };
    const kiki = await startKiki({
      config: { companies: [entry] },
      env: { ...slack.env, PAPERCLIP_URL: paperclip.url, NODE_OPTIONS: clockOffBy(skew) },
      databaseUrl: await testDatabaseUrl(),
    });
    onTestFinished(() => kiki.kill());

    const proposal = await owner.propose({ title: "Fix checkout rounding" });
    await eventually(() => channel.messages().some((message) => shownText(message).includes(proposal.title)));
    const told = () =>
      lead
        .dms()
        .map((dm) => shownText(dm))
        .join();
    await eventually(() => told().includes("Left lying"));
    expect(told()).not.toContain("Just filed");
  },
);
