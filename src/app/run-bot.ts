import { once } from "node:events";
import { knownCompanies, lastRecovery, saveSocketOpen, socketLastOpen } from "../../db/company-state.ts";
import { freeBytes, isOffVolume } from "../../db/data-folder.ts";
import type { Database, Store } from "../../db/database.ts";
import { openStore } from "../../db/open-store.ts";
import { type BoltConnection, connectBolt } from "../../listeners/bolt.ts";
import { createScheduler } from "../../schedulers/agenda.ts";
import { JOBS } from "../../schedulers/index.ts";
import { alarmJob } from "../../schedulers/notices.ts";
import { healthJob } from "../../schedulers/operations.ts";
import { UserError } from "../base/errors.ts";
import type { Log } from "../base/log.ts";
import { MINUTE } from "../base/time.ts";
import { type Environment, requireToken } from "../config/environment.ts";
import type { CompanyContext, Kiki } from "../context.ts";
import { type Probes, serveHealth } from "../operations/health.ts";
import { ReadOnlySlackApi } from "../operations/read-only.ts";
import { Upkeep } from "../operations/upkeep.ts";
import type { Vitals } from "../operations/watch-health.ts";
import type { Slack } from "../slack/client.ts";
import { type CompanyEntry, loadCompanyEntries } from "./company-entry.ts";
import { checkAppToken, paperclipFor, slackFor, writingPaperclipFor } from "./connect.ts";
import { endFormerCompanies } from "./former-companies.ts";
import { retryUntilUp, type Stop, stopAll } from "./lifecycle.ts";
import { closeCompany, type OpenCompany, openCompanies } from "./open-company.ts";
import { directiveOperations } from "./socket/directive-operations.ts";
import { inspections } from "./socket/inspect.ts";
import { serveOperations } from "./socket/socket.ts";
import { readWaiting } from "./socket/waiting-operation.ts";

/** Runs until `signal` says stop. If the database turns out to be damaged, it starts anew from a backup. */
export async function runBot(env: Environment, log: Log, signal: AbortSignal): Promise<void> {
  const entries = loadCompanyEntries(env);
  let damage: string | undefined;
  do {
    const stops: Stop[] = [];
    const ended = new AbortController();
    try {
      const upkeep = await startBot(
        { env, log, signal: AbortSignal.any([signal, ended.signal]), stops },
        entries,
        damage,
      );
      const stopped = signal.aborted ? undefined : once(signal, "abort").then(() => undefined);
      damage = await Promise.race([stopped, ...(upkeep ? [upkeep.breakdown] : [])]);
    } catch (error) {
      if (!signal.aborted) throw error;
    } finally {
      ended.abort();
      await stopAll(stops, log);
    }
  } while (damage && !signal.aborted);
  log.info("Kiki has stopped");
}

interface Run {
  env: Environment;
  log: Log;
  signal: AbortSignal;
  /** Each part that has started adds how to stop it. */
  stops: Stop[];
}

