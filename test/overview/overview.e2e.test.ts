import { afterAll, inject, it } from "vitest";
import { DAY, HOUR } from "../../src/base/time.ts";
import { taskTitle } from "../../src/directives/reader/task.ts";
import { postDigest } from "../../src/overview/digest.ts";
import { reportCommand } from "../../src/overview/report.ts";
import { sweep } from "../../src/reaper/sweep.ts";
import { kikiOn, openBoard, PATIENTLY } from "../proposals/board.ts";
import { watchedAllAlong } from "../reaper/bench.ts";
import { eventually, eventuallyPasses } from "../sandbox/eventually.ts";
import { startKiki } from "../sandbox/kiki-process.ts";
import type { AgentOptions } from "../sandbox/paperclip/agent.ts";
import { billed } from "../sandbox/paperclip/asks.ts";
import { createCompany } from "../sandbox/paperclip/company.ts";
import type { Script } from "../sandbox/paperclip/script.ts";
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
    async () => {
      const shown = shownText(await lead.openHome());
      t.expect(shown).toMatch(
        /Needs you \(2\)(?=.*Held up)(?=.*Needs an answer).*Proposals to decide \(2\)/s,
      );
      t.expect(shown).toMatch(
        /Being worked on now.*Agents that have stopped.*Resting <!here>\* cannot be woken/s,
      );
    },
    { interval: 2000 },
  );
  t.expect(referencesOf(home)).not.toContain("!here");

  t.expect(buttonsOf(await member.openHome())).toEqual(
    t.expect.not.arrayContaining(["Approve", "Reassign…", "Answer…"]),
  );
  t.expect(homeOf(member)).toMatch(/Waiting for others.*2 proposals to decide · ask/s);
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
  await eventuallyPasses(async () =>
    t.expect([await board.statusOf(good), await board.statusOf(bad)]).toEqual(["todo", "cancelled"]),
  );

  const status = await lead.command(`/kiki status Curious in ${company.name}`, board.channel);
  await lead.click(await status.reply(/Pause agent/), "Pause agent");
  await eventually(() => lead.ephemerals().some(({ text }) => text.includes("Curious is paused")));
  await eventuallyPasses(
    async () =>
      t.expect(shownText(await lead.openHome())).toMatch(/Still paused: Curious.*Paused agents \(1\)/s),
    { interval: 2000 },
  );
  await lead.click(lead.home as View, "Resume agent");
  await eventuallyPasses(() => t.expect(homeOf(lead)).toContain("Curious is resumed."));
  t.expect(homeOf(lead)).not.toContain("Still paused");
  await lead.command("/kiki report", board.channel);
  await eventuallyPasses(() =>
    t.expect(shownText(lead.ephemerals().at(-1) as Message)).toMatch(/Waiting for people\*\n1 request/),
  );

  await lead.choose(lead.home as View, "Show another company…", other.name);
  await eventuallyPasses(() => t.expect(homeOf(lead)).toMatch(/Nothing needs you now.*also needed in/s));
  await proxy.down();
  await eventuallyPasses(async () =>
    t.expect(shownText(await lead.openHome())).toContain("Paperclip did not answer"),
  );
  t.expect(slack.refusals).toEqual([]);
});

