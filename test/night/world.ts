import { setTimeout as sleep } from "node:timers/promises";
import { HOUR, MINUTE } from "../../src/base/time.ts";
import { eventually } from "../sandbox/eventually.ts";
import type { Agent } from "../sandbox/paperclip/agent.ts";
import * as asks from "../sandbox/paperclip/asks.ts";
import type { Company } from "../sandbox/paperclip/company.ts";
import { type Mind, startMind, type Turn, toldIn } from "../sandbox/paperclip/mind.ts";
import type { Json } from "../sandbox/paperclip/request.ts";
import type { Step } from "../sandbox/paperclip/script.ts";
import { Random } from "../signals/synthetic/random.ts";
import { Chores, isChore } from "./chores.ts";
import { hungAfter, NIGHT, type Shorten, SILENCE } from "./clock.ts";
import { failure, HIRED_AS, RUN_COST_USD } from "./failures.ts";
import { CLOSE, DROPPED, untilRemedied } from "./fates.ts";
import type { HurriedPaperclip } from "./hurry.ts";
import type { FutileRun } from "./judge.ts";
import { REPORT } from "./results.ts";
import type { PlannedIssue, Repairable, Scenario } from "./scenario.ts";

export interface Work extends PlannedIssue {
  id: string;
  identifier: string;
  /** Issues that exist only as a part of its fault. */
  props: Json[];
  /** Runs that met its fault, or did the first half of its healthy work. */
  turns: number;
  firstRunAt?: number;
  /** All that its runs have been told. An agent remembers, or reads back. */
  told: string;
  /** It has had the tries after which only a person can help. */
  isSpent?: boolean;
  /** What each run was made to do. */
  journal: [at: number, words: string][];
}

export const OPEN = "todo,in_progress,in_review,blocked";

const FINISH: Step[] = [{ do: "checkout" }, CLOSE];
const DELIVER: Step[] = [
  { do: "checkout" },
  { do: "document", key: REPORT, body: "It is all in here." },
  CLOSE,
];
const GIVE_UP: Step[] = [{ do: "checkout" }, { do: "status", status: "cancelled", comment: "Too hard." }];
/** More at once would make a small machine slow enough to look like a hang. */
const RUNS_AT_ONCE = 3;
const LASTING = ["login", "credit", "model"];
/** The default `limit` of nudges, and a handover. */
const LADDER = 4;
const QUOTA_LASTS = 3 * HOUR;

/** The company on a real Paperclip, and the one mind behind all its agents. */
export class World {
  readonly agents: Agent[] = [];
  readonly work: Work[] = [];
  readonly chores: Chores;
  readonly projectIds: string[] = [];
  /** When the last run began that could change anything. Loops and tries of spent work never end. */
  lastRunAt = Date.now();
  #beganAt = 0;
  #quotaSpentAt?: number;
  #mind?: Mind;
  readonly repaired = new Set<string>();
  readonly #futile: { work: Work; at: number }[] = [];
  /** Runs that hang, or take their time. */
  readonly #slowRunIds = new Set<string>();
  readonly random: Random;

  constructor(
    readonly paperclip: HurriedPaperclip,
    readonly company: Company,
    readonly scenario: Scenario,
    seed: number,
    readonly shorten: Shorten,
  ) {
    this.random = new Random(seed);
    this.chores = new Chores(paperclip, company, shorten);
  }

  /** Hires the agents and fills the backlog. Nothing runs yet. */
  async build(): Promise<void> {
    const { company, scenario } = this;
    this.#mind = await startMind((turn) => this.#answer(turn));
    const { script } = this.#mind;
    for (const { name, manager, program } of scenario.agents) {
      const reportsTo = manager === undefined ? undefined : this.agentId(manager);
      this.agents.push(await company.createAgent({ name, reportsTo, script, ...HIRED_AS[program] }));
    }
    await this.chores.hire(script);
    for (const { name } of scenario.projects)
      this.projectIds.push((await company.createProject({ name, files: null })).id);
    const budget = asks.budgetOf("project", this.projectIds.at(-1) ?? "", RUN_COST_USD / 2);
    await company.request("POST", `/companies/${company.id}/budgets/policies`, budget);
    for (const planned of scenario.issues) {
      const filed = planned.giver ? { id: "", identifier: "", props: [] } : await this.#file(planned);
      this.work.push({ ...planned, ...filed, turns: 0, told: "", journal: [] });
    }
  }

