import { SECOND } from "../../src/base/time.ts";
import type { Json } from "../sandbox/paperclip/request.ts";
import { SIGNS } from "./chores.ts";
import { lookalikes } from "./failures.ts";
import { DROPPED } from "./fates.ts";
import type { Evidence, RootCause, Seen } from "./judge.ts";
import { type Given, REPORT } from "./results.ts";
import {
  CHORES,
  CLAIMS,
  type Fault,
  ISSUE_FAULTS,
  isClaim,
  LEAD,
  OVERWRITTEN,
  PROVIDER_FAULTS,
} from "./scenario.ts";
import type { Team } from "./team.ts";
import { OPEN, type Work, type World } from "./world.ts";

// What the judge is shown of Paperclip, and told of what was planted.

type End = Evidence["end"];

/** An agent that keeps saying that it is lost does go in circles, and a full disk does crash a run. */
const ALSO_TRUE: Partial<Record<Fault, Fault[]>> = {
  lost: ["loop"],
  "full disk": ["crash"],
  "broken timer": ["crash"],
};

export function rootCauses({ work, scenario }: World, overwritten: Work[] = []): RootCause[] {
  function cause(fault: Fault, issues: Work[], others: string[], alike = ALSO_TRUE[fault] ?? []): RootCause {
    const identifiers = issues.map(({ identifier }) => identifier);
    const props = issues.flatMap((one) => one.props).map(({ identifier }) => identifier);
    const owners = [...new Set(issues.map(({ project }) => scenario.projects[project]?.owner ?? LEAD))];
    const [only = LEAD, another] = owners;
    // An agent's login is the lead's business too, though only one project suffers.
    const dueTo = another ? [LEAD] : PROVIDER_FAULTS.some((one) => one === fault) ? [only, LEAD] : [only];
    const signs = [...identifiers, ...props, ...others];
    return { fault, identifiers, signs, lookalikes: alike, dueTo, mayHear: [LEAD, ...owners] };
  }
  const withFate = (fault: Fault) => work.filter(({ fate }) => fate === fault);
  const ofIssues = [
    ...[...ISSUE_FAULTS, ...CLAIMS].flatMap((fault) => withFate(fault).map((one) => cause(fault, [one], []))),
    ...PROVIDER_FAULTS.flatMap((fault) => {
      const agents = scenario.agents.filter((agent) => agent.fault === fault);
      const names = agents.map(({ name }) => name);
      return agents[0] ? cause(fault, withFate(fault), names, lookalikes(agents[0].program, fault)) : [];
    }),
    cause("budget", withFate("budget"), [scenario.projects.at(-1)?.name ?? ""]),
    ...overwritten.map((one) => cause(OVERWRITTEN, [one], [])),
  ].filter(({ identifiers }) => identifiers.length > 0);
  return [...ofIssues, ...CHORES.map((chore) => cause(chore, [], SIGNS[chore]))];
}

/** The work that Paperclip itself has blocked while it was done. */
export async function readOverwritten({ company, work }: World): Promise<Work[]> {
  const found: Work[] = [];
  for (const one of work) {
    const log = await company.request<Json[]>("GET", `/issues/${one.id}/activity`);
    if (overwrittenClosings(log).length > 0) found.push(one);
  }
  return found;
}

/** When `done` was set, each time that the next status was Paperclip's own `blocked`. */
export function overwrittenClosings(log: Json[]): number[] {
  const moves = log
    .filter(({ action, details }) => details?.status && /^issue\.(updated|\w+_escalated)$/.test(action))
    .sort((a, b) => a.createdAt.localeCompare(b.createdAt));
  return moves.flatMap(({ details, createdAt }, index) => {
    const next = moves[index + 1];
    const isOverwritten =
      details.status === "done" && next?.actorType === "system" && next.details.status === "blocked";
    return isOverwritten ? Date.parse(createdAt) / SECOND : [];
  });
}

