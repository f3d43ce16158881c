import { join } from "node:path";
import { inject, it } from "vitest";
import { eventually } from "../sandbox/eventually.ts";
import { kikiFolder } from "../sandbox/kiki-folder.ts";
import { runKiki, startKiki } from "../sandbox/kiki-process.ts";
import { textOf } from "../sandbox/slack/index.ts";
import { testDatabaseUrl } from "../support/database.ts";
import { NUDGE_LIMIT, setStage } from "./stage.ts";
import { escalated, newCard, newStall } from "./steps.ts";
import { repeatedKeys } from "./verdict/evidence.ts";
import { escalationNotes, escalationsOf, nudgesOn } from "./workload/stalls.ts";

const paperclip = inject("paperclip");

it.concurrent.for(["an old backup", "an empty database"])(
  "repeats nothing when started on %s",
  { timeout: 900_000 },
  async (state, t) => {
    const stage = await setStage(paperclip);
    t.onTestFinished(async () => void (await stage.clear()));
    const { company, slack, channel, leads, deputy } = stage;
    const told = [...leads, deputy];
    const config = { companies: [{ ...stage.settings, maintenance: [] }] };
    const env = { ...slack.env, PAPERCLIP_URL: paperclip.url };
    const newHome = async () => ({
      config,
      env,
      cwd: kikiFolder(),
      databaseUrl: await testDatabaseUrl(),
    });
    const backup = join(kikiFolder(), "old.backup.gz");

    let kiki = await startKiki(await newHome());
    t.onTestFinished(() => kiki.kill());
    const [backedUp, decided] = [
      await newCard(stage, "Tidy the cart"),
      await newCard(stage, "Speed up search"),
    ];
    const oldStall = await newStall(stage, "First idler");
    await eventually(() => nudgesOn(stage, oldStall).then(Boolean));
    t.expect(await kiki.run(["backup", backup])).toMatchObject({ code: 0 });

    // The backup knows nothing of what follows.
    const unknown = await newCard(stage, "Drop the old importer");
    await leads[0].react(decided.card, "x");
    const laterStall = await newStall(stage, "Second idler");
    await Promise.all([
      escalated(stage, oldStall),
      escalated(stage, laterStall),
      eventually(() => textOf(decided.card).includes("*Rejected*")),
    ]);
    const midway = await newStall(stage, "Third idler");
    await eventually(() => nudgesOn(stage, midway).then(Boolean));
    await kiki.kill();

    await leads[0].react(backedUp.card, "white_check_mark", { deliveries: 0 });
    const home = await newHome();
    if (state === "an old backup")
      t.expect(await runKiki(["restore", backup], home)).toMatchObject({ code: 0 });
    kiki = await startKiki(home);
    await leads[1].react(unknown.card, "white_check_mark");
    // By the time that a new stall has climbed the whole ladder, the old ones have had every chance.
    const fresh = await newStall(stage, "Fourth idler");
    await Promise.all([escalated(stage, midway), escalated(stage, fresh)]);
    await eventually(() => [backedUp, unknown].every(({ card }) => textOf(card).includes("*Approved*")));

    for (const [{ id }, status] of [
      [backedUp, "todo"],
      [decided, "cancelled"],
      [unknown, "todo"],
    ] as const) {
      t.expect((await company.issue(id)).status).toBe(status);
      t.expect(await company.comments(id)).toHaveLength(1);
    }
    for (const stall of [oldStall, laterStall, midway, fresh]) {
      t.expect(await nudgesOn(stage, stall)).toBe(NUDGE_LIMIT);
      t.expect(await escalationNotes(stage, stall)).toBe(1);
      t.expect(told.map((person) => escalationsOf(person, stall).length)).toEqual([1, 1, 1]);
    }
    for (const person of told)
      t.expect(person.dms().flatMap((dm) => [dm, ...slack.thread(dm)].map(({ text }) => text))).toHaveLength(
        4,
      );
    await eventually(() => slack.scheduled.pending.length === leads.length, { timeout: 180_000 });
    t.expect(channel.messages()).toHaveLength(3);
    t.expect(repeatedKeys(stage)).toEqual([]);
  },
);
