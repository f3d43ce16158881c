import pRetry from "p-retry";
import { FolderInUseError } from "../../../db/data-folder.ts";
import { Locks } from "../../../db/locks.ts";
import { openStore, readMigrated } from "../../../db/open-store.ts";
import { UserError } from "../../base/errors.ts";
import { SECOND } from "../../base/time.ts";
import type { Environment } from "../../config/environment.ts";
import type { Kiki } from "../../context.ts";
import { deliverNotices } from "../../notices/deliver.ts";
import { ReadOnlySlackApi } from "../../operations/read-only.ts";
import { loadCompanyEntries } from "../company-entry.ts";
import { logFor, paperclipFor, slackFor, writingPaperclipFor } from "../connect.ts";
import { closeCompany, type OpenCompany, openCompany, readCompany } from "../open-company.ts";
import type { Host, Operation } from "./operation.ts";
import { askBot } from "./socket.ts";

/** Has the running bot do it if that owns the database, and otherwise opens the database for as long as it takes. */
export function perform<Input, Output>(
  env: Environment,
  operation: Operation<Input, Output>,
  input: Input,
): Promise<Output> {
  const withHost = operation.writes ? withWritingHost : withReadingHost;
  return hereOrInBot(env, operation, input, () => withHost(env, (host) => operation.run(host, input)));
}

export function hereOrInBot<Input, Output>(
  env: Environment,
  operation: Operation<Input, Output>,
  input: Input,
  here: () => Promise<Output>,
): Promise<Output> {
  async function attempt(): Promise<Output> {
    try {
      return await here();
    } catch (error) {
      if (!(error instanceof FolderInUseError)) throw error;
      const reply = await askBot(env.KIKI_DATA_DIR, operation.name, input);
      if (!reply) throw error;
      if (reply.error !== undefined) throw new UserError(reply.error);
      return operation.output.parse(reply.output);
    }
  }
  // The folder's owner does not answer while it starts, or if it is another command.
  return pRetry(attempt, {
    retries: 60,
    factor: 1,
    minTimeout: SECOND / 2,
    shouldRetry: ({ error }) => error instanceof FolderInUseError,
  });
}

function withReadingHost<T>(env: Environment, use: (host: Host) => Promise<T>): Promise<T> {
  const log = logFor(env);
  return readMigrated(env, (db) => {
    const store = { db, locks: new Locks() };
    async function kiki(): Promise<Kiki> {
      const entries = loadCompanyEntries(env);
      const slack = await slackFor(env, log, ReadOnlySlackApi);
      const services = { store, slack, paperclip: paperclipFor(env, log), log };
      return {
        companies: await Promise.all(entries.map((entry) => readCompany(services, entry))),
        slack,
        log,
      };
    }
    return use({ store, log, kiki });
  });
}

async function withWritingHost<T>(env: Environment, use: (host: Host) => Promise<T>): Promise<T> {
  const store = await openStore(env);
  const log = logFor(env);
  const open: OpenCompany[] = [];

  async function openKiki(): Promise<Kiki> {
    const entries = loadCompanyEntries(env);
    const slack = await slackFor(env, log);
    const services = { store, slack, paperclip: writingPaperclipFor(env, log), log };
    for (const entry of entries) open.push(await openCompany(services, entry));
    return { companies: open.map(({ ctx }) => ctx), slack, log };
  }

  let kiki: Promise<Kiki> | undefined;
  try {
    const output = await use({ store, log, kiki: () => (kiki ??= openKiki()) });
    for (const { ctx, courier } of open) {
      await deliverNotices(ctx);
      await courier.idle();
    }
    return output;
  } finally {
    await Promise.all(open.map(closeCompany));
    await store.close();
  }
}
