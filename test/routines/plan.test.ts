import fc from "fast-check";
import { expect, it } from "vitest";
import type { Agent } from "../../src/paperclip/agents.ts";
import type { Firing } from "../../src/paperclip/routines.ts";
import type { ListedRun } from "../../src/paperclip/runs.ts";
import { type Plan, planSchedules } from "../../src/routines/plan.ts";
import { NO_STATE } from "../../src/routines/state.ts";
import { agentRow, firingRow, minute, routineRow, runRow, settingAt } from "./rows.ts";

const STEP = 10;
const PERIODS = [20, 30, 60, 60];
const CHANGES = [
  "pause agent",
  "orphan",
  "scheduler",
  "drop",
  "pause routine",
  "edit",
  "crash",
  "mend",
] as const;

/** Paperclip's scheduler as its source has it, with a ledger of its own of what was lost, and why. */
class World {
  isTicking = true;
  readonly agents = ["A", "B"].map((id) => ({
    ...{ id, isPaused: false, isOrphan: false, crashes: false, beatAt: 0, changedAt: 0 },
    runs: [runRow(minute(0), "succeeded")] as ListedRun[],
  }));
  readonly routines = PERIODS.map((period, index) => ({
    ...{ id: `R${index}`, period, agent: this.agents[index % 2] as World["agents"][number] },
    ...{ isPaused: false, drops: false, next: period, changedAt: 0, firings: [] as Firing[] },
    lost: undefined as string | undefined,
    /** It was resumed with an old slot that has not worked, which nobody is owed. */
    isLate: false,
  }));

  change(what: (typeof CHANGES)[number], index: number, now: number) {
    const routine = this.routines[index] as World["routines"][number];
    const { agent } = routine;
    if (what === "pause agent") Object.assign(agent, { isPaused: !agent.isPaused, changedAt: now });
    if (what === "orphan") agent.isOrphan = true;
    if (what === "crash") agent.crashes = true;
    if (what === "mend") Object.assign(agent, { isOrphan: false, crashes: false, changedAt: now });
    if (what === "scheduler") this.isTicking = !this.isTicking;
    if (what === "drop") routine.drops = !routine.drops;
    if (what === "edit") routine.changedAt = now;
    if (what === "pause routine")
      Object.assign(routine, {
        isPaused: !routine.isPaused,
        changedAt: now,
        lost: undefined,
        isLate: routine.next < now,
      });
  }

  tick(now: number) {
    for (const routine of this.routines.filter(({ isPaused, next }) => !isPaused && next <= now)) {
      const { agent, period } = routine;
      const own = agent.isOrphan || agent.isPaused ? `agent ${agent.id}` : routine.drops && "dropped";
      const why = this.isTicking ? own : "scheduler";
      if (!why) Object.assign(routine, { lost: undefined, isLate: false });
      else if (now % period === 0) routine.lost ??= why;
      if (!this.isTicking) continue;
      routine.next = now - (now % period) + period;
      if (agent.isOrphan || routine.drops) continue;
      routine.firings.unshift(firingRow(minute(now), agent.isPaused ? null : "done"));
      routine.changedAt = now;
    }
    for (const agent of this.agents) {
      if (!this.isTicking || agent.isPaused || agent.isOrphan || now < agent.beatAt + 20) continue;
      Object.assign(agent, { beatAt: now, changedAt: now });
      agent.runs.unshift(runRow(minute(now), agent.crashes ? "failed" : "succeeded"));
    }
  }

  plan(now: number, last?: Plan): Plan {
    const rows: Agent[] = [];
    const timers = this.agents.map(({ id, isPaused, isOrphan, beatAt, changedAt, runs }) => {
      const agent = agentRow(id, {
        ...{
          status: isPaused ? "paused" : "idle",
          runtimeConfig: { heartbeat: { enabled: true, intervalSec: 1200 } },
        },
        ...{ lastHeartbeatAt: minute(beatAt).toISOString(), updatedAt: minute(changedAt).toISOString() },
        orgChainHealth: isOrphan
          ? { status: "invalid_org_chain", firstInvalidAncestor: { id: "Boss" } }
          : null,
      });
      rows.push(agent);
      const crash = {
        runId: "",
        kind: "failed" as const,
        code: "",
        faults: ["crash" as const],
        error: "The disk is read-only",
      };
      return { agent, runs, ending: runs[0]?.status === "failed" ? crash : undefined, isCapped: false };
    });
    const routines = this.routines.map(({ id, period, agent, isPaused, next, changedAt, firings }) => {
      const row = { assigneeAgentId: agent.id, updatedAt: minute(changedAt), lastRun: firings[0] ?? null };
      const cron = period === 60 ? "0 * * * *" : `*/${period} * * * *`;
      const routine = routineRow(id, cron, minute(next), { ...row, status: isPaused ? "paused" : "active" });
      return { routine, firings, wasGivenUp: false };
    });
    const facts = { routines, timers, refused: [], resting: new Set<string>() };
    return planSchedules(facts, settingAt(minute(now), rows), last?.state ?? NO_STATE, last?.halt);
  }
}

function noticeOf({ routines, timers, halted }: Plan, id: string): string | undefined {
  const own =
    routines.find(({ routine }) => routine.id === id) ?? timers.find(({ agent }) => agent.id === id);
  return (
    own?.spell.key ??
    ([...halted.routines, ...halted.agents].some((one) => one.id === id) ? "halt" : undefined)
  );
}

it("each enabled schedule works or reaches a person, and each root has one notice", () => {
  const step = fc.option(fc.tuple(fc.constantFrom(...CHANGES), fc.nat(3)), { freq: 2 });
  const reached = new Set<string>();
  fc.assert(
    fc.property(fc.array(step, { minLength: 30, maxLength: 30 }), (steps) => {
      const world = new World();
      let plan: Plan | undefined;
      for (const [index, change] of steps.entries()) {
        const now = (index + 1) * STEP;
        const wasWell = world.routines.filter(({ lost, isLate }) => !lost && !isLate);
        if (change) world.change(...change, now - 1);
        world.tick(now);
        plan = world.plan(now + 4, plan);
        const current = plan;
        const keysOf = (some: { id: string }[]) => new Set(some.map(({ id }) => noticeOf(current, id)));

        for (const { id, lost, isLate } of world.routines)
          if (lost || !isLate) expect(Boolean(noticeOf(plan, id)), `${id} at ${now}`).toBe(Boolean(lost));
        for (const { id, isPaused, beatAt, runs } of world.agents) {
          const isOverdue = now >= beatAt + 20;
          const failures = runs.findIndex(({ status }) => status === "succeeded");
          if (isPaused || (!isOverdue && failures === 0)) expect(noticeOf(plan, id)).toBeUndefined();
          else if (isOverdue || failures >= 3) expect(noticeOf(plan, id), `${id} at ${now}`).toBeDefined();
        }

        for (const root of new Set(wasWell.flatMap(({ lost }) => lost ?? []))) {
          const keys = keysOf(wasWell.filter(({ lost }) => lost === root));
          expect(keys.size, `${root} at ${now}`).toBe(1);
          reached.add(`${root.split(" ")[0]} ${[...keys][0]?.split(":")[0]}`);
        }
        expect(
          keysOf(plan.timers.filter(({ stall }) => stall.cause === "crashing").map(({ agent }) => agent))
            .size,
        ).toBeLessThan(2);
        if (world.isTicking) expect(plan.halt).toBeUndefined();
      }
    }),
    { seed: 20260302, numRuns: 60 },
  );
  expect([...reached]).toEqual(
    expect.arrayContaining(["agent routine", "dropped routine", "scheduler halt"]),
  );
});
