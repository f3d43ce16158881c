import { capitalised, oneLine, sentences } from "../base/text.ts";
import type { Board } from "../board/board.ts";
import type { ReaperPolicy } from "../config/reaper-settings.ts";
import { spendSettings } from "../config/settings.ts";
import type { Paperclip } from "../paperclip/client.ts";
import { monthWords, readMonthsUsage, type Usage } from "../paperclip/costs.ts";
import { issueUrl } from "../paperclip/issues.ts";
import type { CompanyFacts } from "../reaper/facts.ts";
import { findWaste } from "./find.ts";
import { SeenWaste, type Survey, WASTE_KINDS, type WasteKind } from "./waste.ts";

// Waste and spend from Paperclip alone, for `kiki scan`. It knows nothing of what was allowed in Slack.

export interface WasteScan {
  waste: {
    kind: WasteKind;
    company: string;
    agent: string;
    issue?: string;
    url?: string;
    evidence: string;
  }[];
  /** Of this calendar month, in UTC. */
  spend: ({ company: string } & Usage)[];
}

/** Adds what it finds to `scan`. */
export async function scanWaste(
  { paperclip, policy }: { paperclip: Paperclip; policy: ReaperPolicy },
  { id, name: company, agents }: CompanyFacts & { name: string },
  board: Board,
  scan: WasteScan,
): Promise<void> {
  const survey: Survey = {
    ...{ paperclip, now: paperclip.now, memory: {}, board, agents, seen: new SeenWaste() },
    ...{ standing: new Set(), allowances: new Map() },
    company: { id, reaper: policy, spend: spendSettings.parse({}) },
  };
  survey.seen.take(board.issues(), paperclip.now());
  for (const kind of WASTE_KINDS) {
    for (const { agent, issue, summary, story } of await findWaste(survey, kind)) {
      const where = issue && { issue: issue.identifier, url: issueUrl(paperclip, issue.identifier) };
      const evidence = sentences(`${capitalised(summary)}.`, story);
      scan.waste.push({ kind, company, agent: agent.name, ...where, evidence });
    }
  }
  const usage = await readMonthsUsage(paperclip, id, paperclip.now());
  if (usage) scan.spend.push({ company, ...usage });
}

/** Paragraphs for the terminal. */
export function wasteText({ waste, spend }: WasteScan): string[] {
  const found = waste.map(({ issue, evidence }) => sentences(issue && `${issue}:`, evidence));
  const spent = spend.flatMap((usage) =>
    monthWords(usage).map((words) => `${oneLine(usage.company, 80)}. ${words}`),
  );
  return Object.entries({ "Perhaps in vain": found, Spend: spent }).flatMap(([title, lines]) =>
    lines.length > 0 ? [title, ...lines].join("\n  ") : [],
  );
}
