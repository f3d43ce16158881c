import type { Store } from "../../db/database.ts";
import { UserError } from "../base/errors.ts";
import type { Log } from "../base/log.ts";
import type { Loop } from "../base/loop.ts";
import type { CompanyContext } from "../context.ts";
import { createDispatcher } from "../notices/dispatcher.ts";
import { recoverNotices } from "../notices/recover.ts";
import { tellOfLostNames, tellOfNewCompany, tellOfRecovery } from "../operations/start-notices.ts";
import type { Paperclip } from "../paperclip/client.ts";
import { recoverPause, recoverPausedAgents } from "../reaper/pause.ts";
import { recoverSnoozes } from "../reaper/snoozes.ts";
import { adoptMessages } from "../slack/adopt-messages.ts";
import type { Slack } from "../slack/client.ts";
import { createCourier } from "../slack/courier.ts";
import { createSteering } from "../steering/loop.ts";
import { idsInFormat1 } from "../upgrade/names.ts";
import { upgradeCompany } from "../upgrade/upgrade.ts";
import { type CompanyEntry, forSetting, listedTwice } from "./company-entry.ts";
import { currentOrLastDirectory, type Directory, saveDirectory } from "./directory.ts";
import { KnownNames, readKnownIds } from "./known-names.ts";
import { retryUntilUp } from "./lifecycle.ts";
import { resolveCompany } from "./resolve-company.ts";

export interface Services {
  store: Pick<Store, "db" | "locks">;
  paperclip: Paperclip;
  slack: Slack;
  log: Log;
}

export interface OpenCompany {
  ctx: CompanyContext;
  courier: Loop;
  dispatcher: Loop;
  steering: Loop;
}

/**
 * Resolves when each company has been tried and at least one is open, so that a wrong setting
 * stops the start and a failing company does not. `late` holds those that are still being tried.
 */
export async function openCompanies(
  services: Services,
  entries: CompanyEntry[],
  signal: AbortSignal,
): Promise<{ open: OpenCompany[]; late: Map<CompanyEntry, Promise<OpenCompany>> }> {
  const open = new Map<CompanyEntry, OpenCompany>();

  async function openOnce(entry: CompanyEntry): Promise<OpenCompany> {
    const opened = await openCompany(services, entry);
    if ([...open.values()].some(({ ctx }) => ctx.company.id === opened.ctx.company.id)) {
      throw listedTwice(entry);
    }
    open.set(entry, opened);
    return opened;
  }

  await retryUntilUp("Paperclip or Slack", services.log, signal, async () => {
    const failures: unknown[] = [];
    for (const entry of entries) {
      await openOnce(entry).catch((error) => {
        if (error instanceof UserError) throw error;
        failures.push(error);
      });
    }
    if (open.size === 0) throw failures[0];
  });
  const late = entries
    .filter((entry) => !open.has(entry))
    .map(
      (entry) =>
        [entry, retryUntilUp(entry.settings.company, services.log, signal, () => openOnce(entry))] as const,
    );
  return { open: [...open.values()], late: new Map(late) };
}

/** Makes a company ready for work, and remembers what its names mean. */
export async function openCompany(services: Services, entry: CompanyEntry): Promise<OpenCompany> {
  const { ctx, names, current, last } = await lookUp(services, entry);
  if (last && last.id !== ctx.company.id) await tellOfNewCompany(ctx, last.id);
  await names.save(ctx);
  if (current) await saveDirectory(ctx.paperclip, ctx.db, entry, current);
  await forSetting(entry, ["channel"], () => adoptMessages(ctx));
  await upgradeCompany(ctx);
  await recoverNotices(ctx);
  await recoverPause(ctx);
  await recoverPausedAgents(ctx);
  await recoverSnoozes(ctx);
  await tellOfLostNames(ctx, entry.file, names.lost);
  await tellOfRecovery(ctx);
  const courier = createCourier(ctx);
  const dispatcher = createDispatcher(ctx);
  const steering = createSteering(ctx);
  ctx.wakeCourier = () => {
    steering.wake();
    courier.wake();
    dispatcher.wake();
  };
  return { ctx, courier, dispatcher, steering };
}

/** Lets what is on its way to Slack arrive, and sends no more. */
export async function closeCompany({ courier, dispatcher, steering }: OpenCompany): Promise<void> {
  await steering.stop();
  await dispatcher.stop();
  await courier.stop();
}

/** A company for a command that only reads. Nothing is stored, and nothing delivers its messages. */
export async function readCompany(services: Services, entry: CompanyEntry): Promise<CompanyContext> {
  return (await lookUp(services, entry)).ctx;
}

async function lookUp(
  { store: { db, locks }, paperclip, slack, log }: Services,
  entry: CompanyEntry,
): Promise<{ ctx: CompanyContext; names: KnownNames; current?: Directory; last?: Directory }> {
  const { directory, last, failure } = await currentOrLastDirectory(paperclip, db, entry);
  const scope = { db, company: directory };
  const ids = await readKnownIds(scope);
  const names = new KnownNames(ids, ids ? undefined : await idsInFormat1(scope, entry.settings, last));
  const { company, roster } = await resolveCompany(entry, directory, slack, names).catch((error) => {
    // A name that an old directory lacks may well exist by now.
    throw failure && error instanceof UserError ? failure : error;
  });
  const ctx: CompanyContext = {
    company,
    roster,
    db,
    locks,
    paperclip: paperclip.within(directory.id),
    slack,
    log: log.child({ company: company.issuePrefix }),
    now: paperclip.now,
    wakeCourier: () => {},
    memory: {},
  };
  if (failure) ctx.log.warn({ err: failure }, "Going on with the names that Paperclip had at the last start");
  return { ctx, names, last, current: failure ? undefined : directory };
}
