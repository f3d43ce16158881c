import pLimit from "p-limit";
import { plural } from "../base/text.ts";
import { DAY, formatUtc, later, latest } from "../base/time.ts";
import { agentRuns, MOST_RUNS } from "../board/agent-runs.ts";
import { type Agent, skipsIdleRuns, unavailability } from "../paperclip/agents.ts";
import { usageWords } from "../paperclip/costs.ts";
import { type ListedRun, listIssuesOfRun } from "../paperclip/runs.ts";
import { agentOf, isAllowed, keyOf, type Survey, type Waste } from "./waste.ts";

const IDLE_RUNS = 20;
/** Whether a run wrote on an issue takes a request. A first start spreads those over its turns. */
const LOOKS_PER_TURN = 300;
const AT_ONCE = 4;

/** The key under which a press of Skip idle runs is kept. */
export function skipKey(agentId: string): string {
  return `waste:skip:${agentId}`;
}

export async function findIdleTimers(survey: Survey): Promise<Waste[]> {
  const found: Waste[] = [];
  let looks = 0;
  for (const agent of survey.agents) {
    const about = { kind: "idle", id: agent.id } as const;
    const from = isAllowed(survey, about) ? undefined : countsFrom(survey, agent);
    if (!from) continue;
    const stands = survey.standing.has(keyOf(about));
    if (looks > LOOKS_PER_TURN && !stands) continue;
    // A count that hovers about the limit would otherwise make a new DM each time.
    const least = stands ? IDLE_RUNS / 2 : IDLE_RUNS;
    const all = await agentRuns(survey, agent);
    const unnamed = all.filter((run) => run.createdAt > from && mayBeIdle(run));
    if (unnamed.length < least) continue;
    const unread = unnamed.filter(({ id }) => !survey.seen.served.has(id));
    await pLimit(AT_ONCE).map(unread, async ({ id }) =>
      survey.seen.served.set(id, (await listIssuesOfRun(survey.paperclip, id)).length > 0),
    );
    looks += unread.length;
    const idle = unnamed.filter(({ id }) => !survey.seen.served.get(id));
    if (idle.length >= least)
      found.push({ ...about, ...wordsOf(survey, agent, idle, all.length >= MOST_RUNS) });
  }
  return found;
}

/** Undefined if its timer starts no idle runs. Not every release obeys the setting, so a press is followed up. */
function countsFrom({ now, allowances }: Survey, agent: Agent): Date | undefined {
  const why = unavailability(agent);
  if (agent.runtimeConfig?.heartbeat?.enabled !== true || (why && why !== "wakes_off")) return undefined;
  const dayAgo = later(now(), -DAY);
  if (!skipsIdleRuns(agent)) return dayAgo;
  const pressedAt = allowances.get(skipKey(agent.id))?.at;
  return pressedAt && latest(pressedAt, dayAgo);
}

/** A timer's runs that fail are another trouble, with another notice. */
function mayBeIdle({ invocationSource, status, contextSnapshot }: ListedRun): boolean {
  return invocationSource === "timer" && status === "succeeded" && !contextSnapshot?.issueId;
}

function wordsOf(
  survey: Survey,
  agent: Agent,
  idle: ListedRun[],
  isCut: boolean,
): Omit<Waste, "kind" | "id"> {
  const { name } = agentOf(survey, agent.id);
  const since = idle.at(-1)?.createdAt ?? survey.now();
  const sum = (figure: "costUsd" | "tokens"): number => idle.reduce((total, run) => total + run[figure], 0);
  const used = usageWords({ cents: 100 * sum("costUsd"), tokens: sum("tokens") });
  const isPastRemedy = skipsIdleRuns(agent);
  return {
    ...{ agent: { id: agent.id, name }, since, isPastRemedy },
    summary: `${name} keeps waking up with nothing to do`,
    story: `Its timer has started ${isCut ? "at least " : ""}${plural(idle.length, "run")} since ${formatUtc(since)} that worked on no issue${used && ` (${used})`}.`,
    advice: isPastRemedy
      ? "It is set to skip idle runs, but Paperclip still starts them. Slow its timer down in Paperclip, or turn it off."
      : "With Skip idle runs, the timer wakes it only while it has an issue to work on.",
  };
}
