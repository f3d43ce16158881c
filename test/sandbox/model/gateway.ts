import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { fragments } from "./dialect.ts";

/** The gateway turns the run down, or starts it and says these words. Without an `end`, the run hangs. */
export type GatewayPlay =
  | { status: number; error: string; headers?: Record<string, string> }
  | { words: string; end?: { status: "completed" | "failed"; error?: string } };

/** Stands in for a Hermes gateway on loopback. Its routes and fields are those that Paperclip's adapter reads. */
export async function startGateway(play: GatewayPlay): Promise<{ url: string; stop(): void }> {
  const server = createServer((request, response) => {
    if ("error" in play) {
      response.writeHead(play.status, { "content-type": "application/json", ...play.headers });
      response.end(JSON.stringify({ error: { message: play.error } }));
    } else if (request.url?.endsWith("/events")) {
      response.writeHead(200, { "content-type": "text/event-stream" });
      const send = (event: object) => response.write(`data: ${JSON.stringify(event)}\n\n`);
      for (const delta of fragments(play.words)) send({ event: "message.delta", delta });
      if (play.end) send({ event: `run.${play.end.status}`, output: play.words, error: play.end.error });
    } else {
      response.writeHead(200, { "content-type": "application/json" });
      response.end(JSON.stringify({ run_id: "run_1", status: "running" }));
    }
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    stop: () => server.close().closeAllConnections(),
  };
}
