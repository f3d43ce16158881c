import { once } from "node:events";
import { openInMemory } from "../../db/embedded.ts";
import { createScheduler } from "../../schedulers/agenda.ts";
import { JOBS } from "../../schedulers/index.ts";
import { healthJob } from "../../schedulers/operations.ts";
import type { Log } from "../base/log.ts";
import type { Environment } from "../config/environment.ts";
import { Plan } from "../operations/plan.ts";
import { ReadOnlySlackApi } from "../operations/read-only.ts";
import { loadCompanyEntries } from "./company-entry.ts";
import { paperclipFor, slackFor } from "./connect.ts";
import { type Stop, stopAll } from "./lifecycle.ts";
import { openCompany } from "./open-company.ts";
import { takeBackup } from "./socket/inspect.ts";

/**
 * Runs the jobs on a copy of the database in memory, with clients that do not write. It opens no
 * socket to Slack, which would take events away from a real Kiki.
 */
export async function runDry(env: Environment, log: Log, signal: AbortSignal): Promise<void> {
  const entries = loadCompanyEntries(env);
  const plan = new Plan(log);
  const slack = await slackFor(env, log, ReadOnlySlackApi);
  const paperclip = paperclipFor(env, log, (key, describe) => plan.add(key, describe));
  const store = await openInMemory(await takeBackup(env));
  const stops: Stop[] = [() => store.close()];
  try {
    const scheduler = await createScheduler(store, log);
    stops.push(() => scheduler.stop());
    for (const entry of entries) {
      const { ctx, courier, dispatcher } = await openCompany({ store, slack, paperclip, log }, entry);
      await courier.stop();
      stops.push(() => dispatcher.stop());
      ctx.wakeCourier = () => {
        dispatcher.wake();
        plan
          .addDueMessages(ctx)
          .catch((err) => log.warn({ err }, "Could not read the messages that are due"));
      };
      await scheduler.add(ctx, [...JOBS, healthJob(async () => ({}))]);
    }
    await scheduler.start();
    log.info({ dryRun: true }, "Kiki is running");
    log.info("This is a dry run: nothing is written to Paperclip, Slack or the database. Ctrl-C ends it.");
    if (!signal.aborted) await once(signal, "abort");
  } finally {
    await stopAll(stops, log);
  }
  log.info("Kiki has stopped");
}
