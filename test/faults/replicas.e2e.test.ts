import { expect, inject, it, onTestFinished } from "vitest";
import { eventually } from "../sandbox/eventually.ts";
import { startKiki } from "../sandbox/kiki-process.ts";
import { hasPostgres, startPostgres } from "../sandbox/postgres.ts";
import { startProxy } from "../sandbox/proxy.ts";
import { textOf } from "../sandbox/slack/index.ts";
import { writeIn } from "./injection/writes.ts";
import { NUDGE_LIMIT, setStage } from "./stage.ts";
import { escalated, newCard, newStall } from "./steps.ts";
import { repeatedKeys } from "./verdict/evidence.ts";
import { nudgesOn } from "./workload/stalls.ts";

it("boots three replicas at once on an empty database, shares the work, and outlives any of them", {
  skip: !hasPostgres(),
  timeout: 900_000,
}, async () => {
  const paperclip = inject("paperclip");
  const [stage, postgres] = await Promise.all([setStage(paperclip), startPostgres()]);
  onTestFinished(async () => void (await Promise.all([stage.clear(), postgres.stop()])));
  const { slack, company, leads } = stage;
  // The events of Kiki's own posts would take turns with the clicks.
  slack.events.subscriptions.clear();
  const options = {
    databaseUrl: await postgres.createDatabase(),
    config: { companies: [{ ...stage.settings, maintenance: [] }] },
  };
  const replicas = await Promise.all(
    [1, 2, 3].map(async () => {
      const proxy = await startProxy(paperclip.url);
      const kiki = await startKiki({ ...options, env: { ...slack.env, PAPERCLIP_URL: proxy.url } });
      onTestFinished(async () => void (await Promise.all([kiki.kill(), proxy.stop()])));
      return { kiki, proxy };
    }),
  );
  // A collision over the tables would have been logged, and tried again.
  expect(
    replicas.flatMap(({ kiki }) => kiki.logs.filter(({ msg }) => msg === "Waiting for the database")),
  ).toEqual([]);

  async function approve(title: string) {
    const { card } = await newCard(stage, title);
    await leads[0].click(card, "Approve");
    await eventually(() => textOf(card).includes("*Approved*"));
  }

  // Slack hands each click to the next replica, whichever of them posted the card.
  for (const title of ["Tidy the cart", "Speed up search", "Drop the old importer"]) await approve(title);
  expect(
    replicas.map(({ proxy }) => proxy.requests.filter((request) => writeIn(request) === "decision").length),
  ).toEqual([1, 1, 1]);

  // Whichever replica makes the first nudge dies in it, with the job and the reaper's lock in hand.
  for (const [round, title] of ["Cache the prices", "Rename the settings page"].entries()) {
    let victim: Promise<void> | undefined;
    const rules = replicas.map(({ kiki, proxy }) =>
      proxy.rule({ body: "kiki:nudge:1", after: () => (victim ??= kiki.kill()) }),
    );
    const issue = await newStall(stage, `Idler ${round}`);
    await escalated(stage, issue);
    for (const rule of rules) rule.remove();
    expect(replicas.filter(({ kiki }) => kiki.alive)).toHaveLength(2 - round);
    expect(await nudgesOn(stage, issue)).toBe(NUDGE_LIMIT);
    await approve(title);
  }
  expect(await company.issues({ status: "backlog" })).toEqual([]);
  expect(repeatedKeys(stage)).toEqual([]);
  expect([...leads, stage.deputy].map((person) => person.dms().length)).toEqual([2, 2, 2]);
  await eventually(() => slack.scheduled.pending.length === leads.length, { timeout: 180_000 });
});
