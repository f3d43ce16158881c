import { once } from "node:events";
import { mkdirSync, rmSync } from "node:fs";
import { createServer, type IncomingMessage } from "node:http";
import { json } from "node:stream/consumers";
import { errorText, UserError } from "../../base/errors.ts";
import type { AnyOperation, Host } from "./operation.ts";
import { socketFolder, withSocketPath } from "./socket-path.ts";

/** Lets commands reach the embedded database while the bot owns it. Returns how to stop. */
export async function serveOperations(
  dataFolder: string,
  operations: readonly AnyOperation[],
  host: Host,
): Promise<() => Promise<void>> {
  async function serve(request: IncomingMessage): Promise<unknown> {
    const operation = operations.find(({ name }) => request.url === `/${name}`);
    if (!operation)
      throw new UserError("The running bot is another release of Kiki. Restart it, and try again.");
    return operation.run(host, operation.input.parse(await json(request)));
  }

  const server = createServer((request, response) => {
    serve(request)
      .then(
        (output) => ({ output }),
        (err) => {
          if (!(err instanceof UserError)) host.log.warn({ err }, "A command's request failed");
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
