import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { openStore } from "../../db/open-store.ts";
import { connectBolt } from "../../listeners/bolt.ts";
import { startScheduler } from "../../schedulers/agenda.ts";
import { JOBS } from "../../schedulers/index.ts";
import { type Clock, SECOND } from "../clock.ts";
import { type Environment, requireToken } from "../config/environment.ts";
import type { Kiki } from "../context.ts";
import { OPERATIONS } from "../control/operations.ts";
import { serveOperations } from "../control/server.ts";
import type { Log } from "../log.ts";
import { loadCompanyEntries } from "./company-entry.ts";
import { checkAppToken, paperclipFor, slackFor } from "./connect.ts";
import { openCompanies } from "./open-companies.ts";
import type { OpenCompany } from "./open-company.ts";
import { patiently } from "./patiently.ts";

/** Work that is cut off after this long is picked up at the next start, as after a crash. */
const PATIENCE_PER_STOP = 4 * SECOND;

/** Wires everything, and runs until `signal` says stop. */
export async function runBot(env: Environment, log: Log, signal: AbortSignal): Promise<void> {
  const now: Clock = () => new Date();
  const entries = loadCompanyEntries(env.KIKI_CONFIG);
  const tokens = { bot: requireToken(env, "SLACK_BOT_TOKEN"), app: requireToken(env, "SLACK_APP_TOKEN") };
  const stops: (() => Promise<unknown>)[] = [];
  const couriers: OpenCompany["courier"][] = [];
  try {
    const slack = await patiently("Slack", log, signal, () => slackFor(env, log));
    await patiently("Slack", log, signal, () => checkAppToken(env, log));
    const store = await patiently("the database", log, signal, () => openStore(env));
    stops.push(() => store.close());
    stops.push(() => Promise.all(couriers.map((courier) => courier.stop())));

    const kiki: Kiki = { companies: [], slack, log };
    if (store.kind === "embedded") {
      stops.push(
        await serveOperations(env.KIKI_DATA_DIR, OPERATIONS, { store, log, kiki: async () => kiki }),
      );
    }
    const services = { store, slack, paperclip: paperclipFor(env, log), log, now };
    const { open, late } = await openCompanies(services, entries, signal);
    const scheduler = await patiently("the database", log, signal, () => startScheduler(store, log));
    stops.push(() => scheduler.stop());

    async function serve({ ctx, courier }: OpenCompany): Promise<void> {
      kiki.companies.push(ctx);
      couriers.push(courier);
      await patiently("the database", log, signal, () => scheduler.add(ctx, JOBS));
    }
    for (const company of open) await serve(company);
    for (const company of late) {
      company
        .then(serve)
        .catch((err) => signal.aborted || log.error({ err }, "A company could not be started"));
    }
    const bolt = await patiently("Slack", log, signal, () => connectBolt(kiki, tokens, env.SLACK_API_URL));
    stops.push(() => bolt.stop());

    log.info({ companies: open.map(({ ctx }) => ctx.company.name), database: store.kind }, "Kiki is running");
    if (!signal.aborted) await once(signal, "abort");
  } catch (error) {
    if (!signal.aborted) throw error;
  } finally {
    for (const stop of stops.reverse()) {
      const stopped = stop().catch((err) => log.warn({ err }, "A part of Kiki did not stop cleanly"));
      await Promise.race([stopped, sleep(PATIENCE_PER_STOP)]);
    }
  }
  log.info("Kiki has stopped");
}
