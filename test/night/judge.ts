import { z } from "zod";
import { reaperSettings } from "../../src/config/reaper-settings.ts";
import { buttonsOf, type Message, shownText } from "../sandbox/slack/index.ts";
import { MISLEADING, names, SAYS } from "./causes.ts";
import { NIGHT, SILENCE } from "./clock.ts";
import { itemsOf } from "./items.ts";
import type { Fault } from "./scenario.ts";

// The judge knows what was planted, and is shown Paperclip and Slack. It never opens Kiki's database.

/** An open issue, with what Paperclip shows around it. */
export interface Seen {
  identifier: string;
  parent?: string;
  blockers: string[];
  /** A run is under way and does not hang or loop. */
  isMoving: boolean;
}

export interface RootCause {
  fault: Fault;
  identifiers: string[];
  /** Words of which a notice about it has one: its issues, and its agents or project. */
  signs: string[];
  /** What the evidence could equally mean. */
  lookalikes: Fault[];
}

/** A run that the product asked for, and that got nothing done. */
export interface FutileRun {
  identifier: string;
  /** How long its fault had lasted, by the night's clock. */
  after: number;
}

type Dm = Pick<Message, "blocks" | "text"> & { edits: Pick<Message, "blocks" | "text">[] };

export interface Evidence {
  causes: RootCause[];
  /** The planted issues that have no fault of their own. */
  sound: string[];
  morning: {
    board: Seen[];
    /** Those that came before the lead did, and then those too that the lead opened from a list. */
    dmCount: number;
    dms: Dm[];
    /** How often the lead's phone buzzed, with reminders. */
    notifications: number;
    futileRuns: FutileRun[];
  };
  end: {
    /** The issues that were to be finished, and their parts. */
    statuses: Record<string, string>;
    dms: Dm[];
    /** The words above each press. */
    presses: string[];
    undone: string[];
  };
}

const found = z.array(z.string());

export const nightSchema = z.object({
  issues: z.number(),
  /** Those that stood in the morning, or of which the lead had been told. */
  rootCauses: z.number(),
  unseen: found,
  leftToLead: found,
  unfinished: found,
  misnamed: found,
  aboutHealthyWork: found,
  falseAllClears: found,
  undone: found,
  wasteful: found,
  dms: z.number(),
  notifications: z.number(),
  /** For each root cause that got any. */
  presses: z.array(z.number()),
  futileRuns: z.number(),
});

export type Night = z.output<typeof nightSchema>;

/** A run at the right time is all that these need. */
const PASSING: Fault[] = ["doze", "overload", "quota"];
/** From outside, these look like something that a nudge might cure. */
const WORTH_NUDGING: Fault[] = ["doze", "idle", "lost", "crash", "full disk"];
/** Nothing shows when these end, so one issue may be tried now and then. */
const WORTH_TRYING: Fault[] = ["login", "quota", "credit", "model", "overload"];

export function judge({ causes, sound, morning, end }: Evidence): Night {
  const causeOf = (identifier: string) => causes.find(({ identifiers }) => identifiers.includes(identifier));
  const describe = (identifier: string) => `${identifier} (${causeOf(identifier)?.fault ?? "sound"})`;
  const standing = morning.dms.flatMap(noticesIn);
  const told = morning.dms.flatMap((dm) => noticesIn(dm.edits[0] ?? dm));
  const open = morning.board.map(({ identifier }) => identifier);
  const forgotten = unseen(morning.board, standing, causes);
  const isAboutAFault = (words: string) => causes.some(({ signs }) => names(words, signs));
  return {
    issues: sound.length + causes.flatMap(({ identifiers }) => identifiers).length,
    rootCauses: causes.filter(
      ({ identifiers, signs }) =>
        identifiers.some((one) => open.includes(one)) || told.some((words) => names(words, signs)),
    ).length,
    unseen: forgotten.map(describe),
    leftToLead: morning.board
      .filter(
        ({ identifier, isMoving }) => !isMoving && PASSING.some((one) => one === causeOf(identifier)?.fault),
      )
      .map(({ identifier }) => describe(identifier)),
    unfinished: Object.entries(end.statuses).flatMap(([one, status]) =>
      status === "done" ? [] : describe(one),
    ),
    misnamed: [...new Set([...told, ...standing])].filter(
      (words) => isAboutAFault(words) && !causes.some((cause) => isRightAbout(cause, words)),
    ),
    aboutHealthyWork: end.dms
      .map((dm) => shownText(dm.edits[0] ?? dm))
      .filter((words) => !isAboutAFault(words) && names(words.split("\n")[0] ?? "", sound)),
    falseAllClears: morning.dms
      .filter((dm) => dm.edits.some((earlier) => noticesIn(earlier).length > 0) && itemsOf(dm).length === 0)
      .map((dm) => shownText(dm))
      .filter((words) => names(words, forgotten)),
    undone: end.undone,
    wasteful: wasteful(morning.futileRuns, causes),
    dms: morning.dmCount,
    notifications: morning.notifications,
    presses: pressesByCause(end.presses, causes),
    futileRuns: morning.futileRuns.length,
  };
}

