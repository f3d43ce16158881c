import { appendFileSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { timeOfTs } from "../../src/base/time.ts";
import { eventually } from "../sandbox/eventually.ts";
import type { PaperclipAddress } from "../sandbox/paperclip/server.ts";
import { type Postgres, startPostgres } from "../sandbox/postgres.ts";
import { textOf } from "../sandbox/slack/index.ts";
import { Random } from "../signals/synthetic/random.ts";
import { type Fleet, launchFleet } from "./fleet.ts";
import { breakSockets, eventFaults } from "./injection/events.ts";
import { causeLastingFaults } from "./injection/lasting.ts";
import type { Strike } from "./injection/tally.ts";
import { type Stage, setStage } from "./stage.ts";
import { watchAlarms } from "./verdict/alarms.ts";
import { watchCards } from "./verdict/claims.ts";
import { type Evidence, gatherEvidence, type Ledger, repeatedKeys } from "./verdict/evidence.ts";
import type { Finding } from "./verdict/finding.ts";
import { judge } from "./verdict/judge.ts";
import { give } from "./workload/giving.ts";
import { propose } from "./workload/proposals.ts";
import { ask } from "./workload/requests.ts";
import { reword } from "./workload/rules.ts";
import { FIRST_PRESSES, stall } from "./workload/stalls.ts";

export interface RunOptions {
  paperclip: PaperclipAddress;
  /** From `buildKiki`. */
  entry: string;
  seed: number;
  /** The run goes on until so many have struck, and one of each kind. */
  faults: number;
  database: "postgres" | "embedded";
  replicas: number;
  /** A folder for Kiki's logs and messages, each request and each fault. */
  logs?: string;
  progress?: (strikes: number) => void;
}

export interface Outcome {
  strikes: Strike[];
  evidence: Evidence;
  findings: Finding[];
  seconds: { faults: number; settling: number };
}

/**
 * Kiki is waited for as long as it gets work done, however slow the machine. This long without any, it is stuck.
 * The alarm is moved only every two minutes.
 */
const STANDSTILL = 150_000;
/** For a Kiki that goes on writing and never finishes. */
const MOST_SETTLING = 480_000;

/** The faults go on until each of these has been pressed amid them. */
const FIRST_REMEDIES = ["reply", "retry", "reassign", "reopen", "typed", "cancel"];

export async function runFaults(options: RunOptions): Promise<Outcome> {
  const stage = await setStage(options.paperclip);
  const [calm, over] = [new AbortController(), new AbortController()];
  let postgres: Postgres | undefined;
  let fleet: Fleet | undefined;
  try {
    if (options.logs) mkdirSync(options.logs, { recursive: true });
    if (options.database === "postgres") postgres = await startPostgres();
    fleet = await launchFleet(stage, postgres, options, calm.signal);
    return await play(stage, fleet, options, { calm, over });
  } finally {
    for (const end of [calm, over]) end.abort();
    await fleet?.stop();
    await Promise.all([stage.clear(), postgres?.stop()]);
    if (options.logs && fleet) {
      const lines = [
        ...fleet.tally.strikes,
        ...fleet.requests.flatMap((all, proxy) => all.map((request) => ({ proxy, ...request }))),
      ];
      const inOrder = lines.sort((a, b) => Number(a.at) - Number(b.at)).map((line) => JSON.stringify(line));
      writeFileSync(join(options.logs, "requests.jsonl"), inOrder.join("\n"));
      writeFileSync(join(options.logs, "slack.txt"), transcriptOf(stage));
    }
  }
}

async function play(
  stage: Stage,
  fleet: Fleet,
  options: RunOptions,
  { calm, over }: Record<"calm" | "over", AbortController>,
): Promise<Outcome> {
  const { slack } = stage;
  const { tally, requests } = fleet;
  const ledger: Ledger = {
    proposed: [],
    stalled: [],
    remedied: [],
    given: [],
    asked: [],
    spells: [],
    mostAlarms: new Map(),
    directives: { agents: [], rule: "" },
    sightings: [],
    requests,
  };
  // Each part draws from a sequence of its own, so that their timing does not change what each one picks.
  const seeds = new Random(~options.seed);
  const random = () => new Random(seeds.whole(0, 2 ** 31));
  // The first stalls climb their ladder in peace, or a short run would be long over before any remedy.
  let pressesReady = 0;
  const storm = eventually(() => pressesReady >= FIRST_PRESSES || over.signal.aborted, { timeout: 600_000 });
  async function ready(): Promise<void> {
    pressesReady++;
    await storm;
  }
  const shift = () => ({ ...stage, random: random(), ready, calm: calm.signal, over: over.signal });
  const stalling = stall(shift(), ledger.stalled, ledger.remedied);
  await Promise.race([storm, stalling]);

  const began = Date.now();
  const work = Promise.all([
    stalling,
    propose(shift(), eventFaults(slack, random(), tally, calm.signal), ledger.proposed),
    give(shift(), ledger.given, ledger.remedied),
    ask(shift(), ledger.asked),
    reword(shift(), ledger.directives),
    breakSockets(slack, random(), tally, calm.signal),
    causeLastingFaults(shift(), fleet.paperclipProxies, tally, ledger.spells),
    fleet.runCrashes(),
  ]);
  const watching = Promise.all([
    watchCards(stage, ledger, over.signal),
    watchAlarms(stage, ledger.mostAlarms, over.signal),
  ]);
  const isStuck = () => Date.now() - Math.max(began, fleet.lastWorkAt()) > STANDSTILL;
  const whileWorking = (ms: number) => Promise.race([sleep(ms), work, watching]);

  const stillToCome = () => [
    ...(tally.strikes.length < options.faults ? ["more faults"] : []),
    ...tally.missing,
    ...FIRST_REMEDIES.filter(
      (one) => !ledger.remedied.some(({ remedy, presses }) => remedy === one && presses > 0),
    ),
    ...ledger.spells.flatMap(({ kind, ended }) => (ended ? [] : `the end of "${kind}"`)),
  ];
  let lastNote = "";
  function noteWaiting(what: string[]): void {
    const note = what.join("; ");
    if (!options.logs || note === lastNote) return;
    lastNote = note;
    appendFileSync(join(options.logs, "waiting.txt"), `${new Date().toISOString()} ${note}\n`);
    writeFileSync(join(options.logs, "slack.txt"), transcriptOf(stage));
  }

  while (stillToCome().length > 0) {
    noteWaiting(stillToCome());
    await whileWorking(1000);
    options.progress?.(tally.strikes.length);
    if (repeatedKeys(stage).length > 0 || isStuck()) break;
  }
  calm.abort();
  ledger.calmSince = new Date();

  const deadline = Date.now() + MOST_SETTLING;
  const givesUp = () => isStuck() || Date.now() > deadline;
  async function verdict(): Promise<Pick<Outcome, "evidence" | "findings">> {
    const evidence = await gatherEvidence(stage, ledger);
    return { evidence, findings: [...judge(evidence), ...fleet.findings(ledger.spells)] };
  }
  async function settledVerdict(): ReturnType<typeof verdict> {
    noteWaiting(["the last work, now that the faults have stopped"]);
    while (!(await Promise.race([work, sleep(1000)])) && !givesUp());
    await eventually(() => fleet.isQuiet());
    for (;;) {
      const found = await verdict();
      noteWaiting(found.findings.map(({ text }) => text));
      if (found.findings.length === 0 || found.findings.some(isBroken) || givesUp()) return found;
      await sleep(3000);
    }
  }

  // A run that has already failed is cut short, so the work that it leaves undone is no finding.
  const isCutShort = repeatedKeys(stage).length > 0;
  const { evidence, findings } = await (isCutShort ? verdict() : settledVerdict());
  const seconds = {
    faults: (Number(ledger.calmSince) - began) / 1000,
    settling: (Date.now() - Number(ledger.calmSince)) / 1000,
  };
  over.abort();
  await Promise.all([work, watching]);
  return {
    strikes: tally.strikes,
    evidence,
    findings: isCutShort ? findings.filter(isBroken) : findings,
    seconds,
  };
}

/** Each of Kiki's messages as it ended, under the time at which it was posted. */
function transcriptOf({ slack }: Stage): string {
  const { channels, ephemerals } = slack.workspace;
  const posts = [...channels.values()].flatMap((channel) => channel.messages());
  return [...posts.flatMap((post) => [post, ...slack.thread(post)]), ...ephemerals]
    .sort((a, b) => Number(a.ts) - Number(b.ts))
    .map((message) => {
      const key = message.metadata?.event_payload.kiki_key ?? `in ${message.channel}`;
      return `${timeOfTs(message.ts).toISOString()} ${key}\n${textOf(message)}\n`;
    })
    .join("\n");
}

function isBroken({ kind }: Finding): boolean {
  return kind === "broken";
}
