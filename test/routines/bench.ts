import postgres from "postgres";
import { expect, type TestContext } from "vitest";
import type { Store } from "../../db/database.ts";
import { sweep } from "../../src/reaper/sweep.ts";
import { pollRequests } from "../../src/requests/poll.ts";
import { watchRoutines } from "../../src/routines/watch.ts";
import { realBench, watchedAllAlong } from "../reaper/bench.ts";
import { eventually } from "../sandbox/eventually.ts";
import type { Json } from "../sandbox/paperclip/request.ts";
import { createRoutine, type Routine, type RoutineOptions } from "../sandbox/paperclip/routine.ts";
import type { PaperclipAddress } from "../sandbox/paperclip/server.ts";
import type { Message } from "../sandbox/slack/index.ts";

const PATIENTLY = { timeout: 120_000, interval: 1500 };

/** The reaper's bench, whose turns also poll the requests and watch the routines. */
export async function routineBench(t: TestContext, paperclip: PaperclipAddress, store: Store, reaper = {}) {
  const bench = await realBench(t, paperclip, store, reaper);
  const { ctx, company, lead, read, slack } = bench;

  async function turn(): Promise<void> {
    await watchedAllAlong(ctx);
    await sweep(ctx);
    await pollRequests(ctx);
    await watchRoutines(ctx);
    await bench.deliver();
    expect(slack.refusals.filter(({ error }) => error !== "users_not_found")).toEqual([]);
  }

  const until = <T>(check: () => T | Promise<T>) =>
    eventually(() => turn().then(check), { ...PATIENTLY, what: String(check) });

  function shown(text: RegExp, among: () => Message[] = () => lead.dms()): Promise<Message> {
    return until(() => {
      const found = among().find((message) => text.test(read(message)));
      if (!found) throw new Error(`nothing shows ${text}: ${JSON.stringify(among().map(read))}`);
      return found;
    });
  }

  /** Fires it, and waits until its issue has that status and no run is left. */
  async function fireUntil(routine: Routine, status: string): Promise<Json> {
    const { linkedIssueId } = await routine.fire();
    await bench.waitFor(async () => (await company.issue(linkedIssueId)).status === status);
    await bench.atRest();
    return company.issue(linkedIssueId);
  }

  const routine = (options: RoutineOptions) => createRoutine(paperclip, company, options);
  const sql = postgres(paperclip.databaseUrl ?? "", { max: 1 });
  t.onTestFinished(() => sql.end());
  return { ...bench, sql, turn, until, shown, fireUntil, routine };
}
