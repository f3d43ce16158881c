import { once } from "node:events";
import { createServer } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { errorText } from "../base/errors.ts";
import { SECOND } from "../base/time.ts";
import { type Environment, variableError } from "../config/environment.ts";

export interface Probes {
  isConnected(): boolean;
  deadJobs(): Promise<string[]>;
}

const DATABASE_PATIENCE = 5 * SECOND;

async function problems(probes: Probes | undefined): Promise<string[]> {
  if (!probes) return ["Kiki is still starting"];
  const deadJobs = await Promise.race([
    probes.deadJobs().catch(() => undefined),
    sleep(DATABASE_PATIENCE, undefined, { ref: false }),
  ]);
  return [
    ...(probes.isConnected() ? [] : ["the socket to Slack is closed"]),
    ...(deadJobs?.map((name) => `the job ${name} is not being done`) ?? ["the database does not answer"]),
  ];
}

/** Serves `/healthz`, and returns how to stop. There are no probes until Kiki runs. */
export async function serveHealth(
  { KIKI_HEALTH_HOST: host, KIKI_HEALTH_PORT: port }: Environment,
  probes: () => Probes | undefined,
): Promise<() => Promise<unknown>> {
  const server = createServer(async (request, response) => {
    if (request.url?.split("?")[0] !== "/healthz") return response.writeHead(404).end();
    const found = await problems(probes());
    return response
      .writeHead(found.length === 0 ? 200 : 503, { "content-type": "application/json" })
      .end(`${JSON.stringify({ ok: found.length === 0, problems: found })}\n`);
  });
  try {
    await once(server.listen(port, host), "listening");
  } catch (error) {
    throw variableError(
      "KIKI_HEALTH_PORT",
      `Kiki cannot listen there (${errorText(error)}). Choose a free port, and check KIKI_HEALTH_HOST.`,
    );
  }
  return () => once(server.close(), "close");
}
