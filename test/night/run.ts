import { setTimeout as sleep } from "node:timers/promises";
import { z } from "zod";
import { MINUTE, SECOND } from "../../src/base/time.ts";
import { startKiki } from "../sandbox/kiki-process.ts";
import { createCompany } from "../sandbox/paperclip/company.ts";
import type { Paperclip } from "../sandbox/paperclip/server.ts";
import { type Message, shownText, startSlack, type View } from "../sandbox/slack/index.ts";
import { misses } from "./figures.ts";
import * as judge from "./judge.ts";
import { Lead } from "./lead.ts";
import { drawScenario, type Size } from "./scenario.ts";
import { OPEN, World } from "./world.ts";

export interface NightOptions extends Size {
  paperclip: Paperclip;
  seed: number;
  /** A built Kiki. Without one, Paperclip is left alone. */
  kiki?: { entry: string; isCurrent: boolean };
  /** What stands for the 30 minutes of `silentAfter`, in seconds. */
  silence: number;
  progress: (line: string) => void;
  /** Gets what the lead sees, and what Paperclip holds on each issue that missed a goal. */
  keep: (name: string, text: string) => void;
}

const found = z.array(z.string());

export const nightSchema = z.object({
  issues: z.number(),
  /** Those that stood in the morning, or of which the lead had been told. */
  rootCauses: z.number(),
  unseen: found,
  unfinished: found,
  aboutHealthyWork: found,
  falseAllClears: found,
  undone: found,
  /** Those that came before the lead did. */
  dms: z.number(),
  /** For each root cause that got any. */
  presses: z.array(z.number()),
  futileRuns: z.number(),
});

export type Night = z.output<typeof nightSchema>;

/** Eight hours, at the default of 30 minutes. */
const NIGHT_SILENCES = 16;
/** No run for so many silences means that nobody, Kiki included, has anything left to try. */
const QUIET_SILENCES = 3;
/** A Kiki that never stops starting runs does not put off the morning for ever. */
const LONGEST_WAIT = 15 * MINUTE;
/** How often the lead comes back to remedies that are still on offer. */
const VISITS = 2;

export async function runNight(options: NightOptions): Promise<Night> {
  const { paperclip, seed, kiki, progress, keep } = options;
  const silence = options.silence * SECOND;
  const stops: (() => Promise<unknown>)[] = [];
  try {
    const company = await createCompany(paperclip);
    const quotaResetsAt = new Date(Date.now() + NIGHT_SILENCES * silence);
    const world = new World(company, drawScenario(seed, options), seed, quotaResetsAt, silence);
    stops.push(() => world.stop());
    await world.build();
    const slack = await startSlack({ triggerMs: MINUTE });
    stops.push(() => slack.stop());
    const person = slack.addUser({ name: "Lead" });
    const lead = new Lead(person, () => world.renewLogin(), progress);
    if (kiki) {
      const channel = slack.addChannel({ members: [person] }).id;
      const settings = { company: company.id, channel, leads: [person.id], ...settingsFor(options) };
      const env = { ...slack.env, PAPERCLIP_URL: paperclip.url };
      const bot = await startKiki({ entry: kiki.entry, env, config: { companies: [settings] } });
      stops.push(() => bot.stop());
    }

    async function untilQuiet(meanwhile?: () => Promise<boolean>): Promise<void> {
      const quiet = QUIET_SILENCES * silence;
      const end = Date.now() + Math.max(LONGEST_WAIT, NIGHT_SILENCES * silence);
      for (let stirredAt = 0; Date.now() < end; await sleep(2 * SECOND)) {
        if (await meanwhile?.()) stirredAt = Date.now();
        if (Date.now() - Math.max(stirredAt, world.lastRunAt) > quiet) return;
        if ((await company.issues({ status: OPEN, limit: "1" })).length === 0) return;
      }
    }
    const transcript = (title: string, messages: (Message | View)[]) =>
      [`# ${title}`, ...messages.map((message) => slack.render(message, { colour: false }))].join("\n");
    const describe = (identifier: string) =>
      `${identifier} (${world.work.find((one) => one.identifier === identifier)?.fate ?? "a part"})`;
    const inbox = async () => [...person.dms(), ...(kiki ? [await person.openHome()] : [])];

    progress("The night begins");
    await world.begin();
    progress("All work is handed out");
    await sleep(Math.max(0, quotaResetsAt.getTime() - Date.now()));
    // What waited for the quota starts now.
    world.lastRunAt = Math.max(world.lastRunAt, quotaResetsAt.getTime());
    await untilQuiet();

    const board = await judge.readBoard(world);
    const dms = structuredClone(person.dms());
    const causes = judge.rootCauses(world);
    const fates = world.work.map(({ identifier }) => describe(identifier)).join(", ");
    keep("morning", [fates, transcript("In the morning", await inbox())].join("\n\n"));
    progress(`The lead arrives, to ${dms.length} DMs and ${board.length} open issues`);
    world.morning = new Date();
    for (let visit = 0; kiki && visit < VISITS; visit++) {
      await untilQuiet(() => lead.clearInbox());
      lead.forgetPresses();
    }

    const left = await judge.readBoard(world);
    const replies = transcript("Private replies", person.ephemerals());
    keep("end", [transcript("At the end", await inbox()), replies].join("\n\n"));
    const firstWords = (messages: Message[]) => messages.map((dm) => shownText(dm.edits[0] ?? dm));
    const night: Night = {
      issues: world.work.length,
      rootCauses: judge.needingAPerson(causes, board, firstWords(dms)).length,
      unseen: judge.unseen(board, judge.standingNotices(dms), causes).map(describe),
      unfinished: left.map(({ identifier }) => describe(identifier)),
      aboutHealthyWork: judge.aboutHealthyWork(
        firstWords(person.dms()),
        await judge.neverPaused(company, world.work),
        causes,
      ),
      falseAllClears: judge.falseAllClears(dms, board, causes),
      undone: await judge.undone(company, world.work),
      dms: dms.length,
      presses: judge.pressesByCause(lead.presses, causes),
      futileRuns: world.nudgedRuns.filter((run) => !run.progress).length,
    };
    const missed = kiki?.isCurrent ? misses(night).join("\n") : "";
    for (const { id, identifier } of world.work.filter((one) => judge.names(missed, [one.identifier]))) {
      const lists = ["activity", "comments", "runs", "diagnostics/wakes"];
      const past = await Promise.all(lists.map((list) => company.request("GET", `/issues/${id}/${list}`)));
      keep(identifier, JSON.stringify(past, null, 2));
    }
    return night;
  } finally {
    for (const stop of stops.reverse()) await stop();
  }
}

/** An hour is not shortened, so the limits for one are lifted. Each notice is then a DM, and is counted. */
function settingsFor({ silence, kiki }: NightOptions): object {
  return {
    reaper: { every: "3s", silentAfter: `${silence}s`, hungAfter: `${2 * silence}s`, maxNudgesPerHour: 1000 },
    ...(kiki?.isCurrent && { notices: { maxPerHour: 1000 } }),
    signals: false,
    digest: false,
  };
}
