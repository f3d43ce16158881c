import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { MINUTE } from "../../src/base/time.ts";
import type { Agent } from "../sandbox/paperclip/agent.ts";
import * as asks from "../sandbox/paperclip/asks.ts";
import type { Company } from "../sandbox/paperclip/company.ts";
import type { Json } from "../sandbox/paperclip/request.ts";
import {
  delegate,
  handOver,
  loginExpired,
  planFor,
  quotaSpent,
  type Step,
} from "../sandbox/paperclip/script.ts";
import { Random } from "../signals/synthetic/random.ts";
import type { Fate, PlannedIssue, Scenario } from "./scenario.ts";

export interface Work extends PlannedIssue {
  id: string;
  identifier: string;
  /** Issues that exist only as a part of its fault. */
  props: Json[];
  /** Runs that met its fault, or did the first half of its healthy work. */
  turns: number;
}

interface Run {
  runId: string;
  issueId?: string;
  agentId: string;
  nudged: boolean;
}

export const OPEN = "todo,in_progress,in_review,blocked";

const RUN_COST_USD = 1;
const FINISH: Step[] = planFor("finish").normally;
/** More at once would make a small machine slow enough to look like a hang. */
const RUNS_AT_ONCE = 3;
/** A loop then slows down, as each of its runs costs Paperclip a second of CPU. */
const QUICK_TURNS = 12;

