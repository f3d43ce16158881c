import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { MINUTE } from "../../../../src/base/time.ts";
import { type RunningKiki, startKiki } from "../../../sandbox/kiki-process.ts";
import { type Company, createCompany } from "../../../sandbox/paperclip/company.ts";
import type { PaperclipAddress } from "../../../sandbox/paperclip/server.ts";
import { startSlack } from "../../../sandbox/slack/index.ts";
import { hire } from "../board.ts";
import type { Figure } from "../figures.ts";
import { addHistory } from "../history.ts";
import { stopBot, untilLearned } from "../stage.ts";

const SETTLING = MINUTE;
const MEASURING = 2 * MINUTE;
const MOST_AT_REST_MB = 300;
const MOST_AT_PEAK_MB = 600;
const MOST_CPU_RATIO = 0.25;
const TICKS_PER_SECOND = Number(execFileSync("getconf", ["CLK_TCK"], { encoding: "utf8" }));

interface Use {
  /** In percent of a core. */
  cpu: number;
  restMb: number;
  peakMb: number;
}

/** A first start on the embedded database with default settings, and the idle minutes after it. `against` runs beside it. */
export async function lightDefault(
  companies: number,
  { paperclip, entry }: { paperclip: PaperclipAddress; entry: string },
  against?: string,
): Promise<Figure[]> {
  const watched: Company[] = [];
  while (watched.length < companies) {
    const company = await createCompany(paperclip);
    watched.push(company);
    await company.createAgent({ name: "Product Owner" });
    await hire(company, "Builder", 2);
  }
  const measure = (build: string): Promise<Use> => useOf(build, paperclip, watched);
  const [own, other] = await Promise.all([measure(entry), against ? measure(against) : undefined]).finally(
    () => Promise.all(watched.map((company) => company.dispose())),
  );
  const ratio = other && own.cpu / other.cpu;
  return [
    {
      work: `Idle CPU, ${companies} ${companies === 1 ? "company" : "companies"}, embedded`,
      figure: `${own.cpu.toFixed(2)}%`,
      floor: other && `${other.cpu.toFixed(2)}%`,
      ...(ratio && {
        ratio: `${ratio.toFixed(2)}×`,
        goal: `≤ ${MOST_CPU_RATIO}×`,
        met: ratio <= MOST_CPU_RATIO,
      }),
    },
    inMegabytes("… memory at rest", own.restMb, other?.restMb, MOST_AT_REST_MB),
    inMegabytes("… peak of the first start", own.peakMb, other?.peakMb, MOST_AT_PEAK_MB),
  ];
}

async function useOf(entry: string, paperclip: PaperclipAddress, watched: Company[]): Promise<Use> {
  const slack = await startSlack();
  const lead = slack.addUser({ name: "Lead" });
  // By default, only a single company learns from Slack.
  const learns = watched.length === 1;
  if (learns) addHistory(slack);
  const companies = watched.map(({ id }, index) => ({
    company: id,
    channel: slack.addChannel({ name: `agent-ops-${index}`, members: [lead] }).id,
    leads: [lead.id],
    proposals: { from: ["Product Owner"] },
  }));
  const kiki = await startKiki({
    entry,
    config: { companies },
    env: { ...slack.env, PAPERCLIP_URL: paperclip.url },
  });
  try {
    if (learns) await untilLearned(kiki);
    await sleep(SETTLING);
    const before = { cpu: cpuSeconds(kiki), at: performance.now() };
    await sleep(MEASURING);
    const cpu = (100_000 * (cpuSeconds(kiki) - before.cpu)) / (performance.now() - before.at);
    return { cpu, restMb: memoryMb(kiki, "VmRSS"), peakMb: memoryMb(kiki, "VmHWM") };
  } finally {
    await stopBot(kiki).finally(() => slack.stop());
  }
}

function cpuSeconds({ pid }: RunningKiki): number {
  const fields = readFileSync(`/proc/${pid}/stat`, "utf8").split(") ")[1]?.split(" ") ?? [];
  const [user = 0, system = 0, childUser, childSystem] = fields.slice(11, 15).map(Number);
  if (childUser || childSystem || readFileSync(`/proc/${pid}/task/${pid}/children`, "utf8")) {
    throw new Error("This build starts child processes, which these figures would leave out.");
  }
  return (user + system) / TICKS_PER_SECOND;
}

function memoryMb({ pid }: RunningKiki, field: string): number {
  const status = readFileSync(`/proc/${pid}/status`, "utf8");
  return (Number(new RegExp(`${field}:\\s*(\\d+)`).exec(status)?.[1]) * 1024) / 1e6;
}

function inMegabytes(work: string, own: number, other: number | undefined, most: number): Figure {
  const floor = other === undefined ? undefined : `${Math.round(other)} MB`;
  return { work, figure: `${Math.round(own)} MB`, floor, goal: `≤ ${most} MB`, met: own <= most };
}
