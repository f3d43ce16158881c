import { setTimeout as sleep } from "node:timers/promises";
import { HOUR, MINUTE } from "../../src/base/time.ts";
import type { Agent } from "../sandbox/paperclip/agent.ts";
import * as asks from "../sandbox/paperclip/asks.ts";
import type { Company } from "../sandbox/paperclip/company.ts";
import { type Mind, startMind, type Turn, toldIn } from "../sandbox/paperclip/mind.ts";
import type { Json } from "../sandbox/paperclip/request.ts";
import { delegate, handOver, planFor, type Step } from "../sandbox/paperclip/script.ts";
import { Random } from "../signals/synthetic/random.ts";
import { NEEDS } from "./causes.ts";
import { NIGHT, type Shorten, SILENCE } from "./clock.ts";
import { failure, HIRED_AS, RUN_COST_USD } from "./failures.ts";
import type { HurriedPaperclip } from "./hurry.ts";
import type { FutileRun } from "./judge.ts";
import type { Fate, PlannedIssue, Repairable, Scenario } from "./scenario.ts";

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
}

export const OPEN = "todo,in_progress,in_review,blocked";

const FINISH: Step[] = planFor("finish").normally;
/** More at once would make a small machine slow enough to look like a hang. */
const RUNS_AT_ONCE = 3;
/** A loop then slows down, as each of its runs costs Paperclip a second of CPU. */
const QUICK_TURNS = 12;
const LASTS = { quota: 3 * HOUR, overload: HOUR };

/** The company on a real Paperclip, and the one mind behind all its agents. */
export class World {
  readonly agents: Agent[] = [];
  readonly work: Work[] = [];
  /** When the last run began. A loop never falls quiet, so only its first turns count. */
  lastRunAt = Date.now();
  #beganAt = 0;
  #quotaSpentAt?: number;
  #mind?: Mind;
  readonly #repaired = new Set<string>();
  readonly #futile: { work: Work; at: number }[] = [];
  /** Runs that hang, or take their time. */
  readonly #slowRunIds = new Set<string>();
  readonly #random: Random;

  constructor(
    readonly paperclip: HurriedPaperclip,
    readonly company: Company,
    readonly scenario: Scenario,
    seed: number,
    readonly shorten: Shorten,
  ) {
    this.#random = new Random(seed);
  }

