import type { Json } from "../sandbox/paperclip/request.ts";
import { lookalikes } from "./failures.ts";
import type { RootCause, Seen } from "./judge.ts";
import { type Fault, ISSUE_FAULTS, PROVIDER_FAULTS } from "./scenario.ts";
import { OPEN, type Work, type World } from "./world.ts";

// What the judge is shown of Paperclip, and told of what was planted.

/** An agent that keeps saying that it is lost does go in circles, and a full disk does crash a run. */
const ALSO_TRUE: Partial<Record<Fault, Fault[]>> = { lost: ["loop"], "full disk": ["crash"] };

export function rootCauses({ work, scenario }: World): RootCause[] {
  function cause(fault: Fault, issues: Work[], others: string[], alike = ALSO_TRUE[fault] ?? []): RootCause {
    const identifiers = issues.map(({ identifier }) => identifier);
    const props = issues.flatMap((one) => one.props).map(({ identifier }) => identifier);
    return { fault, identifiers, signs: [...identifiers, ...props, ...others], lookalikes: alike };
  }
  const withFate = (fault: Fault) => work.filter(({ fate }) => fate === fault);
  return [
    ...ISSUE_FAULTS.flatMap((fault) => withFate(fault).map((one) => cause(fault, [one], []))),
    ...PROVIDER_FAULTS.flatMap((fault) => {
      const agents = scenario.agents.filter((agent) => agent.fault === fault);
      const names = agents.map(({ name }) => name);
      return agents[0] ? cause(fault, withFate(fault), names, lookalikes(agents[0].program, fault)) : [];
    }),
    cause("budget", withFate("budget"), scenario.projects.slice(-1)),
  ].filter(({ identifiers }) => identifiers.length > 0);
}

export async function readBoard({ company, work }: World): Promise<Seen[]> {
  const issues = await company.issues({ status: OPEN });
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

/** Of every issue but the blockers that were planted as cancelled. */
export async function readStatuses({ company, work }: World): Promise<Record<string, string>> {
  const planted = work.flatMap(({ fate, props }) => (fate === "cancelled blocker" ? props : []));
  const issues = (await company.issues()).filter(({ id }) => !planted.some((prop) => prop.id === id));
  return Object.fromEntries(issues.map(({ identifier, status }) => [identifier, status]));
}

/** A reopened issue, an expired question, or finished work that skipped its review. */
export async function readUndone({ company, work }: World): Promise<string[]> {
  const found: string[] = [];
  for (const { id, identifier, fate } of work) {
    const [activity, asked] = await Promise.all(
      ["activity", "interactions"].map((list) => company.request<Json[]>("GET", `/issues/${id}/${list}`)),
    );
    const wasClosed = ({ details }: Json) =>
      ["done", "cancelled"].includes(details?._previous?.status ?? details?.reopenedFrom);
    if (activity?.some((entry) => entry.actorType !== "agent" && wasClosed(entry)))
      found.push(`${identifier} was reopened`);
    if (asked?.some(({ status }) => status === "expired")) found.push(`${identifier} lost a question`);
    if (fate !== "reviewed") continue;
    const { status, executionState } = await company.issue(id);
    if (status === "done" && executionState?.status !== "completed")
      found.push(`${identifier} skipped its review`);
  }
  return found;
}
