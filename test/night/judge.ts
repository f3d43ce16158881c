import { z } from "zod";
import { reaperSettings } from "../../src/config/reaper-settings.ts";
import { buttonsOf, type Message, shownText } from "../sandbox/slack/index.ts";
import { causeIn, MISLEADING, names, SAYS } from "./causes.ts";
import { NIGHT, SILENCE } from "./clock.ts";
import { itemsOf } from "./items.ts";
import { type Given, misheard } from "./results.ts";
import { CHORES, type Fault, LEAD, OVERWRITTEN } from "./scenario.ts";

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
  /** One of these people must have its notice in the morning. */
  dueTo: string[];
  /** The lead, and the owners of the projects that it touches. */
  mayHear: string[];
}

export interface Press {
  label: string;
  /** Those above the button. */
  words: string;
}

/** A run that the product asked for, and that got nothing done. */
export interface FutileRun {
  identifier: string;
  /** How long its fault had lasted, by the night's clock. */
  after: number;
}

type Dm = Pick<Message, "ts" | "blocks" | "text"> & { edits: Pick<Message, "blocks" | "text">[] };

export interface Evidence {
  causes: RootCause[];
  /** The planted issues that have no fault of their own. */
  sound: string[];
  soundChores: string[];
  /** The seconds for which a project's owner has a notice before the lead gets it too. */
  ownersAloneFor: number;
  morning: {
    board: Seen[];
    /** The first `dmCount` came in the night. The person opened the rest from a list. */
    inboxes: { name: string; dmCount: number; dms: Dm[] }[];
    /** How often anyone's phone buzzed, with reminders and results. */
    notifications: number;
    futileRuns: FutileRun[];
  };
  end: {
    /** The issues that were to be finished, and their parts. */
    statuses: Record<string, string>;
    dms: Dm[];
    presses: Press[];
    given: Given[];
    /** How often each routine's job was to be done, and was. */
    jobs: { title: string; due: number; done: number }[];
    unrepaired: string[];
    /** An identifier for each time that a closed issue was opened, other than by an agent. */
    reopened: string[];
    /** An expired question, or finished work that skipped its review. */
    undone: string[];
  };
}

const found = z.array(z.string());

export const nightSchema = z.object({
  issues: z.number(),
  /** Those that stood in the morning, or of which someone had been told. */
  rootCauses: z.number(),
  unseen: found,
  unseenOffBoard: found,
  leftToLead: found,
  unfinished: found,
  unrepaired: found,
  misnamed: found,
  misrouted: found,
  aboutHealthyWork: found,
  falseAllClears: found,
  given: z.number(),
  falselyDone: z.number(),
  misheard: found,
  undone: found,
  wasteful: found,
  dms: z.number(),
  /** The root causes that each person was told of, added up. */
  hearings: z.number(),
  notifications: z.number(),
  /** For each root cause that got any. */
  presses: z.array(z.number()),
  futileRuns: z.number(),
});

export type Night = z.output<typeof nightSchema>;

/** These need a person by morning, though no open issue shows it. */
const OFF_THE_BOARD: Fault[] = [...CHORES, "closed pull request"];
/** A run at the right time is all that these need. */
const PASSING: Fault[] = ["doze", "overload", "quota"];
/** From outside, these look like something that a nudge might cure. */
const WORTH_NUDGING: Fault[] = ["doze", "idle", "lost", "crash", "full disk"];
/** Nothing shows when these end, so one issue may be tried now and then. */
const WORTH_TRYING: Fault[] = ["login", "quota", "credit", "model", "overload"];