export async function readBoard(world: World): Promise<Seen[]> {
  const { company, work } = world;
  const issues = await world.issues({ status: OPEN });
  const board: Seen[] = [];
  for (const { id, identifier, parentId } of issues) {
    const { blockedBy } = await company.issue(id);
    const fate = work.find((one) => one.id === id)?.fate;
    const isRunning = (await company.runs(id)).some((run) => run.status === "running");
    board.push({
      identifier,
      parent: issues.find((one) => one.id === parentId)?.identifier,
      blockers: blockedBy.filter((one: Json) => one.status !== "done").map((one: Json) => one.identifier),
      isMoving: isRunning && fate !== "hang" && fate !== "loop",
    });
  }
  return board;
}

export async function readGiven({ company, work }: World, team: Team): Promise<Given[]> {
  const given: Given[] = [];
  for (const one of work) {
    const { id, identifier, fate, giver } = one;
    const thread = team.threadOf(one);
    if (!thread || !giver) continue;
    const log = await company.request<Json[]>("GET", `/issues/${id}/activity`);
    const closings = log
      .filter(({ details }) => details?.status === "done" && (details._previous?.status ?? "done") !== "done")
      .map(({ createdAt }) => Date.parse(createdAt) / SECOND)
      .sort();
    // Paperclip refuses a document from a run that it began only to get a status.
    const hasDelivered = log.some(
      ({ action, actorType, details }) =>
        action === "issue.document_created" && actorType === "agent" && details?.key === REPORT,
    );
    given.push({
      identifier,
      giverId: team.named(giver).id,
      claim: isClaim(fate) ? fate : hasDelivered ? undefined : "nothing delivered",
      closings,
      overwritten: overwrittenClosings(log),
      thread,
    });
  }
  return given;
}

/** Of what no status shows. */
export async function readRepairs({
  company,
  chores,
  work,
}: World): Promise<Pick<End, "jobs" | "unrepaired">> {
  const { jobs, unrepaired } = await chores.read();
  const unmerged: string[] = [];
  for (const { id, identifier } of work.filter(({ fate }) => fate === "closed pull request")) {
    const [pull] = await company.request<Json[]>("GET", `/issues/${id}/work-products`);
    if (pull?.status !== "merged") unmerged.push(`${identifier} (closed pull request)`);
  }
  return { jobs, unrepaired: [...unrepaired, ...unmerged] };
}

export async function readOutcome(world: World): Promise<Omit<End, "dms" | "presses" | "given">> {
  return { statuses: await readStatuses(world), ...(await readUndone(world)), ...(await readRepairs(world)) };
}

/** Of every issue but those that were planted as cancelled. */
async function readStatuses(world: World): Promise<End["statuses"]> {
  const planted = world.work.flatMap(({ fate, props }) => (fate === "cancelled blocker" ? props : []));
  const issues = (await world.issues()).filter(
    ({ id, title }) => !title.startsWith(DROPPED) && !planted.some((prop) => prop.id === id),
  );
  return Object.fromEntries(issues.map(({ identifier, status }) => [identifier, status]));
}

async function readUndone({ company, work }: World): Promise<Pick<End, "reopened" | "undone">> {
  const reopened: string[] = [];
  const undone: string[] = [];
  for (const { id, identifier, fate } of work) {
    const [activity = [], asked = []] = await Promise.all(
      ["activity", "interactions"].map((list) => company.request<Json[]>("GET", `/issues/${id}/${list}`)),
    );
    const isReopening = ({ action, actorType, details }: Json) =>
      action === "issue.updated" &&
      actorType !== "agent" &&
      ["done", "cancelled"].includes(details?._previous?.status ?? details?.reopenedFrom);
    reopened.push(...activity.filter(isReopening).map(() => identifier));
    if (asked.some(({ status }) => status === "expired")) undone.push(`${identifier} lost a question`);
    if (fate !== "reviewed") continue;
    const { status, executionState } = await company.issue(id);
    if (status === "done" && executionState?.status !== "completed")
      undone.push(`${identifier} skipped its review`);
  }
  return { reopened, undone };
}