async function startBot(run: Run, entries: CompanyEntry[], damage?: string): Promise<Upkeep | undefined> {
  const { env, log, signal, stops } = run;
  const startedAt = new Date();
  const tokens = { bot: requireToken(env, "SLACK_BOT_TOKEN"), app: requireToken(env, "SLACK_APP_TOKEN") };
  const whenUp = <T>(service: string, attempt: () => Promise<T>): Promise<T> =>
    retryUntilUp(service, log, signal, attempt);
  let probes: Probes | undefined;
  let bolt: BoltConnection | undefined;

  if (env.KIKI_HEALTH_PORT) stops.push(await serveHealth(env, () => probes));
  const slack = await whenUp("Slack", () => slackFor(env, log));
  const store = await whenUp("the database", () => openStore(env, damage));
  stops.push(() => store.close());
  const recovery = await whenUp("the database", () => lastRecovery(store.db));
  if (recovery && recovery.at >= startedAt)
    log.error(recovery, "The database was lost, and has been replaced");
  const upkeep = store.kind === "embedded" ? new Upkeep(store.db, env.KIKI_DATA_DIR, log) : undefined;
  if (upkeep) stops.push(() => upkeep.stop());
  if (upkeep && isOffVolume(env.KIKI_DATA_DIR))
    log.warn({ folder: env.KIKI_DATA_DIR }, "The database is not on a volume, and ends with this container");
  const isTokenRefused = await whenUp("Slack", () => isAppTokenRefused(run, store.db, slack));

  const kiki: Kiki = { companies: [], slack, log };
  const served: OpenCompany[] = [];
  stops.push(() => Promise.all(served.map(closeCompany)));
  if (store.readOnly) stops.push(await serveCommands(run, kiki, store, store.readOnly));
  const services = { store, slack, paperclip: writingPaperclipFor(env, log), log };
  const { open, late } = await openCompanies(services, entries, signal);
  const scheduler = await whenUp("the database", () => createScheduler(store, log));
  stops.push(() => scheduler.stop());

  const isConnected = (): boolean => bolt?.isConnected() ?? false;
  async function vitalsFor(ctx: CompanyContext): Promise<Vitals> {
    const folder = env.KIKI_DATA_DIR;
    return {
      socket: isConnected()
        ? undefined
        : { closedSince: await closedSince(store.db, startedAt), isTokenRefused },
      disk: upkeep && {
        folder,
        freeBytes: freeBytes(folder),
        backupFailure: upkeep.backupFailure,
        isOffVolume: isOffVolume(folder),
      },
      isToldElsewhere: () => sharesLeadsWithEarlier(kiki, ctx),
    };
  }
  const alarm = alarmJob(kiki.companies);
  async function serve(company: OpenCompany): Promise<void> {
    const { ctx } = company;
    kiki.companies.push(ctx);
    served.push(company);
    ctx.wakeCourier();
    await whenUp("the database", () => scheduler.add(ctx, [...JOBS, healthJob(vitalsFor), alarm]));
  }
  for (const company of open) await serve(company);
  await scheduler.start();
  const waiting = new Set([...late.keys()].map(({ settings }) => settings.company));
  const starts = [...late].map(([{ settings }, company]) =>
    company
      .then(serve)
      .then(() => waiting.delete(settings.company))
      .catch((err) => signal.aborted || log.error({ err }, "A company could not be started")),
  );
  Promise.all(starts)
    .then(() => (waiting.size > 0 ? [] : whenUp("Paperclip", () => endFormerCompanies(kiki.companies))))
    .then((couriers) => stops.push(() => Promise.all(couriers.map((courier) => courier.stop()))))
    .catch((err) => signal.aborted || log.warn({ err }, "Could not end the messages of a former company"));
  probes = { companies: kiki.companies, waiting, isConnected, jobProblems: scheduler.problems };

  if (!isTokenRefused) {
    const connection = await whenUp("Slack", () => connectBolt(kiki, tokens, env.SLACK_API_URL));
    bolt = connection;
    stops.push(() => connection.stop());
    const beat = setInterval(
      () => isConnected() && saveSocketOpen(store.db, new Date()).catch(() => {}),
      MINUTE,
    );
    stops.push(async () => clearInterval(beat));
  }
  log.info({ companies: open.map(({ ctx }) => ctx.company.name), database: store.kind }, "Kiki is running");
  return upkeep;
}

/** A refused token stops a first start. On later ones, Kiki can still watch and write without its socket. */
async function isAppTokenRefused({ env, log }: Run, db: Database, slack: Slack): Promise<boolean> {
  try {
    await checkAppToken(env, log, slack);
    return false;
  } catch (err) {
    if (!(err instanceof UserError) || (await knownCompanies(db)).length === 0) throw err;
    log.error({ err }, "Kiki runs without its buttons and commands");
    return true;
  }
}

async function closedSince(db: Database, startedAt: Date): Promise<Date> {
  const lastOpen = await socketLastOpen(db);
  return lastOpen && lastOpen > startedAt ? lastOpen : startedAt;
}

async function sharesLeadsWithEarlier({ companies }: Kiki, ctx: CompanyContext): Promise<boolean> {
  const earlier = companies.slice(0, companies.indexOf(ctx));
  const told = (await Promise.all(earlier.map(({ roster }) => roster.leads()))).flat();
  return told.length > 0 && (await ctx.roster.leads()).every((lead) => told.includes(lead));
}

/** A command that only reads gets the bot's companies with a database and clients that cannot write. */
function serveCommands({ env, log }: Run, kiki: Kiki, store: Store, db: Database): Promise<Stop> {
  const api = new ReadOnlySlackApi({
    token: requireToken(env, "SLACK_BOT_TOKEN"),
    apiUrl: env.SLACK_API_URL,
    log,
  });
  const readOnly = {
    db,
    slack: { ...kiki.slack, api },
    paperclip: paperclipFor(env, log),
    wakeCourier: (): void => {},
  };
  async function readOnlyKiki(): Promise<Kiki> {
    return { companies: kiki.companies.map((ctx) => ({ ...ctx, ...readOnly })), slack: readOnly.slack, log };
  }
  return serveOperations(env.KIKI_DATA_DIR, [...inspections, ...directiveOperations, readWaiting], {
    reading: { store: { db, locks: store.locks }, log, kiki: readOnlyKiki },
    writing: { store, log, kiki: async () => kiki },
  });
}
