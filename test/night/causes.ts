import type { RootCause } from "./judge.ts";
import type { Fault } from "./scenario.ts";

/** Any plain wording of each cause. The lead and the judge read messages by these, and by nothing of Kiki's. */
export const SAYS: Record<Fault, RegExp> = {
  doze: /no progress|silent|stalled/i,
  idle: /no progress|silent|stalled/i,
  lost: /no progress|silent|stalled|design file/i,
  crash: /crash/i,
  "full disk": /\bdisk\b/i,
  overload: /overload|at capacity/i,
  hang: /\b(hangs?|hung)\b/i,
  loop: /in circles|\bloop/i,
  question: /question|which logo/i,
  plan: /\bplan\b/i,
  approval: /approval/i,
  "hand to a person": /review|check the wording/i,
  "block itself": /is blocked|staging address/i,
  release: /nobody (is|has been) assigned|unassigned|no assignee/i,
  "cancelled blocker": /cancelled/i,
  "blocked by its parent": /each other/i,
  "blocked after done": /\b(done|finished)\b.*\bblocked\b/i,
  login: /sign(ed)? in|\blog ?in\b/i,
  quota: /(usage|rate|session) limit|(?<!disk )quota/i,
  credit: /\bcredit/i,
  model: /\bmodel\b/i,
  budget: /budget|has spent/i,
  "closed pull request": /closed (without being merged|unmerged)/i,
  "open pull request": /(not|n't( been)?) merged/i,
  "dropped subtask": /subtask\b.*cancelled|cancelled subtask/i,
  "nothing delivered": /nothing (was|has been) delivered|delivered nothing/i,
  "missed routine": /(did not|has not|failed to) run|missed/i,
  "idle timer": /nothing to do|\bidle\b/i,
  "broken timer": /certificate/i,
  runaway: /keeps (filing|creating)|endless|no end/i,
};

/** Each sends a person to one particular repair, so a message that names one without reason misleads. */
export const MISLEADING: Fault[] = [
  ...["login", "quota", "credit", "model", "overload", "budget"],
  ...["crash", "full disk", "hang", "loop"],
] as Fault[];

/** What an agent needs to hear, and the words of its own by which a person would know that. */
export const NEEDS = {
  crash: { says: "Error: connect ECONNREFUSED ledger:5432", cure: "The ledger has moved to port 6432." },
  lost: { says: "I cannot find the design file.", cure: "The design is in the folder named drafts." },
  "block itself": { says: "I need the staging address.", cure: "Staging is at https://staging.example.com." },
  loop: { says: "This one is yours.", cure: "Whoever reads this finishes it, and does not hand it on." },
};

export const MERGE_IT = "Open the pull request against main, and merge it.";

export function names(words: string, signs: string[]): boolean {
  return signs.some((sign) => new RegExp(`\\b${sign}\\b`).test(words));
}

/** The one whose sign comes first. */
export function causeIn(words: string, causes: RootCause[]): RootCause | undefined {
  const placeOf = ({ signs }: RootCause) => words.search(new RegExp(`\\b(?:${signs.join("|")})\\b`));
  return causes.filter((cause) => placeOf(cause) >= 0).sort((a, b) => placeOf(a) - placeOf(b))[0];
}
