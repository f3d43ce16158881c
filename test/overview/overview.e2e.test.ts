import { afterAll, inject, it } from "vitest";
import { DAY, HOUR } from "../../src/base/time.ts";
import { postDigest } from "../../src/overview/digest.ts";
import { sweep } from "../../src/reaper/sweep.ts";
import { kikiOn, openBoard } from "../proposals/board.ts";
import { eventually, eventuallyPasses } from "../sandbox/eventually.ts";
import { startKiki } from "../sandbox/kiki-process.ts";
import { createCompany } from "../sandbox/paperclip/company.ts";
import {
  buttonsOf,
  type Message,
  type Person,
  referencesOf,
  shownText,
  type View,
} from "../sandbox/slack/index.ts";
import { openTestStore, testDatabaseUrl } from "../support/database.ts";

const store = await openTestStore();
afterAll(() => store.close());

const homeOf = (person: Person) => shownText(person.home as View);

it.concurrent("App Home shows each person what needs them, and its buttons work", async (t) => {
  const board = await openBoard(t, { proposals: { every: "1s" } });
  const { company, slack, proxy, lead, member, settings } = board;
  const other = await createCompany(inject("paperclip"));
  t.onTestFinished(() => other.dispose());
  const otherChannel = slack.addChannel({ members: [lead] });
  const resting = await company.createAgent({
    name: "Resting <!here>",
    runtimeConfig: { heartbeat: { wakeOnDemand: false } },
  });
  const curious = await company.createAgent({
    name: "Curious",
    script: { firstRun: [{ do: "ask", question: "Which?" }] },
  });
  await company.createIssue({ title: "Held up", assigneeAgentId: resting.id });
  await company.createIssue({ title: "Needs an answer", assigneeAgentId: curious.id });
  const [good, bad] = [await board.propose("Round once"), await board.propose("Rewrite it all")];
  const kiki = await startKiki({
    config: {
      companies: [
        { company: other.id, channel: otherChannel.id, leads: [lead.id] },
        { ...settings, reaper: { every: "1s", silentAfter: "5s" } },
      ],
    },
    env: { ...slack.env, PAPERCLIP_URL: proxy.url },
    databaseUrl: await testDatabaseUrl(),
  });
  t.onTestFinished(() => kiki.kill());
  await Promise.all([board.cardOf(good), board.cardOf(bad), eventually(() => lead.dms()[0])]);

  const home = await lead.openHome();
  t.expect(homeOf(lead)).toContain(company.name);
  await eventuallyPasses(
    async () =>
      t
        .expect(shownText(await lead.openHome()))
        .toMatch(
          /Escalations \(1\).*Held up.*Waiting on you \(1\).*Needs an answer.*Proposals to decide \(2\)/s,
        ),
    { interval: 2000 },
  );
  t.expect(homeOf(lead)).toContain("Resting <!here>* · wakes are off · 1 open · 1 stalled");
  t.expect(homeOf(lead)).toMatch(/proposed █+ 2/);
  t.expect(referencesOf(home)).not.toContain("!here");

  t.expect(buttonsOf(await member.openHome())).toEqual([]);
  t.expect(homeOf(member)).toMatch(/Waiting on you.*Agents/s);
  t.expect(homeOf(member)).not.toContain(other.name);
  const guest = slack.addUser({ kind: "guest" });
  board.channel.members.add(guest.id);
  for (const outsider of [guest, slack.addUser()]) {
    t.expect(shownText(await outsider.openHome())).toMatch(/^Kiki's dashboard is for full members[^\n]*$/);
  }

  await lead.click(lead.home as View, "Approve", { nth: 0 });
  await eventuallyPasses(() =>
    t.expect(homeOf(lead)).toMatch(/Proposals to decide \(1\).*not assigned \(1\)/s),
  );
  await lead.click(lead.home as View, "Reject…");
  await lead.modal();
  await lead.submit({});
  await eventuallyPasses(() => t.expect(homeOf(lead)).not.toContain("Proposals to decide"));
  t.expect([await board.statusOf(good), await board.statusOf(bad)]).toEqual(["todo", "cancelled"]);

  await lead.choose(lead.home as View, "Show another company…", other.name);
  await eventuallyPasses(() => t.expect(homeOf(lead)).toMatch(/also needed in.*Nothing needs you now/s));
  await proxy.down();
  await eventuallyPasses(async () =>
    t.expect(shownText(await lead.openHome())).toContain("Paperclip did not answer"),
  );
  t.expect(slack.refusals).toEqual([]);
});

it.concurrent("the digest comes once a day, and only when there is something to say", async (t) => {
  const board = await openBoard(t);
  const hour = (new Date().getUTCHours() + 3) % 24;
  const kiki = await kikiOn(
    { ...board, settings: { ...board.settings, digest: `${hour}:00` as never } },
    store,
  );
  const digests = () => board.channel.messages().filter(({ text }) => text.startsWith("Daily digest"));
  async function after(milliseconds: number) {
    kiki.advance(milliseconds);
    await postDigest(kiki.ctx);
    await kiki.deliver();
    return digests().length;
  }

  await after(0);
  await board.propose("Round once <!channel>");
  await kiki.poll();
  t.expect([await after(HOUR), await after(3 * HOUR), await after(HOUR)]).toEqual([0, 1, 1]);
  t.expect(shownText(digests()[0] as Message)).toMatch(
    /Proposals:\* 1 proposed\..*To decide \(1\).*Round once <!channel>/s,
  );
  t.expect(referencesOf(digests()[0] as Message)).not.toContain("!channel");
  t.expect(await after(DAY)).toBe(1);

  const deaf = await board.company.createAgent({ runtimeConfig: { heartbeat: { wakeOnDemand: false } } });
  await board.company.createIssue({ title: "Held up", assigneeAgentId: deaf.id });
  await sweep(kiki.ctx, new AbortController().signal);
  t.expect(await after(3 * DAY)).toBe(2);
  t.expect(shownText(digests()[1] as Message)).toMatch(/Stalls:\* 1 new.*Stalled now \(1\).*Held up/s);
});