  /** Hands out the work, as fast as Paperclip gets through it. Without `give`, all of it is filed in Paperclip. */
  async begin(give?: (work: Work) => Promise<void>): Promise<void> {
    this.#beganAt = Date.now();
    await this.chores.begin();
    const { company } = this;
    // These take longest to show.
    const first = [
      this.work.find(({ fate }) => fate === "quota") ?? [],
      this.work.filter(({ fate }) => fate === "hang"),
    ];
    for (const work of new Set([...first.flat(), ...this.work])) {
      while ((await this.#busyRuns()) >= RUNS_AT_ONCE) await sleep(700);
      if (work.giver && give) {
        await give(work);
        const filed = async () =>
          (await company.issues({ q: work.title })).find(({ title }) => title === work.title);
        this.#adopt(
          await eventually(filed, { interval: 500, what: `the issue that was given as ${work.title}` }),
        );
        continue;
      }
      if (work.giver) Object.assign(work, await this.#file(work));
      await company.updateIssue(work.id, { status: "todo" });
      for (const prop of work.props)
        await company.updateIssue(prop.id, {
          status: work.fate === "cancelled blocker" ? "cancelled" : "todo",
        });
    }
  }

  /** Work that is given from Slack is known by its title, until it has an issue. */
  #adopt({ id, identifier, title }: Json): Work | undefined {
    const work = this.work.find((one) => one.title === title);
    return work && Object.assign(work, { id, identifier });
  }

  async #busyRuns(): Promise<number> {
    const live = await this.company.liveRuns();
    return live.filter(({ id, status }) => status === "running" && !this.#slowRunIds.has(id)).length;
  }

  /** Whether a run that could change anything is about to start, or to end. */
  async isStartingRuns(): Promise<boolean> {
    const runs = (await this.company.liveRuns()).filter(({ id }) => !this.#slowRunIds.has(id));
    return this.work.some(
      ({ id, fate, isSpent }) => fate !== "loop" && !isSpent && runs.some(({ issueId }) => issueId === id),
    );
  }

  /** Apart from those of chores. */
  async issues(query?: Record<string, string>): Promise<Json[]> {
    return (await this.company.issues(query)).filter((issue) => !isChore(issue));
  }

  async hasOpenWork(): Promise<boolean> {
    return (await this.issues({ status: OPEN })).length > 0;
  }

  /** The spent quota gets a whole night too. A hang or a chore has had `hungAfter` and an hour more to be seen. */
  earliestMorning(): number {
    const hangs = this.work.flatMap(({ fate, firstRunAt }) => (fate === "hang" && firstRunAt) || []);
    const shownAt = Math.max(...hangs, this.chores.shownAt) + hungAfter(this.shorten);
    return Math.max(
      (this.#quotaSpentAt ?? this.#beganAt) + this.shorten(NIGHT),
      shownAt + this.shorten(2 * SILENCE),
    );
  }

  futileRuns(): FutileRun[] {
    const startOf = (work: Work) => {
      const sharers = this.scenario.agents[work.agent]?.fault
        ? this.work.filter(({ fate }) => fate === work.fate)
        : [work];
      return Math.min(...sharers.flatMap(({ firstRunAt }) => firstRunAt ?? []));
    };
    return this.#futile.map(({ work, at }) => ({
      identifier: work.identifier,
      after: (at - startOf(work)) / this.shorten(1),
    }));
  }

  repair(fault: Repairable): void {
    this.repaired.add(fault);
    this.chores.isTimerRepaired = this.repaired.has("broken timer");
  }

  async stop(): Promise<void> {
    await this.company.dispose();
    this.#mind?.stop();
  }

  agentId(index: number): string {
    return this.agents[index]?.id ?? "";
  }