/** The company on a real Paperclip, and the one mind behind all its agents. */
export class World {
  readonly agents: Agent[] = [];
  readonly work: Work[] = [];
  /** Each run that a comment of Kiki's caused, and whether it finished its issue. */
  readonly nudgedRuns: { progress: boolean }[] = [];
  /** When the last run began. A loop never falls quiet, so only its first turns count. */
  lastRunAt = Date.now();
  morning?: Date;
  #isLoginRenewed = false;
  /** Runs that hang, or take their time. */
  readonly #slowRunIds = new Set<string>();
  readonly #random: Random;
  readonly #server = createServer(async (request, response) => {
    const steps = await this.#answer((await json(request)) as Run).catch(() => []);
    response.end(JSON.stringify(steps));
  });

  constructor(
    readonly company: Company,
    readonly scenario: Scenario,
    seed: number,
    readonly quotaResetsAt: Date,
    readonly silenceMs: number,
  ) {
    this.#random = new Random(seed);
    // The provider names the reset to the minute.
    quotaResetsAt.setTime(Math.ceil(quotaResetsAt.getTime() / MINUTE) * MINUTE);
  }

  /** Hires the agents and fills the backlog. Nothing runs yet. */
  async build(): Promise<void> {
    const { company, scenario } = this;
    await once(this.#server.listen(0, "127.0.0.1"), "listening");
    const url = `http://127.0.0.1:${(this.#server.address() as AddressInfo).port}`;
    for (const { name, manager } of scenario.agents) {
      const reportsTo = manager === undefined ? undefined : this.#agentId(manager);
      const script: Step[] = [{ do: "consult", url }];
      this.agents.push(
        await company.createAgent({
          name,
          reportsTo,
          script,
          ...asks.billed(RUN_COST_USD),
        }),
      );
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
    for (const { id, fate, props } of this.work) {
      while ((await this.busyRuns()) >= RUNS_AT_ONCE) await sleep(700);
      await this.company.updateIssue(id, { status: "todo" });
      for (const prop of props)
        await this.company.updateIssue(prop.id, {
          status: fate === "cancelled blocker" ? "cancelled" : "todo",
        });
    }
  }

  async busyRuns(): Promise<number> {
    const live = await this.company.liveRuns();
    return live.filter(({ id, status }) => status === "running" && !this.#slowRunIds.has(id)).length;
  }

  renewLogin(): void {
    this.#isLoginRenewed = true;
  }

  async stop(): Promise<void> {
    await this.company.dispose();
    this.#server.close().closeAllConnections();
  }

  /** It prints, so it does not hang. */
  #slowWork(): Step[] {
    const pause: Step[] = [
      { do: "print", text: "Thinking." },
      { do: "sleep", ms: this.silenceMs / 2 },
    ];
    return Array.from({ length: 12 }, () => pause).flat();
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
    return { ...planned, id, identifier, props, turns: 0 };
  }

  async #answer(run: Run): Promise<Step[]> {
    const work = this.work.find(({ id }) => id === run.issueId);
    const steps = await this.#stepsFor(run, work);
    const isSlow = steps.some((step) => step.do === "hang" || step.do === "sleep");
    if (isSlow) this.#slowRunIds.add(run.runId);
    if (!isSlow || work?.fate !== "loop") this.lastRunAt = Date.now();
    if (run.nudged) this.nudgedRuns.push({ progress: steps === FINISH });
    return steps;
  }

  async #stepsFor({ issueId, agentId }: Run, work?: Work): Promise<Step[]> {
    const { fault } = this.scenario.agents[this.agents.findIndex(({ id }) => id === agentId)] ?? {};
    if (fault === "login" && !this.#isLoginRenewed) return [loginExpired];
    if (fault === "quota" && new Date() < this.quotaResetsAt) return [quotaSpent(this.quotaResetsAt)];
    if (!issueId) return [];
    const issue = await this.company.issue(issueId);
    if (issue.assigneeAgentId !== agentId || ["done", "cancelled"].includes(issue.status)) return [];
    const children = await this.company.issues({
      parentId: issueId,
      status: OPEN,
    });
    if (children.length > 0) return [];
    const steps = work && (await this.#untilRemedied(work, agentId));
    if (!steps) return FINISH;
    work.turns++;
    return steps;
  }

  /** What the agent does while the issue's fate still holds. Undefined once it can finish. */
  async #untilRemedied(work: Work, agentId: string): Promise<Step[] | undefined> {
    const { company, morning } = this;
    const [own, partner] = [this.#agentId(work.agent), this.#agentId(work.partner)];
    const fromBoard = (await company.comments(work.id)).filter(
      ({ authorUserId, createdByRunId }) => authorUserId && !createdByRunId,
    );
    const leadHasSpoken = fromBoard.some(({ createdAt }) => morning && new Date(createdAt) > morning);
    const once = (steps: Step[]) => (work.turns === 0 ? steps : undefined);
    const untilLead = (steps: Step[]) => (leadHasSpoken ? undefined : steps);
    /** About half of these are the agent's own trouble, which a handover ends. */
    const untilHelped = (steps: Step[]) =>
      agentId !== own && work.partner % 2 === 0 ? undefined : untilLead(steps);
    const nothingUseful = (): Step[] =>
      this.#random.pick<Step[]>([[], [{ do: "checkout" }], [{ do: "print", text: "Looking around." }]]);
    const untilAnswered = async (list: string, steps: Step[]) => {
      const asked = await company.request<Json[]>("GET", `/issues/${work.id}/${list}`);
      if (asked.some(({ status }) => status === "pending")) return [];
      return asked.some(({ status }) => status !== "expired") ? undefined : steps;
    };
    const finishes = () => undefined;

    const fates: Record<Fate, () => Step[] | undefined | Promise<Step[] | undefined>> = {
      finish: finishes,
      reviewed: finishes,
      wait: finishes,
      login: finishes,
      quota: finishes,
      "cancelled blocker": finishes,
      "blocked by its parent": finishes,
      budget: () => once([{ do: "checkout" }]),
      delegate: () => once([{ do: "checkout" }, delegate(`Part of ${work.title}`, partner)]),
      "hand over": () => once([handOver(partner)]),
      doze: () => (fromBoard.length > 0 ? undefined : nothingUseful()),
      idle: () => untilHelped(nothingUseful()),
      crash: () => untilHelped([{ do: "crash", text: "Error: connect ECONNREFUSED ledger:5432" }]),
      hang: () => once([{ do: "checkout" }, { do: "hang" }]),
      loop: () =>
        untilLead([
          ...(work.turns < QUICK_TURNS ? [] : this.#slowWork()),
          handOver(agentId === own ? partner : own, "This one is yours."),
        ]),
      release: () => once(planFor("release").normally),
      question: () =>
        untilAnswered("interactions", asks.askQuestions([asks.question("Which logo?", ["Blue", "Green"])])),
      plan: () =>
        untilAnswered("interactions", asks.askToAcceptPlan("1. Copy the table.\n2. Switch the reads.")),
      approval: () =>
        untilAnswered("approvals", asks.askForApproval({ title: "Buy a domain", summary: "It costs $12." })),
      "hand to a person": () => once(asks.handToPerson("Please check the wording.")),
      "block itself": () => untilLead(asks.markBlocked("I need the staging address.")),
    };
    return fates[work.fate]();
  }
}
