import { join } from "node:path";
import { eventually } from "../sandbox/eventually.ts";
import type { Postgres } from "../sandbox/postgres.ts";
import { type FaultProxy, startProxy } from "../sandbox/proxy.ts";
import type { ProxiedRequest } from "../sandbox/proxy-rules.ts";
import type { Call } from "../sandbox/slack/call-log.ts";
import { Random } from "../signals/synthetic/random.ts";
import { Crashes } from "./injection/crashes.ts";
import type { Spell } from "./injection/lasting.ts";
import { requestFaults, type Service } from "./injection/requests.ts";
import { FAULT_KINDS, Tally } from "./injection/tally.ts";
import { writeIn } from "./injection/writes.ts";
import { Replica } from "./replica.ts";
import type { RunOptions } from "./run.ts";
import type { Stage } from "./stage.ts";
import type { Finding } from "./verdict/finding.ts";

/** The longest that a fault holds a write back, and then Kiki's wait before it repeats one. */
const AFTERMATH = 25_000;

/**
 * Boots the replicas at once on an empty database. Each has proxies of its own, so that a kill can be
 * aimed at the one that is writing. Faults begin once all are running.
 */
export async function launchFleet(
  stage: Stage,
  postgres: Postgres | undefined,
  options: RunOptions,
  calm: AbortSignal,
) {
  const { slack, settings } = stage;
  const { paperclip, entry, seed, logs } = options;
  const tally = new Tally(FAULT_KINDS.filter((kind) => postgres || !kind.startsWith("database")));
  const crashes = new Crashes(new Random(seed), tally, postgres);
  const faultFor = requestFaults(new Random(seed + 2 ** 16), tally);
  const databaseUrl = await postgres?.createDatabase();
  const replicas: Replica[] = [];
  const proxies: (FaultProxy & { service: Service })[] = [];
  let isArmed = false;

  async function proxyFor(index: number, service: Service, url: string): Promise<string> {
    const proxy = await startProxy(url, (request) =>
      isArmed && !calm.aborted
        ? (crashes.treat(replicas[index] as Replica, request) ?? faultFor(service, request))
        : undefined,
    );
    proxies.push({ ...proxy, service });
    return proxy.url;
  }

  for (let index = 0; index < options.replicas; index++) {
    const env = {
      ...slack.env,
      SLACK_API_URL: await proxyFor(index, "Slack", slack.env.SLACK_API_URL),
      PAPERCLIP_URL: await proxyFor(index, "Paperclip", paperclip.url),
    };
    const logFile = logs && join(logs, `replica-${index + 1}.log`);
    replicas.push(new Replica({ entry, env, databaseUrl, config: { companies: [settings] } }, logFile));
  }
  await eventually(() => replicas.every((one) => one.isRunning || one.hasCrashed), { timeout: 180_000 });

  return {
    tally,
    requests: proxies.map(({ requests }) => requests),
    paperclipProxies: proxies.filter(({ service }) => service === "Paperclip"),
    runCrashes(): Promise<void> {
      isArmed = true;
      return crashes.run(replicas, calm);
    },
    /** Reviews, their messages and the alarm go on for ever, so they do not show that other work is getting done. */
    lastWorkAt(): number {
      const isWork = (request: ProxiedRequest) =>
        !["review", "other post", "alarm", undefined].includes(writeIn(request));
      return Math.max(...proxies.map(({ requests }) => Number(requests.findLast(isWork)?.at ?? 0)));
    },
    isQuiet: () => Date.now() - Number(tally.strikes.at(-1)?.at ?? 0) > AFTERMATH,
    findings(spells: Spell[]): Finding[] {
      const findings: Finding[] = replicas.flatMap(({ crashes }) =>
        crashes.map((output) => ({ kind: "broken", text: `Kiki ended by itself:\n${output}` })),
      );
      if (!replicas.every((one) => one.isRunning))
        findings.push({ kind: "undone", text: "A replica is not running" });
      if (slack.sockets.connections !== replicas.length)
        findings.push({
          kind: "undone",
          text: `${slack.sockets.connections} working sockets for ${replicas.length} replicas`,
        });
      for (const { method, error } of slack.refusals.filter((call) => isKikisFault(call, spells)))
        findings.push({ kind: "broken", text: `Slack refused ${method}: ${error}` });
      return findings;
    },
    async stop(): Promise<void> {
      await Promise.all(replicas.map((replica) => replica.kill()));
      await Promise.all(proxies.map((proxy) => proxy.stop()));
    },
  };
}

function isKikisFault({ method, error, at }: Call, spells: Spell[]): boolean {
  const isOut = ({ kind, began, ended = at }: Spell) =>
    kind === "removed from the channel" && began <= at && at <= ended;
  return method.startsWith("chat.") && !(error === "not_in_channel" && spells.some(isOut));
}

export type Fleet = Awaited<ReturnType<typeof launchFleet>>;