it.concurrent("a lead finds work, sees what runs, and pauses and resumes all agents", async (t) => {
  const board = await openBoard(t);
  const { company, slack, lead, member, channel, settings } = board;
  const project = await company.createProject({ name: "Billing" });
  const busy = await company.createAgent({
    name: "Busy",
    adapter: "claude_local",
    script: [{ do: "checkout" }, { do: "hang" }],
  });
  const parked = await company.createAgent({ name: "Parked" });
  await company.request("POST", `/agents/${parked.id}/pause`, {});
  await company.createIssue({
    title: "Round the VAT <!here>",
    assigneeAgentId: busy.id,
    projectId: project.id,
  });
  const old = await company.createIssue({ title: "VAT for Austria", status: "backlog" });
  await company.request("PATCH", `/issues/${old.id}`, { status: "cancelled" });
  await company.createIssue({ title: "Paint the shed", status: "todo" });
  const kiki = await startKiki({
    config: { companies: [{ ...settings, reaper: { every: "1s" } }] },
    env: { ...slack.env, PAPERCLIP_URL: board.proxy.url },
    databaseUrl: await testDatabaseUrl(),
  });
  t.onTestFinished(() => kiki.kill());
  const answer = async (text: string, person = lead) => (await person.command(text, channel)).reply(/./);
  const slowly = { interval: 1000 };

  await eventuallyPasses(async () => {
    t.expect(shownText(await answer("/kiki status"))).toMatch(
      /(Moving|Not checked yet)\*\n.*Round the VAT.*Busy/,
    );
    t.expect(shownText(await member.openHome())).toMatch(
      /worked on now \(1\).*Round the VAT.*Busy began a run/s,
    );
  }, slowly);
  const ofProject = shownText(await answer("/kiki status billing", member));
  t.expect(ofProject).toMatch(/Billing\*: 1 open issue: .*Round the VAT/s);
  t.expect(ofProject).not.toContain("shed");
  t.expect(shownText(await answer("/kiki status Biling"))).toContain('Did you mean "Billing"?');

  const found = await answer("/kiki find vat", member);
  t.expect(shownText(found)).toMatch(
    /2 matches(?=.*Austria · cancelled)(?=.*Round the VAT <!here> · .*Busy)/s,
  );
  t.expect(referencesOf(found)).not.toContain("!here");
  await (await member.click(found, "Show", { nth: 0 })).reply(/VAT/);
  t.expect(shownText(await answer("/kiki find zebra%"))).toContain("finds no issue");

  const states = () =>
    Promise.all([busy, parked].map(async ({ id }) => (await company.request("GET", `/agents/${id}`)).status));
  const pause = await answer("/kiki pause");
  t.expect(shownText(pause)).toContain("The agents keep running");
  await (await lead.click(pause, "Pause all agents")).reply(/Paused \d+ agents?: .*Busy/);
  t.expect(await states()).toEqual(["paused", "paused"]);
  t.expect(shownText(await answer("/kiki resume"))).toMatch(/Still paused: .*Busy/);
  const told = await eventually(() =>
    channel.messages().find((one) => buttonsOf(one).includes("Resume all agents")),
  );
  await (await member.click(told, "Resume all agents")).reply(/Only .*@.* can do this/);
  await (await lead.click(told, "Resume all agents")).reply(/Resumed .*Busy/);
  t.expect(await states()).toEqual([t.expect.not.stringMatching("paused"), "paused"]);
  await eventually(() => shownText(told).includes("That pause is over.") && buttonsOf(told).length === 0);
  await eventually(async () => (await states())[0] === "running", { interval: 1000 });
  t.expect(slack.refusals).toEqual([]);
});

it.concurrent("the digest comes once a day, and only when there is something to say", async (t) => {
  const board = await openBoard(t);
  const hour = (new Date().getUTCHours() + 3) % 24;
  const kiki = await kikiOn(
    { ...board, settings: { ...board.settings, digest: `${hour}:00` as never } },
    store,
  );
  const digests = () =>
    board.channel.messages().filter((message) => shownText(message).includes("Daily digest"));
  async function after(milliseconds: number) {
    kiki.advance(milliseconds);
    await watchedAllAlong(kiki.ctx);
    await postDigest(kiki.ctx);
    await kiki.deliver();
    return digests().length;
  }

  await after(0);
  await board.propose("Round once <!channel>");
  await kiki.poll();
  await sweep(kiki.ctx);
  t.expect([await after(HOUR), await after(3 * HOUR), await after(HOUR)]).toEqual([0, 1, 1]);
  t.expect(shownText(digests()[0] as Message)).toMatch(
    /To decide: .*Round once <!channel>.*Proposals:\* 1 proposed\./s,
  );
  t.expect(referencesOf(digests()[0] as Message)).not.toContain("!channel");
  t.expect(await after(DAY)).toBe(1);

  const deaf = await board.company.createAgent({ runtimeConfig: { heartbeat: { wakeOnDemand: false } } });
  await board.company.createIssue({ title: "Held up", assigneeAgentId: deaf.id });
  await sweep(kiki.ctx);
  t.expect(await after(3 * DAY)).toBe(2);
  t.expect(shownText(digests()[1] as Message)).toMatch(
    /For @\w+ \(1\).*Held up.*1 stalled.*Stalls:\* 1 new/s,
  );
});

