import { once } from "node:events";
import { mkdirSync, mkdtempSync, rmSync, symlinkSync } from "node:fs";
import { createServer, request as httpRequest, type IncomingMessage } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { z } from "zod";
import { errorText, UserError } from "../../base/errors.ts";
import type { AnyOperation, Host } from "./operation.ts";

const replySchema = z.object({ output: z.unknown().optional(), error: z.string().optional() });

/** Lets commands reach the embedded database while the bot owns it. Returns how to stop. */
export async function serveOperations(
  dataFolder: string,
  operations: readonly AnyOperation[],
  hosts: { reading: Host; writing: Host },
): Promise<() => Promise<void>> {
  async function serve(request: IncomingMessage): Promise<unknown> {
    const operation = operations.find(({ name }) => request.url === `/${name}`);
    if (!operation)
      throw new UserError("The running bot is another release of Kiki. Restart it, and try again.");
    return operation.run(
      operation.writes ? hosts.writing : hosts.reading,
      operation.input.parse(await json(request)),
    );
  }

  const server = createServer((request, response) => {
    serve(request)
      .then(
        (output) => ({ output }),
        (err) => {
          if (!(err instanceof UserError)) hosts.reading.log.warn({ err }, "A command's request failed");
          return { error: errorText(err) };
        },
      )
      .then((reply) => response.end(JSON.stringify(reply)));
  });
  const folder = socketFolder(dataFolder);
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder, { mode: 0o700 });
  await withSocketPath(dataFolder, (path) => once(server.listen(path), "listening"));
  return async () => {
    rmSync(folder, { recursive: true, force: true });
    await once(server.close(), "close");
  };
}

/** Undefined if no bot listens. */
export function askBot(
  dataFolder: string,
  name: string,
  input: unknown,
): Promise<z.output<typeof replySchema> | undefined> {
  return withSocketPath(dataFolder, async (socketPath) => {
    const asking = httpRequest({ socketPath, method: "POST", path: `/${name}`, agent: false }).end(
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

/** Any answer will do, also that there is no such operation. */
export async function isBotRunning(dataFolder: string): Promise<boolean> {
  return (await askBot(dataFolder, "", {})) !== undefined;
}

/** In the data folder. Only its owner may enter it. */
function socketFolder(dataFolder: string): string {
  return join(dataFolder, "control");
}

/** A socket's path may be only about 100 bytes long, so a longer one is reached through a short-lived link. */
async function withSocketPath<T>(dataFolder: string, use: (path: string) => Promise<T>): Promise<T> {
  const path = join(socketFolder(dataFolder), "socket");
  if (Buffer.byteLength(path) <= 100) return use(path);
  const shortcut = mkdtempSync(join(tmpdir(), "kiki-"));
  try {
    symlinkSync(socketFolder(dataFolder), join(shortcut, "to"));
    return await use(join(shortcut, "to", "socket"));
  } finally {
    rmSync(shortcut, { recursive: true });
  }
}
