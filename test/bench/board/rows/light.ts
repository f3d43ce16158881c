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
/** In percent of a core, for one company. */
const MOST_CPU = 2;
const TICKS_PER_SECOND = Number(execFileSync("getconf", ["CLK_TCK"], { encoding: "utf8" }));

interface Use {
  /** In percent of a core. */
  cpu: number;
  restMb: number;
  peakMb: number;
}

/** A first start on the embedded database with default settings, and the idle minutes after it. */
export async function lightDefault(
  companies: number,
  { paperclip, entry }: { paperclip: PaperclipAddress; entry: string },
): Promise<Figure[]> {
  const watched: Company[] = [];
  while (watched.length < companies) {
    const company = await createCompany(paperclip);
    watched.push(company);
    await company.createAgent({ name: "Product Owner" });
    await hire(company, "Builder", 2);
  }
  const { cpu, restMb, peakMb } = await useOf(entry, paperclip, watched).finally(() =>
    Promise.all(watched.map((company) => company.dispose())),
  );
  return [
    {
      work: `Idle CPU, ${companies} ${companies === 1 ? "company" : "companies"}, embedded`,
      figure: `${cpu.toFixed(2)}%`,
      ...(companies === 1 && { goal: `< ${MOST_CPU}%`, met: cpu < MOST_CPU }),
    },
    inMegabytes("… memory at rest", restMb, MOST_AT_REST_MB),
    inMegabytes("… peak of the first start", peakMb, MOST_AT_PEAK_MB),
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

function inMegabytes(work: string, used: number, most: number): Figure {
  return { work, figure: `${Math.round(used)} MB`, goal: `≤ ${most} MB`, met: used <= most };
}