it.concurrent("the digest tells what was finished, run and spent, and makes up for a day without Paperclip", async (t) => {
  const board = await openBoard(t);
  const { company, proxy, channel } = board;
  const kiki = await kikiOn({ ...board, settings: { ...board.settings, digest: "9:00" as never } }, store);
  const { ctx } = kiki;
  async function finish(options: AgentOptions, title: string) {
    const agent = await company.createAgent({ script: "finish", ...options });
    return company.createIssue({ title, assigneeAgentId: agent.id });
  }
  async function nextDigest() {
    kiki.advance(DAY);
    await watchedAllAlong(ctx);
    await postDigest(ctx);
    await kiki.deliver();
    return channel.messages().at(-1) as Message;
  }
  await postDigest(ctx);
  await company.createIssue({ title: "Spare", status: "todo" });
  const findings = { format: "markdown", body: "All is well." };
  const delivers: Script = {
    normally: [
      { do: "checkout" },
      { do: "call", method: "PUT", path: "/issues/{issueId}/documents/findings", body: findings },
      { do: "status", status: "done", comment: "Finished." },
    ],
  };
  const scripts: Record<string, Script> = {
    Idler: "idle",
    Picker: { normally: [{ do: "propose", title: "Found on a round" }] },
  };
  await Promise.all([
    finish({ name: "Paid", ...billed(1.25), script: delivers }, "Ship it <!here>"),
    company
      .createIssue({ title: taskTitle(new Date()), status: "backlog" })
      .then(({ id }) => company.request("PATCH", `/issues/${id}`, { status: "done" })),
    finish({ name: "Flat", adapter: "claude_local", costUsd: 3 }, "Tidy up"),
    ...Object.entries(scripts).map(async ([name, script]) => {
      const agent = await company.createAgent({ name, script });
      const run = await company.request("POST", `/agents/${agent.id}/heartbeat/invoke`, {});
      await eventually(
        async () => (await company.request("GET", `/heartbeat-runs/${run.id}`)).finishedAt,
        PATIENTLY,
      );
    }),
  ]);
  // Paperclip books a run's cost after its end.
  await eventually(
    async () => (await company.request("GET", `/companies/${company.id}/costs/by-agent`)).length === 2,
    PATIENTLY,
  );
  await sweep(ctx);

  await proxy.down();
  const blind = await nextDigest();
  t.expect(blind.text).toContain("Kiki cannot read Paperclip");
  t.expect(shownText(blind)).not.toContain("none stalled");
  await proxy.up();
  const digest = await nextDigest();
  t.expect(digest.text).toContain("1 issue finished, 1 only marked done, 4 runs, $1.25 spent");
  for (const line of [
    "Ship it <!here>",
    "Tidy up · nothing was delivered",
    "Paid: 1 run · $1.25\n",
    "Flat: 1 run · 1 run on a subscription (110 tokens)\n",
    "Idler: 1 run · no cost reported · 1 served no issue\n",
    "Picker: 1 run · no cost reported\n",
    "1 without an assignee",
  ])
    t.expect(shownText(digest)).toContain(line);
  t.expect(referencesOf(digest)).not.toContain("!here");
  t.expect(shownText(digest)).not.toContain("Suggest rules");
  t.expect(JSON.stringify(await reportCommand.run({ ctx, userId: board.lead.id, args: "" }))).toMatch(
    /1 issue finished, 1 only marked done.*Ship it.*Tidy up · nothing was delivered/,
  );
  t.expect(shownText(await nextDigest())).not.toMatch(/Finished|Runs and spend/);
});
