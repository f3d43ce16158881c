import fc from "fast-check";
import { expect, it } from "vitest";
import type { Database } from "../../db/database.ts";
import { Locks } from "../../db/locks.ts";
import { numberedOrdersOn } from "../../db/reaper/nudges.ts";
import { sweep } from "../../src/reaper/sweep.ts";
import type { Json } from "../sandbox/paperclip/request.ts";
import { watchedAllAlong } from "./bench.ts";
import { timelines } from "./timeline.ts";

const timeline = await timelines();
const LIMIT = 2;

const event = fc.oneof(
  { weight: 5, arbitrary: fc.constant({ kind: "sweep" }) },
  {
    weight: 2,
    arbitrary: fc.record({
      kind: fc.constant("write_fault"),
      fault: fc.constantFrom("not_sent", "lost_reply", "never_arrived"),
    }),
  },
  { weight: 5, arbitrary: fc.record({ kind: fc.constantFrom("failed_save", "killed"), at: fc.nat(7) }) },
  { weight: 2, arbitrary: fc.constant({ kind: "replicas" }) },
  { weight: 1, arbitrary: fc.constant({ kind: "empty_database" }) },
  { weight: 1, arbitrary: fc.constant({ kind: "progress" }) },
  {
    weight: 1,
    arbitrary: fc.record({
      kind: fc.constant("move"),
      status: fc.constantFrom("backlog", "done", "cancelled"),
    }),
  },
);

/** Fails the save of that number and, for a killed process, every one after it. */
function failing(db: Database, at: number, killed: boolean): Database {
  let saves = 0;
  return new Proxy(db, {
    get(target: Json, name) {
      if (!["insert", "update", "delete", "transaction"].includes(String(name)))
        return target[name]?.bind?.(target) ?? target[name];
      return (...args: unknown[]) => {
        if (killed ? saves++ >= at : saves++ === at) throw new Error("The database is gone");
        return target[name](...args);
      };
    },
  });
}

it("keeps the limit, escalates each stall once and writes to no closed issue, whatever fails", {
  timeout: 600_000,
}, async () => {
  let escalations = 0;
  const property = fc.asyncProperty(
    fc.array(event, { minLength: 6, maxLength: 14 }),
    fc.constantFrom("nothing", "ok"),
    async (events, answer) => {
      const t = await timeline({ limit: LIMIT, cooldown: "30d", stageWarnAfter: "2h" });
      const issue = t.board.addIssue(t.board.addAgent({ answer }));
      const seen = { nudges: 0, dms: 0 };
      let progressed = false;

      async function checkStall(expectEscalated: boolean) {
        await t.deliver();
        const nudges = t.asked(issue).length;
        const dms = t.leads[0].dms().length;
        expect(nudges - seen.nudges).toBeLessThanOrEqual(LIMIT);
        expect(t.leads[1].dms()).toHaveLength(dms);
        expect(dms - seen.dms).toBeLessThanOrEqual(1);
        if (expectEscalated) expect(dms - seen.dms).toBe(1);
        escalations += dms - seen.dms;
        Object.assign(seen, { nudges, dms });
      }

      for (const { kind, fault, at, status } of events as Json[]) {
        if (kind === "progress" && !progressed) {
          await t.after("1s");
          await checkStall(false);
          t.board.run(issue, "document", { invocationSource: "timer" });
          await t.after("1s");
          progressed = true;
        }
        if (kind === "move") t.board.edit(issue, { status });
        if (kind === "empty_database") await t.loseDatabase();
        const faults = [fault];
        t.board.nextFault = () => faults.pop();
        t.skip("31m");
        await watchedAllAlong(t.ctx);
        const db = at === undefined ? t.ctx.db : failing(t.ctx.db, at, kind === "killed");
        // Replicas whose locks a database restart has dropped.
        const processes = Array.from({ length: kind === "replicas" ? 2 : 1 }, () => ({
          ...t.ctx,
          db,
          locks: new Locks(),
        }));
        await Promise.allSettled(processes.map((ctx) => sweep(ctx)));
        await t.deliver();
      }
      t.board.nextFault = () => undefined;
      await t.after("31m", LIMIT + 2);
      await checkStall(issue.status === "in_progress");

      expect(t.board.writes.filter(({ readAs }) => readAs !== "in_progress")).toEqual([]);
      expect(issue.runs).toHaveLength(t.asked(issue).length + Number(progressed));
      expect(issue.notes?.body.match(/Warning/g)?.length ?? 0).toBeLessThanOrEqual(1);
    },
  );
  // So few random timelines seldom put a fault on a nudge, so each kind also gets one in which it strikes every time.
  const examples: Json[] = [
    { kind: "replicas" },
    { kind: "empty_database" },
    { kind: "write_fault", fault: "lost_reply" },
  ].map((event) => [Array(LIMIT + 2).fill(event), "nothing"]);
  await fc.assert(property, { examples, seed: 7, numRuns: Number(process.env.KIKI_PROPERTY_RUNS ?? 18) });
  expect(escalations).toBeGreaterThan(4);
});

it("counts the wait for a nudge in flight from its sending, however slow the read before it", async () => {
  const t = await timeline();
  const issue = t.board.addIssue(t.board.addAgent());
  await t.after("1s");
  t.board.readFails = (path) => {
    if (path === `/issues/${issue.id}`) t.skip("14s");
    return false;
  };
  t.board.nextFault = () => {
    t.board.readFails = () => false;
    t.skip("15s");
    return "never_arrived";
  };
  await t.after("31m");
  expect(await numberedOrdersOn(t.ctx, issue.id)).toMatchObject([{ number: 1, pending: true }]);

  t.board.nextFault = () => undefined;
  await t.after("7s");
  expect(t.asked(issue)).toEqual([]);
  await t.after("2s");
  expect(t.asked(issue)).toEqual(["nudge"]);
});
