import { once } from "node:events";
import { createServer, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import type { TestContext } from "vitest";
import { eventually } from "../eventually.ts";
import type { Step } from "./script.ts";

/** A step at which a run stays live until the test says how it goes on. */
export async function openGate({ onTestFinished }: TestContext) {
  const waiting: ServerResponse[] = [];
  const server = createServer((_request, response) => waiting.push(response)).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  const step: Step = { do: "consult", url: `http://127.0.0.1:${(server.address() as AddressInfo).port}` };
  const reached = () => eventually(() => waiting.length > 0, { timeout: 240_000, what: "a run at the gate" });
  return {
    step,
    reached,
    async pass(...steps: Step[]) {
      await reached();
      waiting.shift()?.end(JSON.stringify(steps));
    },
  };
}
