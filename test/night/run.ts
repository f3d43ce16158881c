import { setTimeout as sleep } from "node:timers/promises";
import { MINUTE, SECOND } from "../../src/base/time.ts";
import { eventually } from "../sandbox/eventually.ts";
import { createCompany } from "../sandbox/paperclip/company.ts";
import { type Message, startSlack } from "../sandbox/slack/index.ts";
import { causeIn, names } from "./causes.ts";
import { SOUND_CHORES } from "./chores.ts";
import { NIGHT, OWNERS_ALONE, type Shorten, SILENCE } from "./clock.ts";
import { readBoard, readGiven, readOutcome, readOverwritten, readRepairs, rootCauses } from "./evidence.ts";
import { misses } from "./figures.ts";
import type { HurriedPaperclip } from "./hurry.ts";
import { isNoCard, isUnderWay, itemsOf } from "./items.ts";
import { type Evidence, judge, type Night, type RootCause } from "./judge.ts";
import { Lead } from "./lead.ts";
import { companyOf, timelineOf, transcriptOf } from "./papers.ts";
import { PRODUCTS } from "./products.ts";
import { closingsToTell, resultsOf } from "./results.ts";
import { drawScenario, type Size } from "./scenario.ts";
import { Team } from "./team.ts";
import { World } from "./world.ts";

export interface NightOptions extends Size {
  paperclip: HurriedPaperclip;
  seed: number;
  product: keyof typeof PRODUCTS;
  /** What stands for the 30 minutes of `silentAfter`, in seconds. */
  silence: number;
  progress: (line: string) => void;
  /** Saves a file for whoever looks into a miss. */
  keep: (name: string, text: string) => void;
}

/** With no run for so long, nobody has anything left to try soon. */
const QUIET = 3 * SILENCE;
/** A product that never stops starting runs does not put off the morning, or the verdict, for ever. */
const LONGEST_WAIT = 3 * NIGHT;
const TURN = 2 * SECOND;
/** While Paperclip takes longer to answer, the machine is too busy for silence to mean anything. */
const SLOW_ANSWER = 300;
/** How often each person comes to the remedies that are on offer. */
const VISITS = 3;

export async function runNight(options: NightOptions): Promise<Night> {
  const { paperclip, seed, progress, keep } = options;
  const shorten: Shorten = (span) => (span * options.silence * SECOND) / SILENCE;
  const stops: (() => unknown)[] = [];
  try {
    const scenario = drawScenario(seed, options);
    const world = new World(paperclip, await createCompany(paperclip), scenario, seed, shorten);
    stops.push(() => world.stop());
    await world.build();
    const slack = await startSlack({ triggerMs: MINUTE });
    stops.push(() => slack.stop());
    const team = new Team(slack, scenario);
    const site = { paperclipUrl: paperclip.url, company: world.company, team, shorten };
    const product = await PRODUCTS[options.product](site);
    stops.push(product.stop);
    function keepPapers(): void {
      keep("company.txt", companyOf(world));
      keep("slack.txt", transcriptOf(team));
      keep("kiki.log", product.log?.() ?? "");
    }
    stops.push(keepPapers);

    progress("The night begins");
    await world.begin(product.takesWork ? (work) => team.give(work) : undefined);
    progress("All work is handed out");
    const leads = peopleOf(team, world, rootCauses(world), progress);
    const morning = await awaitMorning(world, leads);
    keep("morning.txt", transcriptOf(team));
    keepPapers();
    const dmCount = morning.inboxes.reduce((sum, inbox) => sum + inbox.dmCount, 0);
    progress(`People arrive, to ${dmCount} DMs and ${morning.board.length} open issues`);
    if (dmCount > 0) await clearUp(world, team, leads);

    const end = {
      ...(await readOutcome(world)),
      given: await readGiven(world, team),
      dms: leads.flatMap(({ person }) => person.dms()),
      presses: leads.flatMap(({ presses }) => presses),
    };
    const causes = rootCauses(world, await readOverwritten(world));
    const faulty = causes.flatMap(({ identifiers }) => identifiers);
    const sound = world.work.map(({ identifier }) => identifier).filter((one) => !faulty.includes(one));
    const ownersAloneFor = shorten(OWNERS_ALONE) / SECOND;
    const night = judge({ causes, sound, soundChores: SOUND_CHORES, ownersAloneFor, morning, end });
    const missed = options.product === "kiki" ? misses(night).join("\n") : "";
    for (const work of world.work.filter(({ identifier }) => names(missed, [identifier])))
      keep(`${work.identifier}.txt`, await timelineOf(world, work));
    return night;
  } finally {
    for (const stop of stops.reverse()) await stop();
  }
}