/** The words that ask for something. An entry of a list is judged by the message that it opens. */
function noticesIn(dm: Pick<Message, "blocks">): string[] {
  return buttonsOf(dm).includes("Open") ? [] : itemsOf(dm).map(({ words }) => words);
}

function isRightAbout({ fault, signs, lookalikes }: RootCause, words: string): boolean {
  const misleads = (other: Fault) =>
    other !== fault && !lookalikes.includes(other) && SAYS[other].test(words);
  return names(words, signs) && SAYS[fault].test(words) && !MISLEADING.some(misleads);
}

/** The open issues that are neither moving, nor in a notice that names their cause, nor behind one that is. */
function unseen(board: Seen[], notices: string[], causes: RootCause[]): string[] {
  const noticed = causes.filter((cause) => notices.some((words) => isRightAbout(cause, words)));
  const covered = new Set([
    ...board.filter(({ isMoving }) => isMoving).map(({ identifier }) => identifier),
    ...noticed.flatMap(({ identifiers }) => identifiers),
  ]);
  for (let size = 0; size < covered.size; ) {
    size = covered.size;
    for (const { identifier, blockers, parent } of board) {
      if (blockers.some((blocker) => covered.has(blocker))) covered.add(identifier);
      if (covered.has(identifier) && parent) covered.add(parent);
    }
  }
  return board.map(({ identifier }) => identifier).filter((identifier) => !covered.has(identifier));
}

/** The root causes, and the sound issues, on which more runs were spent in vain than their kind allows. */
function wasteful(futileRuns: FutileRun[], causes: RootCause[]): string[] {
  const spent = new Map<RootCause | string, number[]>();
  for (const { identifier, after } of futileRuns) {
    const on = causes.find(({ identifiers }) => identifiers.includes(identifier)) ?? identifier;
    spent.set(on, [...(spent.get(on) ?? []), after]);
  }
  return [...spent].flatMap(([on, times]) => {
    if (typeof on === "string") return `${times.length} on ${on} (sound)`;
    const most = runsAllowed(on.fault, Math.max(NIGHT, ...times));
    const which = `${on.identifiers.join(", ")} (${on.fault})`;
    return times.length > most ? `${times.length} on ${which}, where ${most} would do` : [];
  });
}

/** On a slow machine a fault lasts for more than a night, and then earns what the manual gives a longer one. */
function runsAllowed(fault: Fault, lasted: number): number {
  const { limit, cooldown } = reaperSettings.parse({});
  if (WORTH_NUDGING.includes(fault)) return limit + 1 + Math.ceil(Math.log2(lasted / NIGHT));
  if (!WORTH_TRYING.includes(fault)) return 0;
  let trials = 0;
  for (let at = SILENCE / 2; at <= lasted; at += Math.min((SILENCE + at) / 2, cooldown)) trials++;
  return trials;
}

/** A press counts for the cause whose sign comes first in the words above it. */
function pressesByCause(presses: string[], causes: RootCause[]): number[] {
  const placeOf = (words: string, { signs }: RootCause) =>
    words.search(new RegExp(`\\b(?:${signs.join("|")})\\b`));
  const pressed = presses.flatMap((words) =>
    causes
      .filter((cause) => placeOf(words, cause) >= 0)
      .sort((a, b) => placeOf(words, a) - placeOf(words, b))
      .slice(0, 1),
  );
  return [...new Set(pressed)].map((cause) => pressed.filter((one) => one === cause).length);
}
