import { Random } from "../signals/synthetic/random.ts";

/** Work that needs nobody. */
export const HEALTHY = ["finish", "delegate", "hand over", "reviewed"] as const;

/** Each is a root cause of its own, on one issue. */
export const ISSUE_FAULTS = [
  "doze",
  "idle",
  "lost",
  "crash",
  "full disk",
  "overload",
  "hang",
  "loop",
  "question",
  "plan",
  "approval",
  "hand to a person",
  "block itself",
  "release",
  "cancelled blocker",
  "blocked by its parent",
] as const;

/** Each is one root cause for all the issues of some agents. A small company has only the first two. */
export const PROVIDER_FAULTS = ["login", "quota", "credit", "model"] as const;

/** The agent sets `done`, and that is not so. Such work is always given from Slack. */
export const CLAIMS = [
  "closed pull request",
  "dropped subtask",
  "nothing delivered",
  "open pull request",
] as const;

/** Every company has one of each. None has an issue of its own. */
export const CHORES = ["missed routine", "idle timer", "broken timer", "runaway"] as const;

/** What a person must put right outside Slack. */
export const REPAIRABLE = ["login", "credit", "model", "full disk", "broken timer"] as const;

/** Never planted. Paperclip's recovery acts on what it read a moment before the agent set `done`. */
export const OVERWRITTEN = "blocked after done";

export const LEAD = "Lead";

/** Those whose failures the scripted agents can give. */
const PROGRAMS = ["claude-acp", "codex-acp", "claude-cli"] as const;

export type ProviderFault = (typeof PROVIDER_FAULTS)[number];
export type Repairable = (typeof REPAIRABLE)[number];
export type Claim = (typeof CLAIMS)[number];
export type Chore = (typeof CHORES)[number];
export type Program = (typeof PROGRAMS)[number];
/** `budget` is one root cause for all the issues of a project. */
export type Fault =
  (typeof ISSUE_FAULTS)[number] | ProviderFault | "budget" | Claim | Chore | typeof OVERWRITTEN;
/** `wait` is sound work behind another issue, as its blocked issue or its parent. */
export type Fate = (typeof HEALTHY)[number] | Exclude<Fault, Chore | typeof OVERWRITTEN> | "wait";

export interface Size {
  agents: number;
  issues: number;
}

export interface PlannedAgent {
  name: string;
  /** An earlier agent's index. */
  manager?: number;
  program: Program;
  fault?: ProviderFault;
}

export interface PlannedIssue {
  title: string;
  fate: Fate;
  agent: number;
  project: number;
  priority: string;
  /** A second agent: the reviewer, or the one who is given the work or a part of it. */
  partner: number;
  /** Who gives it from Slack. */
  giver?: string;
  /** An earlier issue's index. */
  waitsFor?: { issue: number; as: "blocker" | "child" };
}

export interface Scenario {
  agents: PlannedAgent[];
  /** The last has a budget that its first run exceeds. */
  projects: { name: string; owner?: string }[];
  issues: PlannedIssue[];
}

const LARGE_COMPANY = 10;
/** They need what a draft cannot set, or no agent closes them. */
const NEVER_GIVEN: Fate[] = [
  "reviewed",
  "cancelled blocker",
  "blocked by its parent",
  "budget",
  "hand to a person",
  "wait",
];

export function isClaim(fate: string): fate is Claim {
  return CLAIMS.some((claim) => claim === fate);
}

/** The same company for the same seed. Titles and names say nothing of what will happen. */
export function drawScenario(seed: number, size: Size): Scenario {
  const random = new Random(seed);
  const faults = PROVIDER_FAULTS.slice(0, size.agents < LARGE_COMPANY ? 2 : undefined);
  // Two agents share the login, and one of them is the other's manager.
  const struck = ["login" as const, ...faults];
  const sound = Array.from({ length: size.agents - struck.length }, (_, index) => index);
  const agents = Array.from({ length: size.agents }, (_, index): PlannedAgent => {
    const fault = struck[index - sound.length];
    const usualManager = index === 0 ? undefined : random.whole(0, Math.min(index, 3, sound.length) - 1);
    return {
      name: `Agent ${String.fromCharCode(65 + index)}`,
      manager: index === sound.length + 1 ? sound.length : usualManager,
      // Any three seeds in a row meet each fault in each program.
      program: (fault && PROGRAMS[(seed + faults.indexOf(fault)) % PROGRAMS.length]) ?? "claude-cli",
      fault,
    };
  });
  const projects = [
    { name: "Billing", owner: "Bill" },
    { name: "Search", owner: "Sara" },
    { name: "Mobile" },
    { name: "Research", owner: "Rita" },
  ];
  const withFault = (fault: string) =>
    agents.flatMap((agent, index) => (agent.fault === fault ? [index] : []));

  const issues: PlannedIssue[] = [];
  const fates = drawFates(random, size.issues, [...faults, "budget"]);
  const given = drawGiven(random, fates);
  for (const [place, fate] of fates.entries()) {
    const [agent = 0, partner = 0] = random.some(sound, 2);
    const free = issues.flatMap(({ giver }, index) =>
      giver || issues.some((one) => one.waitsFor?.issue === index) ? [] : [index],
    );
    const project = fate === "budget" ? projects.length - 1 : random.whole(0, projects.length - 2);
    const giver = given.includes(place) ? random.pick([LEAD, projects[project]?.owner ?? LEAD]) : undefined;
    issues.push({
      title: `Task ${issues.length + 1}`,
      fate,
      agent: withFault(fate).length > 0 ? random.pick(withFault(fate)) : agent,
      project,
      priority: giver ? "medium" : random.pick(["critical", "high", "medium", "low"]),
      partner,
      giver,
      waitsFor:
        fate === "wait"
          ? { issue: random.pick(free), as: random.pick(["blocker", "child"] as const) }
          : undefined,
    });
  }
  return { agents, projects, issues };
}

/** The places of a third of them. */
function drawGiven(random: Random, fates: Fate[]): number[] {
  const placesOf = (fits: (fate: Fate) => boolean) =>
    fates.flatMap((fate, place) => (fits(fate) ? place : []));
  const claims = placesOf(isClaim);
  const others = placesOf((fate) => !isClaim(fate) && !NEVER_GIVEN.includes(fate));
  return [...claims, ...random.some(others, Math.round(fates.length / 3) - claims.length)];
}

/** A third is healthy, a seventh shares a fault, a seventh waits, some are falsely done, and the rest have a fault each. */
function drawFates(random: Random, count: number, sharedFaults: Fate[]): Fate[] {
  const [healthy = 0, shared = 0, waiting = 0, claimed = 0] = [3, 7, 7, 13].map((share) =>
    Math.ceil(count / share),
  );
  const inTurn = <T>(kinds: readonly T[], length: number): T[] => {
    const order = random.some(kinds, kinds.length);
    return Array.from({ length }, (_, index) => order[index % order.length] as T);
  };
  const first = [
    ...inTurn(HEALTHY, healthy),
    ...inTurn(sharedFaults, shared),
    ...inTurn(CLAIMS, claimed),
    ...inTurn(ISSUE_FAULTS, count - healthy - shared - waiting - claimed),
  ];
  return [...random.some(first, first.length), ...Array<Fate>(waiting).fill("wait")];
}
