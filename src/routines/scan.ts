import { oneLine, sentences } from "../base/text.ts";
import { formatUtc } from "../base/time.ts";
import { Board } from "../board/board.ts";
import type { ReaperPolicy } from "../config/reaper-settings.ts";
import type { Paperclip } from "../paperclip/client.ts";
import type { PaperclipCompany } from "../paperclip/companies.ts";
import { PaperclipError } from "../paperclip/error.ts";
import { pageUrl } from "../paperclip/links.ts";
import { readDrain } from "../paperclip/routines.ts";
import { readCompanyFacts } from "../reaper/facts.ts";
import type { Scan } from "../reaper/scan.ts";
import { planSchedules } from "./plan.ts";
import { readRoutineRows, readRoutines, readTimers, visibleAmong } from "./read.ts";
import { NO_STATE } from "./state.ts";
import { HALTS, routineProblem, timerWords } from "./words.ts";

// The routines and timers that are not working, from Paperclip alone, for `kiki scan`.

export interface ScannedSchedule {
  company: string;
  kind: "routine" | "timer" | "paperclip";
  name: string;
  since: Date;
  evidence: string;
  url: string;
}

/** What cannot be read is added to `problems`. */
export async function scanSchedules(
  { paperclip, policy }: { paperclip: Paperclip; policy: ReaperPolicy },
  companies: PaperclipCompany[],
  problems: Scan["problems"],
): Promise<ScannedSchedule[]> {
  const found: ScannedSchedule[] = [];
  for (const company of companies) {
    try {
      found.push(...(await scanCompany(paperclip, policy, company, problems)));
    } catch (error) {
      if (!(error instanceof PaperclipError)) throw error;
      if (!problems.some(({ where }) => where === company.name))
        problems.push({ where: company.name, why: error.message });
    }
  }
  return found;
}

async function scanCompany(
  paperclip: Paperclip,
  policy: ReaperPolicy,
  listed: PaperclipCompany,
  problems: Scan["problems"],
): Promise<ScannedSchedule[]> {
  const { id, name, issuePrefix } = listed;
  const reader = { paperclip, company: { id }, now: paperclip.now, memory: {} };
  const company = await readCompanyFacts(paperclip, id, listed);
  const { routines: rows, unreadable } = await readRoutineRows(reader);
  problems.push(...unreadable.map((row) => ({ where: row.name, why: row.problem })));
  const none = new Set<string>();
  const setting = { company, policy, now: paperclip.now(), unobserved: [], readings: new Map(), told: none };
  const facts = {
    routines: await readRoutines(reader, visibleAmong(reader, rows, company), {
      board: new Board(),
      setting,
      wanted: none,
    }),
    timers: await readTimers(reader, setting),
    ...{ drainingSince: await readDrain(paperclip), refused: [], resting: none },
  };
  const { halt, halted, routines, timers } = planSchedules(facts, setting, NO_STATE);
  const waiting = [...halted.routines.map(({ title }) => title), ...halted.agents.map((agent) => agent.name)];
  const found: Omit<ScannedSchedule, "company">[] = [
    ...routines.map((one) => ({
      ...{ kind: "routine" as const, name: one.routine.title, since: one.spell.since },
      ...{
        evidence: routineProblem(one, company),
        url: pageUrl(paperclip, issuePrefix, `routines/${one.routine.id}`),
      },
    })),
    ...timers.map(({ agent, stall }) => ({
      ...{
        kind: "timer" as const,
        name: agent.name,
        since: stall.since,
        url: pageUrl(paperclip, issuePrefix, `agents/${agent.id}`),
      },
      evidence: sentences(
        timerWords(stall).problem,
        stall.said[0] && `Its error: “${oneLine(stall.said[0], 300)}”`,
      ),
    })),
  ];
  if (halt) {
    const { summary, problem } = HALTS[halt.why];
    const evidence = sentences(
      problem(formatUtc(halt.since)),
      waiting.length > 0 && `Waiting: ${waiting.join(", ")}.`,
    );
    found.unshift({
      kind: "paperclip",
      name: summary,
      since: halt.since,
      evidence,
      url: paperclip.publicUrl,
    });
  }
  return found.map((one) => ({
    company: name,
    ...one,
    name: oneLine(one.name, 120),
    evidence: oneLine(one.evidence, 1000),
  }));
}

/** Paragraphs for the terminal. */
export function scheduleParagraphs(schedules: ScannedSchedule[], companies: number): string[] {
  const kinds = { routine: "Routine: ", timer: "Timer: ", paperclip: "" };
  return schedules.map(({ kind, name, company, evidence, url }) =>
    [`${kinds[kind]}${name}${companies > 1 ? ` (${oneLine(company, 80)})` : ""}`, evidence, url].join("\n  "),
  );
}
