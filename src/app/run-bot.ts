import { once } from "node:events";
import { openStore } from "../../db/open-store.ts";
import { connectBolt } from "../../listeners/bolt.ts";
import { startScheduler } from "../../schedulers/agenda.ts";
import { JOBS } from "../../schedulers/index.ts";
import type { Log } from "../base/log.ts";
import type { Clock } from "../base/time.ts";
import { type Environment, requireToken } from "../config/environment.ts";
import type { Kiki } from "../context.ts";
import { type Probes, serveHealth } from "../operations/health.ts";
import { keepBackups } from "../operations/rotating-backups.ts";
import { loadCompanyEntries } from "./company-entry.ts";
import { checkAppToken, paperclipFor, slackFor } from "./connect.ts";
import { openCompanies } from "./open-companies.ts";
import type { OpenCompany } from "./open-company.ts";
import { patiently } from "./patiently.ts";
import { OPERATIONS } from "./socket/operations.ts";
import { serveOperations } from "./socket/server.ts";
import { type Stop, stopAll } from "./stop-all.ts";

/** Wires everything, and runs until `signal` says stop. */
export async function runBot(env: Environment, log: Log, signal: AbortSignal): Promise<void> {
  const now: Clock = () => new Date();
  const entries = loadCompanyEntries(env.KIKI_CONFIG);
  const tokens = { bot: requireToken(env, "SLACK_BOT_TOKEN"), app: requireToken(env, "SLACK_APP_TOKEN") };
  const stops: Stop[] = [];
  const couriers: OpenCompany["courier"][] = [];
  let probes: Probes | undefined;
  try {
    if (env.KIKI_HEALTH_PORT) stops.push(await serveHealth(env, () => probes));
    const slack = await patiently("Slack", log, signal, () => slackFor(env, log));
    await patiently("Slack", log, signal, () => checkAppToken(env, log));
    const store = await patiently("the database", log, signal, () => openStore(env));
    stops.push(() => store.close());
    const backups =
      store.kind === "embedded" ? keepBackups(store.db, env.KIKI_DATA_DIR, log, now) : undefined;
    if (backups) stops.push(backups.stop);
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
    probes = {
      isConnected: bolt.isConnected,
      deadJobs: async () =>
        (await Promise.all(kiki.companies.map(({ company }) => scheduler.problems(company.id))))
          .flat()
          .map(({ name }) => name),
    };

    log.info({ companies: open.map(({ ctx }) => ctx.company.name), database: store.kind }, "Kiki is running");
    if (!signal.aborted) await Promise.race([once(signal, "abort"), ...(backups ? [backups.damage] : [])]);
  } catch (error) {
    if (!signal.aborted) throw error;
  } finally {
    await stopAll(stops, log);
  }
  log.info("Kiki has stopped");
}