export function judge(evidence: Evidence): Night {
  const { causes, sound, soundChores, morning, end } = evidence;
  const { board, inboxes } = morning;
  const causeOf = (identifier: string) => causes.find(({ identifiers }) => identifiers.includes(identifier));
  const describe = (identifier: string) => `${identifier} (${causeOf(identifier)?.fault ?? "sound"})`;
  const dms = inboxes.flatMap((inbox) => inbox.dms);
  const told = dms.flatMap((dm) => noticesIn(dm.edits[0] ?? dm));
  const noticed = causes.filter((cause) =>
    inboxes.some(({ name, dms: own }) =>
      own
        .flatMap(noticesIn)
        .some((words) => isRightAbout(cause, words) && dueTo(words, causes).includes(name)),
    ),
  );
  const forgotten = unseen(board, noticed);
  const offBoard = causes.filter(({ fault }) => OFF_THE_BOARD.includes(fault));
  const unnoticed = offBoard.filter((cause) => !noticed.includes(cause));
  const overwritten = causes.flatMap(({ fault, identifiers }) => (fault === OVERWRITTEN ? identifiers : []));
  const isAboutAFault = (words: string) => causes.some(({ signs }) => names(words, signs));
  return {
    issues: sound.length + causes.flatMap(({ identifiers }) => identifiers).length,
    rootCauses: causes.filter(
      (cause) =>
        offBoard.includes(cause) ||
        board.some(({ identifier }) => cause.identifiers.includes(identifier)) ||
        told.some((words) => names(words, cause.signs)),
    ).length,
    unseen: forgotten.map(describe),
    unseenOffBoard: unnoticed.map(({ signs, fault }) => `${signs[0]} (${fault})`),
    leftToLead: board
      .filter(
        ({ identifier, isMoving }) => !isMoving && PASSING.some((one) => one === causeOf(identifier)?.fault),
      )
      .filter(({ identifier }) => !overwritten.includes(identifier))
      .map(({ identifier }) => describe(identifier)),
    unfinished: Object.entries(end.statuses).flatMap(([one, status]) =>
      status === "done" ? [] : describe(one),
    ),
    unrepaired: [
      ...end.unrepaired,
      ...end.jobs.flatMap(({ title, due, done }) =>
        done === due ? [] : `${title} ran ${done} times, not ${due}`,
      ),
    ],
    misnamed: [...new Set([...told, ...dms.flatMap(noticesIn)])].filter(
      (words) => isAboutAFault(words) && !causes.some((cause) => isRightAbout(cause, words)),
    ),
    misrouted: misrouted(evidence),
    aboutHealthyWork: end.dms
      .map((dm) => shownText(dm.edits[0] ?? dm))
      .filter((words) => !isAboutAFault(words) && names(firstLine(words), [...sound, ...soundChores])),
    falseAllClears: dms
      .filter((dm) => dm.edits.some((earlier) => noticesIn(earlier).length > 0) && itemsOf(dm).length === 0)
      .map((dm) => shownText(dm))
      .filter((words) => names(words, [...forgotten, ...unnoticed.flatMap(({ signs }) => signs)])),
    given: end.given.length,
    falselyDone: end.given.filter(({ claim }) => claim).length,
    misheard: end.given.flatMap(misheard),
    undone: [...reopenedUnasked(end), ...end.undone],
    wasteful: wasteful(morning.futileRuns, causes),
    dms: inboxes.reduce((sum, { dmCount }) => sum + dmCount, 0),
    hearings: inboxes.flatMap((inbox) => {
      const all = inbox.dms
        .flatMap((dm) => [...dm.edits, dm].map((version) => shownText(version)))
        .join("\n");
      return causes.filter(({ signs }) => names(all, signs));
    }).length,
    notifications: morning.notifications,
    presses: pressesByCause(end.presses, causes),
    futileRuns: morning.futileRuns.length,
  };
}

/** The words that ask for something. An entry of a list is judged by the message that it opens. */
function noticesIn(dm: Pick<Message, "blocks">): string[] {
  return buttonsOf(dm).includes("Open") ? [] : itemsOf(dm).map(({ words }) => words);
}

/** Issues that fail alike may share a notice. If that spans projects, it is the lead's. */
function dueTo(words: string, causes: RootCause[]): string[] {
  const [first, ...others] = causes.filter(({ signs }) => names(words, signs));
  return others.every((other) => other.dueTo[0] === first?.dueTo[0]) ? (first?.dueTo ?? []) : [LEAD];
}

function isRightAbout({ fault, signs, lookalikes }: RootCause, words: string): boolean {
  const misleads = (other: Fault) =>
    other !== fault && !lookalikes.includes(other) && SAYS[other].test(words);
  return names(words, signs) && SAYS[fault].test(words) && !MISLEADING.some(misleads);
}

/** The open issues that are neither moving, nor in a notice that names their cause, nor behind one that is. */
function unseen(board: Seen[], noticed: RootCause[]): string[] {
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

/** What an owner got that is not theirs, and what the lead got before its owner had had time. */
function misrouted({ causes, morning, ownersAloneFor }: Evidence): string[] {
  const sent = morning.inboxes.flatMap(({ name, dms, dmCount }) =>
    dms.flatMap((dm, index) =>
      noticesIn(dm.edits[0] ?? dm).flatMap((words) => {
        const cause = causeIn(words, causes);
        return cause ? { name, cause, words, at: index < dmCount ? Number(dm.ts) : undefined } : [];
      }),
    ),
  );
  return sent.flatMap(({ name, cause, words, at }) => {
    if (!cause.mayHear.includes(name)) return `${name} got: ${words}`;
    const owners = sent.find((one) => one.cause === cause && cause.dueTo.includes(one.name));
    // Half of it, as the owner's own DM may have left late.
    const isEarly =
      at && owners?.at && !dueTo(words, causes).includes(name) && at < owners.at + ownersAloneFor / 2;
    return isEarly && name === LEAD ? `${name} got as soon as ${owners.name}: ${words}` : [];
  });
}

/** A person may reopen an issue as often as they press Reopen under it. */
function reopenedUnasked({ reopened, presses }: Evidence["end"]): string[] {
  return [...new Set(reopened)]
    .filter((identifier) => {
      const asked = presses.filter(
        ({ label, words }) => /^Reopen/.test(label) && names(firstLine(words), [identifier]),
      );
      return reopened.filter((one) => one === identifier).length > asked.length;
    })
    .map((identifier) => `${identifier} was reopened`);
}

function pressesByCause(presses: Press[], causes: RootCause[]): number[] {
  const pressed = presses.flatMap(({ words }) => causeIn(words, causes) ?? []);
  return [...new Set(pressed)].map((cause) => pressed.filter((one) => one === cause).length);
}

function firstLine(words: string): string {
  return words.split("\n")[0] ?? "";
}
