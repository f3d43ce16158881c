import { once } from "node:events";
import { request } from "node:http";
import { json } from "node:stream/consumers";
import pRetry from "p-retry";
import { z } from "zod";
import { FolderInUseError } from "../../../db/folder-lock.ts";
import { openStore } from "../../../db/open-store.ts";
import { UserError } from "../../base/errors.ts";
import { SECOND } from "../../base/time.ts";
import type { Environment } from "../../config/environment.ts";
import type { Kiki } from "../../context.ts";
import { loadCompanyEntries } from "../company-entry.ts";
import { logFor, paperclipFor, slackFor } from "../connect.ts";
import { type OpenCompany, openCompany } from "../open-company.ts";
import type { Operation } from "./operation.ts";
import { withSocketPath } from "./socket-path.ts";

const replySchema = z.object({ output: z.unknown().optional(), error: z.string().optional() });

/** Has the running bot do it if that owns the database, and otherwise opens the database for as long as it takes. */
export function perform<Input, Output>(
  env: Environment,
  operation: Operation<Input, Output>,
  input: Input,
): Promise<Output> {
  async function attempt(): Promise<Output> {
    try {
      return await performHere(env, operation, input);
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

/** Undefined if no bot listens. */
function askBot(
  dataFolder: string,
  name: string,
  input: unknown,
): Promise<z.output<typeof replySchema> | undefined> {
  return withSocketPath(dataFolder, async (socketPath) => {
    const asking = request({ socketPath, method: "POST", path: `/${name}`, agent: false }).end(
      JSON.stringify(input),
    );
    try {
      const [response] = await once(asking, "response");
      return replySchema.parse(await json(response));
    } catch (error) {
      if ((error as NodeJS.ErrnoException).syscall === "connect") return undefined;
      throw error;
    }
  });
}

async function performHere<Input, Output>(
  env: Environment,
  operation: Operation<Input, Output>,
  input: Input,
): Promise<Output> {
  const store = await openStore(env);
  const log = logFor(env);
  const open: OpenCompany[] = [];

  async function openKiki(): Promise<Kiki> {
    const entries = loadCompanyEntries(env.KIKI_CONFIG);
    const slack = await slackFor(env, log);
    const services = { store, slack, paperclip: paperclipFor(env, log), log, now: (): Date => new Date() };
    for (const entry of entries) open.push(await openCompany(services, entry));
    return { companies: open.map(({ ctx }) => ctx), slack, log };
  }

  let kiki: Promise<Kiki> | undefined;
  try {
    return await operation.run({ store, log, kiki: () => (kiki ??= openKiki()) }, input);
  } finally {
    await Promise.all(open.map(({ courier }) => courier.idle()));
    await store.close();
  }
}
