import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { MINUTE } from "../../../../src/base/time.ts";
import { RunningKiki } from "../../../sandbox/kiki-process.ts";
import { type Company, createCompany } from "../../../sandbox/paperclip/company.ts";
import type { PaperclipAddress } from "../../../sandbox/paperclip/server.ts";
import { startSlack } from "../../../sandbox/slack/index.ts";
import { hire } from "../board.ts";
import type { Figure } from "../figures.ts";
import { addHistory } from "../history.ts";
import { stopBot, untilLearned } from "../stage.ts";

const SETTLING = MINUTE;
const MEASURING = 2 * MINUTE;
const SAMPLE_EVERY = 50;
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
  const kiki = new RunningKiki({
    entry,
    config: { companies },
    env: { ...slack.env, PAPERCLIP_URL: paperclip.url },
  });
  const pid = Number(kiki.pid);
  // Linux keeps no peak for a family of processes. Learning starts one that lives for about a second.
  let familyMb = 0;
  const sampling = setInterval(() => {
    familyMb = Math.max(familyMb, memoryMb(pid, "VmRSS") + childrenMb(pid));
  }, SAMPLE_EVERY);
  try {
    await kiki.untilRunning();
    if (learns) await untilLearned(kiki);
    await sleep(SETTLING);
    const before = { cpu: cpuSeconds(pid), at: performance.now() };
    await sleep(MEASURING);
    const cpu = (100_000 * (cpuSeconds(pid) - before.cpu)) / (performance.now() - before.at);
    if (!kiki.alive || childrenMb(pid) > 0) throw new Error("Kiki has ended, or is not at rest.");
    return { cpu, restMb: memoryMb(pid, "VmRSS"), peakMb: Math.max(memoryMb(pid, "VmHWM"), familyMb) };
  } finally {
    clearInterval(sampling);
    await stopBot(kiki).finally(() => slack.stop());
  }
}

/** Empty once the process has ended. */
function readProc(pid: number, file: string): string {
  try {
    return readFileSync(`/proc/${pid}/${file}`, "utf8");
  } catch {
    return "";
  }
}

/** With that of the children that have ended. */
function cpuSeconds(pid: number): number {
  const fields = readProc(pid, "stat").split(") ")[1]?.split(" ") ?? [];
  return fields.slice(11, 15).reduce((sum, ticks) => sum + Number(ticks), 0) / TICKS_PER_SECOND;
}

function memoryMb(pid: number, field: string): number {
  return (Number(new RegExp(`${field}:\\s*(\\d+)`).exec(readProc(pid, "status"))?.[1] ?? 0) * 1024) / 1e6;
}

/** The peaks so far of the children that now run. One that has only just been forked still shares its parent's memory. */
function childrenMb(pid: number): number {
  const children = readProc(pid, `task/${pid}/children`).split(" ").filter(Boolean).map(Number);
  return children
    .filter((child) => readProc(child, "cmdline") !== readProc(pid, "cmdline"))
    .reduce((sum, child) => sum + memoryMb(child, "VmHWM"), 0);
}

function inMegabytes(work: string, own: number, other: number | undefined, most: number): Figure {
  const floor = other === undefined ? undefined : `${Math.round(other)} MB`;
  return { work, figure: `${Math.round(own)} MB`, floor, goal: `≤ ${most} MB`, met: own <= most };
}
