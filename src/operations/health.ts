import { once } from "node:events";
import { createServer } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { errorText } from "../base/errors.ts";
import { SECOND } from "../base/time.ts";
import { readMirrorState } from "../board/mirror.ts";
import { type Environment, variableError } from "../config/environment.ts";
import type { CompanyContext } from "../context.ts";
import { standingNotices } from "../notices/notices.ts";
import { withoutMrkdwn } from "../slack/text.ts";
import type { JobProblem } from "./job-problems.ts";
import { isSerious } from "./trouble.ts";
import { JOBS_NOTICE } from "./watch-health.ts";

export interface Probes {
  companies: readonly CompanyContext[];
  /** The companies that have not started, as the settings name them. */
  waiting: ReadonlySet<string>;
  isConnected(): boolean;
  jobProblems(companyId: string): Promise<JobProblem[]>;
}

interface Health {
  problems: string[];
  warnings: string[];
}

const DATABASE_PATIENCE = 5 * SECOND;

async function healthOf(probes: Probes | undefined): Promise<Health> {
  if (!probes) return { problems: ["Kiki is still starting"], warnings: [] };
  const companies = await Promise.race([
    Promise.all(probes.companies.map((ctx) => healthOfCompany(ctx, probes))).catch(() => undefined),
    sleep(DATABASE_PATIENCE, undefined, { ref: false }),
  ]);
  return {
    problems: [
      ...(probes.isConnected() ? [] : ["the socket to Slack is closed"]),
      ...[...probes.waiting].map((name) => `${name} has not started`),
      ...(companies?.flatMap(({ problems }) => problems) ?? ["the database does not answer"]),
    ],
    warnings: companies?.flatMap(({ warnings }) => warnings) ?? [],
  };
}

/** Jobs are asked directly, as the one that raises their notice may be among those that fail. */
async function healthOfCompany(ctx: CompanyContext, probes: Probes): Promise<Health> {
  const { id, name } = ctx.company;
  const health: Health = { problems: [], warnings: [] };
  for (const notice of await standingNotices(ctx, { kind: "trouble" })) {
    if (notice.key === JOBS_NOTICE) continue;
    (isSerious(notice) ? health.problems : health.warnings).push(
      `${name}: ${withoutMrkdwn(notice.headline)}`,
    );
  }
  // The leads hear only of an outage that lasts. A monitor has its own patience.
  const { failure } = await readMirrorState(ctx);
  if (failure && health.problems.length === 0) {
    health.problems.push(`${name}: Kiki cannot read Paperclip: ${failure.reason}`);
  }
  for (const { task, reason } of await probes.jobProblems(id)) {
    health.problems.push(`${name}: Kiki cannot ${task}: ${reason}`);
  }
  return health;
}

/**
 * Serves `/healthz`, and `/livez` for what restarts Kiki, which fails only by not answering. Returns how to
 * stop. There are no probes until Kiki runs.
 */
export async function serveHealth(
  { KIKI_HEALTH_HOST: host, KIKI_HEALTH_PORT: port }: Environment,
  probes: () => Probes | undefined,
): Promise<() => Promise<unknown>> {
  const server = createServer(async (request, response) => {
    const path = request.url?.split("?")[0];
    if (path === "/livez") return response.end("ok\n");
    if (path !== "/healthz") return response.writeHead(404).end();
    const { problems, warnings } = await healthOf(probes());
    return response
      .writeHead(problems.length === 0 ? 200 : 503, { "content-type": "application/json" })
      .end(
        `${JSON.stringify({ ok: problems.length === 0, problems, ...(warnings.length > 0 && { warnings }) })}\n`,
      );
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
