import { expect, inject, type TestContext } from "vitest";
import type { Store } from "../../db/database.ts";
import { connectBolt } from "../../listeners/bolt.ts";
import { rehomeNotices } from "../../src/notices/belonging.ts";
import { postDigest } from "../../src/overview/digest.ts";
import { findMissedReactions } from "../../src/proposals/missed-reactions.ts";
import { pollProposals } from "../../src/proposals/poll.ts";
import { redrawProposal } from "../../src/proposals/questions.ts";
import { sweep } from "../../src/reaper/sweep.ts";
import { pollRequests } from "../../src/requests/poll.ts";
import { watchRoutines } from "../../src/routines/watch.ts";
import { watchWaste } from "../../src/waste/watch.ts";
import { followWork } from "../../src/work/poll.ts";
import { watchedAllAlong } from "../reaper/bench.ts";
import { eventually } from "../sandbox/eventually.ts";
import { createCompany } from "../sandbox/paperclip/company.ts";
import { type Channel, type Message, type Person, shownText, startSlack } from "../sandbox/slack/index.ts";
import { testContext } from "../support/context.ts";

const PATIENTLY = { timeout: 150_000, interval: 500 };

/**
 * A real company, and a Kiki in this process. Lee leads and approves. Bill owns Billing, whose channel is
 * private, and Bea is only in that. Mia owns Mobile, and Mo is only in the company's channel.
 */
export async function openFirm({ onTestFinished }: TestContext, store: Store) {
  const paperclip = inject("paperclip");
  const [company, slack] = await Promise.all([createCompany(paperclip), startSlack({ triggerMs: 60_000 })]);
  const [lee, bill, bea, mia, mo] = ["Lee", "Bill", "Bea", "Mia", "Mo"].map((name) =>
    slack.addUser({ name }),
  ) as [Person, Person, Person, Person, Person];
  const place = async (name: string, options: { members: Person[]; private?: boolean }) => ({
    id: (await company.createProject({ name, files: null })).id as string,
    channel: slack.addChannel({ name: name.toLowerCase(), ...options }),
  });
  const channel = slack.addChannel({ name: "agent-ops", members: [lee, mia, mo] });
  const billing = await place("Billing", { members: [bill, bea], private: true });
  const mobile = await place("Mobile", { members: [lee, mia] });
  const po = await company.createAgent({ name: "Product Owner" });
  const kiki = await testContext({
    ...{ store, slack, paperclipUrl: paperclip.url },
    settings: {
      ...{ company: company.id, channel: channel.id, leads: [lee.id], timezone: "UTC", signals: false },
      notices: { missingAfter: false, maxPerHour: 100, deputiesAfter: "2d" },
      reaper: { hungAfter: "3000d", stageWarnAfter: "2h" },
      proposals: { from: po.name },
      projects: [
        { project: "Billing", channel: "#billing", owners: bill.id },
        { project: "Mobile", channel: "#mobile", owners: mia.id },
      ],
    },
  });
  const { ctx, deliver } = kiki;
  const { SLACK_BOT_TOKEN: bot, SLACK_APP_TOKEN: app, SLACK_API_URL: apiUrl } = slack.env;
  const bolt = await connectBolt({ companies: [ctx], slack: ctx.slack, log: ctx.log }, { bot, app }, apiUrl);
  onTestFinished(async () => {
    await bolt.stop();
    await Promise.all([company.dispose(), slack.stop()]);
  });
  const read = (surface: Parameters<typeof shownText>[0]) => shownText(surface, (id) => slack.nameOf(id));

  async function turn(): Promise<void> {
    await watchedAllAlong(ctx);
    for (const job of [pollProposals, pollRequests, sweep, watchRoutines, watchWaste, rehomeNotices])
      await job(ctx);
    await followWork(ctx, { redrawProposal });
    await findMissedReactions(ctx);
    await postDigest(ctx);
    await deliver();
    expect(slack.refusals.filter(({ error }) => error !== "users_not_found")).toEqual([]);
  }
  await turn();

  return {
    ...{
      ...kiki,
      paperclip,
      company,
      slack,
      po,
      lee,
      bill,
      bea,
      mia,
      mo,
      channel,
      billing,
      mobile,
      read,
      turn,
    },
    atRest: () => eventually(async () => (await company.liveRuns()).length === 0, PATIENTLY),
    /** Takes turns until one of these messages shows that. */
    shown(messages: () => Message[], text: RegExp): Promise<Message> {
      const find = () => {
        const found = messages().findLast((message) => text.test(read(message)));
        if (!found) throw new Error(JSON.stringify(messages().map(read)));
        return found;
      };
      return eventually(
        () =>
          Promise.resolve()
            .then(find)
            .catch(() => turn().then(find)),
        { ...PATIENTLY, what: String(text) },
      );
    },
    type: async (person: Person, words: string, where?: Channel) =>
      (await person.command(`/kiki ${words}`, where)).reply(),
  };
}
