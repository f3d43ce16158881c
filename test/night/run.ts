import { setTimeout as sleep } from "node:timers/promises";
import { MINUTE, SECOND } from "../../src/base/time.ts";
import { startKiki } from "../sandbox/kiki-process.ts";
import { createCompany } from "../sandbox/paperclip/company.ts";
import type { PaperclipAddress } from "../sandbox/paperclip/server.ts";
import { shownText, startSlack } from "../sandbox/slack/index.ts";
import * as judge from "./judge.ts";
import { Lead } from "./lead.ts";
import { drawScenario, type Size } from "./scenario.ts";
import { World } from "./world.ts";

export interface NightOptions extends Size {
  paperclip: PaperclipAddress;
  seed: number;
  /** A built Kiki's entry file. `false` leaves Paperclip alone. Default: this Kiki. */
  entry?: string | false;
  /** What stands for the 30 minutes of `silentAfter`, in seconds. */
  silence: number;
  progress?: (line: string) => void;
  /** Gets what the lead sees, as text. */
  keep?: (when: "morning" | "end", transcript: string) => void;
}

export interface Night {
  issues: number;
  /** Those whose issues were still open in the morning. */
  rootCauses: number;
  unseen: string[];
  unfinished: string[];
  aboutHealthyWork: string[];
  falseAllClears: string[];
  undone: string[];
  /** Those that came before the lead did. */
  dms: number;
  medianPresses?: number;
  futileRuns: number;
}

/** Eight hours, at the default of 30 minutes. */
const NIGHT_SILENCES = 16;
/** No run for so many silences means that nobody, Kiki included, has anything left to try. */
const QUIET_SILENCES = 3;
/** How often the lead comes back to remedies that are still on offer. */
const VISITS = 2;

export async function runNight(options: NightOptions): Promise<Night> {
  const { paperclip, seed, entry, silence, progress = () => {} } = options;
  const stops: (() => Promise<unknown>)[] = [];
  try {
    const company = await createCompany(paperclip);
    const quotaResetsAt = new Date(Date.now() + NIGHT_SILENCES * silence * SECOND);
    const world = new World(company, drawScenario(seed, options), seed, quotaResetsAt);
    stops.push(() => world.stop());
    await world.build();
    const slack = await startSlack({ triggerMs: MINUTE });
    stops.push(() => slack.stop());
    const person = slack.addUser({ name: "Lead" });
    const lead = new Lead(person, () => world.renewLogin(), progress);
    if (entry !== false) {
      const reaper = {
        every: "2s",
        silentAfter: `${silence}s`,
        hungAfter: `${2 * silence}s`,
        maxNudgesPerHour: 1000,
      };
      const channel = slack.addChannel({ members: [person] }).id;
      const settings = {
        company: company.id,
        channel,
        leads: [person.id],
        reaper,
        signals: false,
        digest: false,
      };
      const env = { ...slack.env, PAPERCLIP_URL: paperclip.url };
      const kiki = await startKiki({ entry, env, config: { companies: [settings] } });
      stops.push(() => kiki.stop());
    }

    async function untilQuiet(meanwhile?: () => Promise<boolean>): Promise<void> {
      let stirredAt = Date.now();
      for (
        const end = Date.now() + NIGHT_SILENCES * silence * SECOND;
        Date.now() < end;
        await sleep(2 * SECOND)
      ) {
        if (await meanwhile?.()) stirredAt = Date.now();
        if (Date.now() - Math.max(stirredAt, world.lastRunAt) > QUIET_SILENCES * silence * SECOND) return;
        if ((await company.issues({ status: "todo,in_progress,in_review,blocked", limit: "1" })).length === 0)
          return;
      }
    }
    const transcript = (title: string, messages: Parameters<typeof slack.render>[0][]) =>
      [`# ${title}`, ...messages.map((message) => slack.render(message, { colour: false }))].join("\n");

    const describe = (identifier: string) =>
      `${identifier} (${world.work.find((one) => one.identifier === identifier)?.fate ?? "a part"})`;
    const fates = world.work.map(({ identifier }) => describe(identifier)).join(", ");

    progress("The night begins");
    await world.begin();
    await sleep(NIGHT_SILENCES * silence * SECOND);

    const board = await judge.readBoard(world);
    const inbox = entry === false ? [] : (await lead.inbox()).map(({ words }) => words);
    const causes = judge.rootCauses(world);
    const dms = structuredClone(person.dms());
    const morning = transcript("In the morning", [...dms, ...(person.home ? [person.home] : [])]);
    const firstWords = dms.map((dm) => shownText(dm.edits[0] ?? dm));

    progress(`The lead arrives, to ${dms.length} DMs and ${board.length} open issues`);
    options.keep?.("morning", [fates, morning].join("\n\n"));
    world.morning = new Date();
    // A quota that is spent until morning is no fault of anyone's.
    await sleep(Math.max(0, quotaResetsAt.getTime() - Date.now()));
    for (let visit = 0; visit < (entry === false ? 1 : VISITS); visit++) {
      await untilQuiet(entry === false ? undefined : () => lead.clearInbox());
      lead.forgetPresses();
    }

    const end = transcript("At the end", [...person.dms(), ...(person.home ? [person.home] : [])]);
    options.keep?.("end", [end, transcript("Private replies", person.ephemerals())].join("\n\n"));
    return {
      issues: world.work.length,
      rootCauses: causes.filter(({ issues }) => issues.some(({ id }) => board.some((open) => open.id === id)))
        .length,
      unseen: judge.unseen(board, inbox, causes).map(describe),
      unfinished: (await judge.readBoard(world)).map(({ identifier }) => describe(identifier)),
      aboutHealthyWork: judge.aboutHealthyWork([...firstWords, ...inbox], world, causes),
      falseAllClears: judge.falseAllClears(dms, board, causes),
      undone: await judge.undone(company, world.work),
      dms: dms.length,
      medianPresses: judge.medianPresses(lead.presses, causes),
      futileRuns: world.nudgedRuns.filter((run) => !run.progress).length,
    };
  } finally {
    for (const stop of stops.reverse()) await stop();
  }
}

/** The goals that a night missed. */
export function misses(night: Night): string[] {
  const { dms, rootCauses, medianPresses = 0 } = night;
  const listed = (what: string, found: string[]) => found.map((one) => `${what}: ${one.split("\n")[0]}`);
  return [
    ...listed("Unseen in the morning", night.unseen),
    ...listed("Unfinished", night.unfinished),
    ...listed("A notice about healthy work", night.aboutHealthyWork),
    ...listed("A false all-clear", night.falseAllClears),
    ...listed("Undone", night.undone),
    ...(dms > 1.2 * rootCauses ? [`${dms} DMs for ${rootCauses} root causes`] : []),
    ...(medianPresses > 2 ? [`A median of ${medianPresses} presses for each root cause`] : []),
  ];
}