/** The lead leaves to the owners what they were sent, so that stays undone unless their own messages will do. */
function peopleOf(team: Team, world: World, causes: RootCause[], progress: (line: string) => void): Lead[] {
  function isWithAnOwner(words: string): boolean {
    const cause = causeIn(words, causes);
    const items = leads
      .slice(1)
      .flatMap(({ person, presses }) => [...person.dms().filter(isNoCard).flatMap(itemsOf), ...presses]);
    return cause !== undefined && items.some((item) => causeIn(item.words, causes) === cause);
  }
  const leads: Lead[] = [...team.people.values()].map(
    (person) =>
      new Lead(person, {
        progress,
        isTheirs: (words) => person !== team.lead || !isWithAnOwner(words),
        repair(fault, words) {
          if (causes.some((cause) => cause.fault === fault && names(words, cause.signs))) world.repair(fault);
        },
      }),
  );
  return leads;
}

/** Until `look` says that all is over, or nothing has stirred for a while. Returns whether all is over. */
async function untilQuiet(
  world: World,
  look: () => Promise<"over" | "stirred" | "too early" | "still">,
): Promise<boolean> {
  let [quietFor, lastRunAt] = [0, world.lastRunAt];
  for (const end = Date.now() + world.shorten(LONGEST_WAIT); Date.now() < end; await sleep(TURN)) {
    const state = await look();
    if (state === "over") return true;
    const askedAt = Date.now();
    const isStarting = await world.isStartingRuns();
    if (state === "stirred" || isStarting || world.lastRunAt > lastRunAt) quietFor = 0;
    else if (Date.now() - askedAt < SLOW_ANSWER) quietFor += TURN;
    lastRunAt = world.lastRunAt;
    if (quietFor >= world.shorten(QUIET) && state === "still") break;
  }
  return false;
}

async function awaitMorning(world: World, leads: Lead[]): Promise<Evidence["morning"]> {
  await untilQuiet(world, async () => (Date.now() < world.earliestMorning() ? "too early" : "still"));
  const dmCounts = leads.map(({ person }) => person.dms().length);
  const notifications = leads.flatMap(({ person }) => person.notifications()).length;
  const futileRuns = world.futileRuns();
  await Promise.all(leads.map((lead) => lead.openLists()));
  // A try takes seconds, which here would be half an hour. Its message is judged as it stands afterwards.
  async function betweenTries(dm: Message): Promise<Message> {
    const isOver = () => !isUnderWay(dm);
    await eventually(isOver, { timeout: world.shorten(NIGHT / 2), interval: 300 }).catch(() => {});
    return structuredClone(dm);
  }
  const inboxes = await Promise.all(
    leads.map(async ({ person }, index) => {
      const dms = await Promise.all(person.dms().map(betweenTries));
      return { name: person.name, dmCount: dmCounts[index] ?? 0, dms };
    }),
  );
  return { board: await readBoard(world), inboxes, notifications, futileRuns };
}

async function clearUp(world: World, team: Team, leads: Lead[]): Promise<void> {
  async function isAllDone(): Promise<boolean> {
    if (await world.hasOpenWork()) return false;
    const { jobs, unrepaired } = await readRepairs(world);
    if (unrepaired.length > 0 || jobs.some(({ done, due }) => done < due)) return false;
    return (await readGiven(world, team)).every(
      (given) => resultsOf(given).length >= closingsToTell(given).length,
    );
  }
  for (let visit = 0; visit < VISITS; visit++) {
    await Promise.all(leads.map((lead) => lead.comeBack()));
    const isOver = await untilQuiet(world, async () => {
      const pressed = await Promise.all(leads.map((lead) => lead.clearInbox()));
      return pressed.includes(true) ? "stirred" : (await isAllDone()) ? "over" : "still";
    });
    if (isOver) return;
  }
}