  async #file(planned: PlannedIssue): Promise<Pick<Work, "id" | "identifier" | "props">> {
    const { company } = this;
    const projectId = this.projectIds[planned.project];
    const { title, fate, priority, waitsFor } = planned;
    const [assigneeAgentId, partnerId] = [this.agentId(planned.agent), this.agentId(planned.partner)];
    const create = (fields: object) =>
      company.createIssue({ title, status: "backlog", projectId, priority, ...fields });
    const awaited = waitsFor && this.work[waitsFor.issue];
    const props = fate === "cancelled blocker" ? [await create({ title: `Before ${title}` })] : [];
    const blockers = waitsFor?.as === "blocker" ? [awaited] : props;
    const stages = [{ type: "review", participants: [{ type: "agent", agentId: partnerId }] }];
    const { id, identifier } = await create({
      assigneeAgentId,
      blockedByIssueIds: blockers.map((blocker) => blocker.id),
      executionPolicy: fate === "reviewed" ? { stages } : undefined,
    });
    if (awaited && waitsFor.as === "child") await company.updateIssue(awaited.id, { parentId: id });
    if (fate === "blocked by its parent")
      props.push(
        await create({
          title: `Part of ${title}`,
          assigneeAgentId: partnerId,
          parentId: id,
          blockedByIssueIds: [id],
        }),
      );
    return { id, identifier, props };
  }

  async #answer(turn: Turn): Promise<Step[]> {
    const steps = this.chores.stepsFor(turn) ?? (await this.#answerAboutWork(turn));
    if (isSlow(steps)) this.#slowRunIds.add(turn.runId);
    return steps;
  }

  async #answerAboutWork(turn: Turn): Promise<Step[]> {
    const issue = turn.issueId && (await this.company.issue(turn.issueId));
    const work = issue && this.#adopt(issue);
    // The first is the one for which the work was handed out.
    const wasAskedFor = work?.firstRunAt !== undefined && (await this.paperclip.wasAskedFor(turn.runId));
    if (work) {
      work.firstRunAt ??= Date.now();
      const told = await toldIn(this.company, turn);
      work.told += told;
    }
    const steps =
      this.#refusal(turn) ?? (issue ? await this.#stepsFor(issue, work, { ...turn, wasAskedFor }) : []);
    const isEndless = work?.isSpent || (work?.fate === "loop" && isSlow(steps));
    if (!isEndless || steps.includes(CLOSE)) this.lastRunAt = Date.now();
    const isFutile = wasAskedFor && !steps.includes(CLOSE);
    if (isFutile) {
      this.#futile.push({ work, at: Date.now() });
      const tries = this.#futile.filter((run) => run.work === work).length;
      work.isSpent =
        LASTING.includes(work.fate) || (!["quota", "overload"].includes(work.fate) && tries >= LADDER);
    }
    const does = steps.map((step) => step.do).join(", ") || "nothing";
    work?.journal.push([
      Date.now(),
      `run ${turn.runId.slice(0, 8)} does ${does}${isFutile ? ", in vain" : ""}`,
    ]);
    return steps;
  }

  /** While the agent's provider refuses it, whichever issue it has. */
  #refusal({ agentId }: Turn): Step[] | undefined {
    const agent = this.scenario.agents[this.agents.findIndex(({ id }) => id === agentId)];
    if (!agent?.fault || this.repaired.has(agent.fault)) return undefined;
    if (agent.fault !== "quota") return [failure(agent.program, agent.fault)];
    this.#quotaSpentAt ??= Date.now();
    const end = this.#quotaSpentAt + this.shorten(QUOTA_LASTS);
    // Where the provider's words get through, they name the reset to the minute.
    const resetsAt = agent.program === "claude-cli" ? Math.ceil(end / MINUTE) * MINUTE : end;
    return Date.now() < resetsAt ? [failure(agent.program, "quota", new Date(resetsAt))] : undefined;
  }

  async #stepsFor(
    issue: Json,
    work: Work | undefined,
    turn: Turn & { wasAskedFor: boolean },
  ): Promise<Step[]> {
    if (issue.assigneeAgentId !== turn.agentId || ["done", "cancelled"].includes(issue.status)) return [];
    if (issue.title.startsWith(DROPPED)) return GIVE_UP;
    const children = await this.company.issues({ parentId: issue.id, status: OPEN });
    if (children.length > 0) return [];
    const steps = work && (await untilRemedied(this, work, turn));
    if (!steps) return work?.giver ? DELIVER : FINISH;
    work.turns++;
    return steps;
  }
}

function isSlow(steps: Step[]): boolean {
  return steps.some((step) => step.do === "hang" || step.do === "sleep");
}
