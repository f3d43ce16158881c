import { elapsed, formatSpan, formatUtc, later } from "../base/time.ts";
import { agentRuns } from "../board/agent-runs.ts";
import { unlessMissing } from "../paperclip/error.ts";
import { readLastLines, readLife } from "../paperclip/run-output.ts";
import { listLiveRuns, MOST_LIVE_RUNS, type RunningRun } from "../paperclip/runs.ts";
import { agentOf, isAllowed, markPassed, type Survey, type Waste } from "./waste.ts";

const OUTPUT_LINES = 8;

export async function findLongRuns(survey: Survey): Promise<Waste[]> {
  const { paperclip, company, board, seen, agents } = survey;
  const { longRunAfter, hungAfter } = company.reaper;
  const now = survey.now();
  const found: Waste[] = [];
  for (const { id, agentId, issueId, startedAt: since } of await runningNow(survey)) {
    const about = { kind: "long_run", id, amount: elapsed(since ?? now, now) } as const;
    if (!since || about.amount < longRunAfter || isAllowed(survey, about)) continue;
    const issue = board.get(issueId ?? "");
    const hungBefore = later(now, -hungAfter);
    const adapterType = agents.find((agent) => agent.id === agentId)?.adapterType;
    const life = await unlessMissing(readLife(paperclip, id, adapterType, hungBefore));
    // A run that has gone quiet on an open issue is a stall, and has that notice.
    if (!life || (issue && life.at <= hungBefore)) continue;
    // An issue that is not on the board may be private.
    const mayQuote = issue || !issueId;
    if (mayQuote && !seen.lastLines.get(id))
      seen.lastLines.set(id, await readLastLines(paperclip, id, OUTPUT_LINES));
    const agent = agentOf(survey, agentId);
    const quote = seen.lastLines.get(id);
    const lasted = markPassed(about.amount, longRunAfter);
    found.push({
      ...{ ...about, agent, issue, since, quote },
      summary: `${agent.name} has been running for over ${formatSpan(lasted)}`,
      story: `One run has gone on since ${formatUtc(since)}. It may be a long job, or going in circles.`,
      advice: quote ? "Its last lines:" : undefined,
    });
  }
  return found;
}

async function runningNow(survey: Survey): Promise<RunningRun[]> {
  const busy = survey.agents.filter(({ status }) => status === "running");
  if (busy.length === 0) return [];
  const live = await listLiveRuns(survey.paperclip, survey.company.id);
  const runs = new Map(live.map((run) => [run.id, run]));
  // That list stops at the newest, and a long run is among the oldest.
  for (const agent of live.length >= MOST_LIVE_RUNS ? busy : [])
    for (const run of await agentRuns(survey, agent))
      if (!runs.has(run.id)) runs.set(run.id, { ...run, issueId: run.contextSnapshot?.issueId ?? null });
  return [...runs.values()].filter(({ status }) => status === "running");
}
