import { setTimeout as sleep } from "node:timers/promises";
import { MINUTE, SECOND } from "../../src/base/time.ts";
import { createCompany } from "../sandbox/paperclip/company.ts";
import { type Message, startSlack } from "../sandbox/slack/index.ts";
import { names } from "./causes.ts";
import { NIGHT, type Shorten, SILENCE } from "./clock.ts";
import { readBoard, readStatuses, readUndone, rootCauses } from "./evidence.ts";
import { misses } from "./figures.ts";
import type { HurriedPaperclip } from "./hurry.ts";
import { judge, type Night } from "./judge.ts";
import { Lead } from "./lead.ts";
import { PRODUCTS } from "./products.ts";
import { drawScenario, type Size } from "./scenario.ts";
import { OPEN, World } from "./world.ts";

export interface NightOptions extends Size {
  paperclip: HurriedPaperclip;
  seed: number;
  product: keyof typeof PRODUCTS;
  /** What stands for the 30 minutes of `silentAfter`, in seconds. */
  silence: number;
  progress: (line: string) => void;
  /** Gets what the lead sees, and what Paperclip holds on each issue that missed a goal. */
  keep: (name: string, text: string) => void;
}

/** With no run for so long, nobody has anything left to try soon. */
const QUIET = 3 * SILENCE;
/** A product that never stops starting runs does not put off the morning, or the verdict, for ever. */
const LONGEST_WAIT = NIGHT;
/** How often the lead comes to the remedies that are on offer. */
const VISITS = 3;

export async function runNight(options: NightOptions): Promise<Night> {
  const { paperclip, seed, product, progress, keep } = options;
  const shorten: Shorten = (span) => (span * options.silence * SECOND) / SILENCE;
  const stops: (() => Promise<unknown>)[] = [];
  try {
    const company = await createCompany(paperclip);
    const world = new World(paperclip, company, drawScenario(seed, options), seed, shorten);
    stops.push(() => world.stop());
    await world.build();
    const slack = await startSlack({ triggerMs: MINUTE });
    stops.push(() => slack.stop());
    const person = slack.addUser({ name: "Lead" });
    const causes = rootCauses(world);
    const lead = new Lead(
      person,
      (fault, words) => {
        if (causes.some((cause) => cause.fault === fault && names(words, cause.signs))) world.repair(fault);
      },
      progress,
    );
    stops.push(
      await PRODUCTS[product]({ paperclipUrl: paperclip.url, company, slack, lead: person, shorten }),
    );

    async function untilQuiet(meanwhile?: () => Promise<boolean>): Promise<void> {
      let stirredAt = meanwhile ? Date.now() : 0;
      for (const end = Date.now() + shorten(LONGEST_WAIT); Date.now() < end; await sleep(2 * SECOND)) {
        if ((await company.issues({ status: OPEN, limit: "1" })).length === 0) return;
        if (await meanwhile?.()) stirredAt = Date.now();
        if (Date.now() - Math.max(stirredAt, world.lastRunAt) > shorten(QUIET)) return;
      }
    }
    const transcript = (messages: Message[]) =>
      messages
        .flatMap((message) => [message, ...slack.thread(message)])
        .map((message) => slack.render(message, { colour: false }))
        .join("\n");

    progress("The night begins");
    await world.begin();
    progress("All work is handed out");
    await sleep(Math.max(0, world.earliestMorning() - Date.now()));
    await untilQuiet();

    const [dmCount, notifications] = [person.dms().length, person.notifications().length];
    const futileRuns = world.futileRuns();
    await lead.openLists();
    const board = await readBoard(world);
    const morning = { board, dmCount, dms: structuredClone(person.dms()), notifications, futileRuns };
    const fates = world.work.map(({ identifier, fate }) => `${identifier} (${fate})`).join(", ");
    keep("morning", [JSON.stringify(world.scenario.agents), fates, transcript(person.dms())].join("\n\n"));
    progress(`The lead arrives, to ${dmCount} DMs and ${board.length} open issues`);
    for (let visit = 0; dmCount > 0 && visit < VISITS; visit++) {
      await lead.comeBack();
      await untilQuiet(() => lead.clearInbox());
    }

    keep("end", transcript([...person.dms(), ...person.ephemerals()]));
    const end = {
      ...{ statuses: await readStatuses(world), undone: await readUndone(world) },
      ...{ dms: person.dms(), presses: lead.presses },
    };
    const faulty = causes.flatMap(({ identifiers }) => identifiers);
    const sound = world.work.map(({ identifier }) => identifier).filter((one) => !faulty.includes(one));
    const night = judge({ causes, sound, morning, end });
    const missed = product === "kiki" ? misses(night).join("\n") : "";
    for (const { id, identifier } of world.work.filter((one) => names(missed, [one.identifier]))) {
      const lists = ["activity", "comments", "runs", "diagnostics/wakes"];
      const past = await Promise.all(lists.map((list) => company.request("GET", `/issues/${id}/${list}`)));
      keep(identifier, JSON.stringify(past, null, 2));
    }
    return night;
  } finally {
    for (const stop of stops.reverse()) await stop();
  }
}
