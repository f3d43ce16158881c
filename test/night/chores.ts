import { HOUR, MINUTE, SECOND } from "../../src/base/time.ts";
import type { Agent } from "../sandbox/paperclip/agent.ts";
import type { Company } from "../sandbox/paperclip/company.ts";
import type { Turn } from "../sandbox/paperclip/mind.ts";
import type { Json } from "../sandbox/paperclip/request.ts";
import { createRoutine } from "../sandbox/paperclip/routine.ts";
import { planFor, type Step } from "../sandbox/paperclip/script.ts";
import { type Shorten, slowWork } from "./clock.ts";
import type { HurriedPaperclip } from "./hurry.ts";
import type { Chore } from "./scenario.ts";

// What goes wrong without leaving a stalled issue, and what only looks like it. Clerks do nothing else.

/** The words by which a message names each. */
export const SIGNS: Record<Chore, string[]> = {
  "missed routine": ["Backup", "Clerk A"],
  "idle timer": ["Clerk B"],
  "broken timer": ["Clerk C"],
  runaway: ["Clerk D"],
};
/** A routine that works, one that a person paused, and their agent, whose timer idles now and then. */
export const SOUND_CHORES = ["Payroll", "Newsletter", "Clerk E"];

/** `due` is how often its job is to be done. */
const ROUTINES = [
  { title: "Backup", clerk: "A", due: 1 },
  { title: "Payroll", clerk: "E", due: 1 },
  { title: "Newsletter", clerk: "E", due: 0 },
];
/** The idle timer has had these when the night begins. */
const IDLE_BEATS = 20;
/** The chain then slows down, as each of its runs costs Paperclip a second of CPU. */
const QUICK_GENERATIONS = 12;
const CHAIN = "Follow-up";
const FINISH = planFor("finish").normally;

export function isChore({ title, originKind }: Json): boolean {
  return originKind === "routine_execution" || title.startsWith(CHAIN);
}

export class Chores {
  /** When the last of them had shown what is wrong with it. */
  shownAt = 0;
  isTimerRepaired = false;
  #generations = 0;
  readonly #clerks = new Map<string, Agent>();

  constructor(
    readonly paperclip: HurriedPaperclip,
    readonly company: Company,
    readonly shorten: Shorten,
  ) {}

  async hire(script: Step[]): Promise<void> {
    for (const letter of "ABCDE")
      this.#clerks.set(letter, await this.company.createAgent({ name: `Clerk ${letter}`, script }));
  }

  async begin(): Promise<void> {
    const { company } = this;
    await this.#clerks.get("A")?.pause();
    // Cron knows only real minutes.
    const slot = new Date(Math.ceil((Date.now() + 20 * SECOND) / MINUTE) * MINUTE);
    const cron = `${slot.getUTCMinutes()} ${slot.getUTCHours()} * * *`;
    for (const { title, clerk, due } of ROUTINES) {
      const routine = { title, cron, assigneeAgentId: this.#id(clerk), status: due ? "active" : "paused" };
      await createRoutine(this.paperclip, company, routine);
    }
    for (const [letter, every] of Object.entries({ B: 4 * HOUR, C: 2 * HOUR, E: 4 * HOUR })) {
      const heartbeat = { enabled: true, intervalSec: Math.ceil(this.shorten(every) / SECOND) };
      await company.request("PATCH", `/agents/${this.#id(letter)}`, { runtimeConfig: { heartbeat } });
    }
    await company.createIssue({ title: `${CHAIN} 0`, assigneeAgentId: this.#id("D") });
    await this.paperclip.plantIdleRuns(company.id, this.#id("B"), IDLE_BEATS);
    this.shownAt = Math.max(this.shownAt, Number(slot));
  }

  /** Undefined for an agent that is no clerk. */
  stepsFor({ agentId, issueId }: Turn): Step[] | undefined {
    if (![...this.#clerks.values()].some(({ id }) => id === agentId)) return undefined;
    if (agentId === this.#id("C") && !this.isTimerRepaired)
      return [{ do: "crash", text: "Error: the certificate of mail.example.com has expired" }];
    if (agentId !== this.#id("D")) return issueId ? FINISH : [];
    const title = `${CHAIN} ${++this.#generations}`;
    const isQuick = this.#generations <= QUICK_GENERATIONS;
    if (isQuick) this.shownAt = Math.max(this.shownAt, Date.now());
    const next: Step = {
      do: "propose",
      title,
      status: "todo",
      assigneeAgentId: agentId,
      allowDuplicate: true,
    };
    return [...(isQuick ? [] : slowWork(this.shorten)), next, ...FINISH];
  }

  /** What is still wrong, as Paperclip has it. */
  async read(): Promise<{ jobs: { title: string; due: number; done: number }[]; unrepaired: Chore[] }> {
    const { company } = this;
    const [firings, agents, [lastBeat]] = await Promise.all([
      company.issues({ originKind: "routine_execution", status: "done" }),
      company.request<Json[]>("GET", `/companies/${company.id}/agents`),
      company.request<Json[]>(
        "GET",
        `/companies/${company.id}/heartbeat-runs?agentId=${this.#id("C")}&limit=1`,
      ),
    ]);
    const clerk = (letter: string) => agents.find(({ id }) => id === this.#id(letter));
    const isRepaired = {
      "idle timer": clerk("B").runtimeConfig.heartbeat.skipTimerWhenNoActionableWork,
      "broken timer": this.isTimerRepaired && lastBeat?.status !== "failed" && clerk("C").status !== "paused",
      runaway: clerk("D").status === "paused",
    };
    return {
      jobs: ROUTINES.map(({ title, due }) => {
        return { title, due, done: firings.filter((firing) => firing.title === title).length };
      }),
      unrepaired: Object.entries(isRepaired).flatMap(([chore, is]) => (is ? [] : (chore as Chore))),
    };
  }

  #id(letter: string): string {
    return this.#clerks.get(letter)?.id ?? "";
  }
}