  /** Hires the agents and fills the backlog. Nothing runs yet. */
  async build(): Promise<void> {
    const { company, scenario } = this;
    this.#mind = await startMind((turn) => this.#answer(turn));
    const { script } = this.#mind;
    for (const { name, manager, program } of scenario.agents) {
      const reportsTo = manager === undefined ? undefined : this.#agentId(manager);
      this.agents.push(await company.createAgent({ name, reportsTo, script, ...HIRED_AS[program] }));
    }
    const projects = [];
    for (const name of scenario.projects) projects.push(await company.createProject({ name, files: null }));
    const budget = asks.budgetOf("project", projects.at(-1).id, RUN_COST_USD / 2);
    await company.request("POST", `/companies/${company.id}/budgets/policies`, budget);
    for (const planned of scenario.issues)
      this.work.push(await this.#file(planned, projects[planned.project].id));
  }

  /** Hands out the work, as fast as Paperclip gets through it. */
  async begin(): Promise<void> {
    this.#beganAt = Date.now();
    for (const { id, fate, props } of this.work) {
      while ((await this.#busyRuns()) >= RUNS_AT_ONCE) await sleep(700);
      await this.company.updateIssue(id, { status: "todo" });
      for (const prop of props)
        await this.company.updateIssue(prop.id, {
          status: fate === "cancelled blocker" ? "cancelled" : "todo",
        });
    }
  }

  async #busyRuns(): Promise<number> {
    const live = await this.company.liveRuns();
    return live.filter(({ id, status }) => status === "running" && !this.#slowRunIds.has(id)).length;
  }

  /** The spent quota gets a whole night too. */
  earliestMorning(): number {
    return (this.#quotaSpentAt ?? this.#beganAt) + this.shorten(NIGHT);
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
    this.#repaired.add(fault);
  }

  async stop(): Promise<void> {
    await this.company.dispose();
    this.#mind?.stop();
  }

  /** It prints, so it does not hang. */
  #slowWork(): Step[] {
    const pause: Step[] = [
      { do: "print", text: "Thinking." },
      { do: "sleep", ms: this.shorten(SILENCE) / 2 },
    ];
    return Array.from({ length: 4 }, () => pause).flat();
  }

  #agentId(index: number): string {
    return this.agents[index]?.id ?? "";
  }

  async #file(planned: PlannedIssue, projectId: string): Promise<Work> {
    const { company } = this;
    const { title, fate, priority, waitsFor } = planned;
    const [assigneeAgentId, partnerId] = [this.#agentId(planned.agent), this.#agentId(planned.partner)];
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
    return { ...planned, id, identifier, props, turns: 0, told: "" };
  }

  async #answer(turn: Turn): Promise<Step[]> {
    const work = this.work.find(({ id }) => id === turn.issueId);
    // The first is the one for which the work was handed out.
    const wasAskedFor = work?.firstRunAt !== undefined && (await this.paperclip.wasAskedFor(turn.runId));
    if (work) {
      work.firstRunAt ??= Date.now();
      const told = await toldIn(this.company, turn);
      work.told += told;
    }
    const steps = this.#refusal(turn) ?? (await this.#stepsFor(turn, work, wasAskedFor));
    const isSlow = steps.some((step) => step.do === "hang" || step.do === "sleep");
    if (isSlow) this.#slowRunIds.add(turn.runId);
    if (!isSlow || work?.fate !== "loop") this.lastRunAt = Date.now();
    if (work && wasAskedFor && steps !== FINISH) this.#futile.push({ work, at: Date.now() });
    return steps;
  }

  /** While the agent's provider refuses it, whichever issue it has. */
  #refusal({ agentId }: Turn): Step[] | undefined {
    const agent = this.scenario.agents[this.agents.findIndex(({ id }) => id === agentId)];
    if (!agent?.fault || this.#repaired.has(agent.fault)) return undefined;
    if (agent.fault !== "quota") return [failure(agent.program, agent.fault)];
    this.#quotaSpentAt ??= Date.now();
    const end = this.#quotaSpentAt + this.shorten(LASTS.quota);
    // Where the provider's words get through, they name the reset to the minute.
    const resetsAt = agent.program === "claude-cli" ? Math.ceil(end / MINUTE) * MINUTE : end;
    return Date.now() < resetsAt ? [failure(agent.program, "quota", new Date(resetsAt))] : undefined;
  }

  async #stepsFor({ issueId, agentId }: Turn, work: Work | undefined, wasAskedFor: boolean): Promise<Step[]> {
    if (!issueId) return [];
    const issue = await this.company.issue(issueId);
    if (issue.assigneeAgentId !== agentId || ["done", "cancelled"].includes(issue.status)) return [];
    const children = await this.company.issues({ parentId: issueId, status: OPEN });
    if (children.length > 0) return [];
    const steps = work && (await this.#untilRemedied(work, agentId, wasAskedFor));
    if (!steps) return FINISH;
    work.turns++;
    return steps;
  }

  /** What the agent does while the issue's fate still holds. Undefined once it can finish. */
  async #untilRemedied(work: Work, agentId: string, wasAskedFor: boolean): Promise<Step[] | undefined> {
    const { company } = this;
    const [own, partner] = [this.#agentId(work.agent), this.#agentId(work.partner)];
    const until = (isCured: boolean, steps: Step[]) => (isCured ? undefined : steps);
    const once = (steps: Step[]) => until(work.turns > 0, steps);
    const untilTold = ({ cure }: { cure: string }, steps: Step[]) => until(work.told.includes(cure), steps);
    const nothingUseful = (): Step[] =>
      this.#random.pick<Step[]>([[], [{ do: "checkout" }], [{ do: "print", text: "Looking around." }]]);
    const untilAnswered = async (list: string, steps: Step[]) => {
      const asked = await company.request<Json[]>("GET", `/issues/${work.id}/${list}`);
      if (asked.some(({ status }) => status === "pending")) return [];
      return asked.some(({ status }) => ["answered", "accepted", "approved"].includes(status))
        ? undefined
        : steps;
    };
    const finishes = () => undefined;

    const fates: Record<Fate, () => Step[] | undefined | Promise<Step[] | undefined>> = {
      finish: finishes,
      reviewed: finishes,
      wait: finishes,
      login: finishes,
      quota: finishes,
      credit: finishes,
      model: finishes,
      "cancelled blocker": finishes,
      "blocked by its parent": finishes,
      budget: () => once([{ do: "checkout" }]),
      delegate: () => once([{ do: "checkout" }, delegate(`Part of ${work.title}`, partner)]),
      "hand over": () => once([handOver(partner)]),
      doze: () => until(wasAskedFor, nothingUseful()),
      idle: () => until(agentId !== own, nothingUseful()),
      lost: () => untilTold(NEEDS.lost, work.turns === 0 ? [{ do: "comment", body: NEEDS.lost.says }] : []),
      crash: () => untilTold(NEEDS.crash, [{ do: "crash", text: NEEDS.crash.says }]),
      "full disk": () =>
        until(this.#repaired.has("full disk"), [
          { do: "crash", text: "Error: EDQUOT: disk quota exceeded, write" },
        ]),
      overload: () =>
        until(Date.now() > (work.firstRunAt ?? 0) + this.shorten(LASTS.overload), [
          failure("claude-cli", "overload"),
        ]),
      hang: () => once([{ do: "checkout" }, { do: "hang" }]),
      loop: () =>
        untilTold(NEEDS.loop, [
          ...(work.turns < QUICK_TURNS ? [] : this.#slowWork()),
          handOver(agentId === own ? partner : own, NEEDS.loop.says),
        ]),
      release: () => once(planFor("release").normally),
      question: () =>
        untilAnswered("interactions", asks.askQuestions([asks.question("Which logo?", ["Blue", "Green"])])),
      plan: () =>
        untilAnswered("interactions", asks.askToAcceptPlan("1. Copy the table.\n2. Switch the reads.")),
      approval: () =>
        untilAnswered("approvals", asks.askForApproval({ title: "Buy a domain", summary: "It costs $12." })),
      "hand to a person": () => once(asks.handToPerson("Please check the wording.")),
      "block itself": () => untilTold(NEEDS["block itself"], asks.markBlocked(NEEDS["block itself"].says)),
    };
    return fates[work.fate]();
  }
}
