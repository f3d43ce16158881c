import { setTimeout as sleep } from "node:timers/promises";
import { andList } from "../base/text.ts";
import { DAY, SECOND } from "../base/time.ts";
import { readCoverage } from "../board/coverage.ts";
import type { CompanyContext } from "../context.ts";
import type { StandingNotice } from "../notices/notices.ts";
import { type Agent, CANNOT_RUN, listAgents, unavailability } from "../paperclip/agents.ts";
import { monthWords, readMonthsUsage } from "../paperclip/costs.ts";
import { unlessUnavailable } from "../paperclip/error.ts";
import { listRunning, type RunningRun } from "../paperclip/runs.ts";
import { inSight } from "../projects/sight.ts";
import { type Account, type AccountEntry, restingWork, rootsOf, type Standing } from "../reaper/account.ts";
import { entryLine } from "../reaper/messages.ts";
import { agentsPausedByLeads } from "../reaper/pause.ts";
import { readLastSeen } from "../reaper/schedule.ts";
import { section, sections } from "../slack/blocks.ts";
import { issueHeading } from "../slack/issue-link.ts";
import { ago, inline, link } from "../slack/text.ts";
import { followedBy } from "../work/cards.ts";
import { showIssueButton } from "./find.ts";
import type { Part } from "./pages.ts";

// The parts of App Home that ask nothing of anyone: what runs, what a person follows, and the rest of the board.

const PATIENCE = 1.5 * SECOND;
const MOST_LINES = 200;
const RESULTS_SHOWN_FOR = 3 * DAY;

/** Undefined if Paperclip is down or slow: nobody's inbox waits for it. */
async function ifQuick<T>(ctx: CompanyContext, read: () => Promise<T>): Promise<T | undefined> {
  if ((await readCoverage(ctx)).failure) return undefined;
  return Promise.race([unlessUnavailable(read()), sleep(PATIENCE, undefined, { ref: false })]);
}

export function agentsIfQuick(ctx: CompanyContext): Promise<readonly Agent[] | undefined> {
  return ifQuick(ctx, () => listAgents(ctx.paperclip, ctx.company.id));
}

export function runsIfQuick(ctx: CompanyContext): Promise<RunningRun[] | undefined> {
  return ifQuick(ctx, () => listRunning(ctx.paperclip, ctx.company.id));
}

/** A line on this month's spend, if there is any. */
export async function spendIfQuick(ctx: CompanyContext): Promise<string[]> {
  if (!inSight(ctx, null)) return [];
  return monthWords(await ifQuick(ctx, () => readMonthsUsage(ctx.paperclip, ctx.company.id, ctx.now())));
}

/** Those that were paused from Slack, of which no notice reminds anyone. Without `agents`, as last seen. */
export async function pausedAgents(
  ctx: CompanyContext,
  agents: readonly Agent[] | undefined,
): Promise<Pick<Agent, "id" | "name">[]> {
  const ids = await agentsPausedByLeads(ctx);
  if (agents) return agents.filter((agent) => ids.includes(agent.id) && unavailability(agent) === "paused");
  const seen = await readLastSeen(ctx);
  return ids.map((id) => ({ id, name: seen?.names[id] ?? "An agent" }));
}

export function pausedWords(paused: Pick<Agent, "name">[]): string {
  return `⏸️ Still paused: ${andList(paused.map(({ name }) => inline(name, 60)))}.`;
}

/** The issues of that standing which no notice names, and whose own move it is. */
export function withoutNotice(
  account: Account & { notices: StandingNotice[] },
  standing: Standing,
): AccountEntry[] {
  const named = new Set(
    account.notices.flatMap(({ issueIds }) => issueIds).concat(account.toldElsewhere ?? []),
  );
  return rootsOf(account, standing).filter(({ issue }) => !named.has(issue.id));
}

export function boardParts(ctx: CompanyContext, account: Account & { notices: StandingNotice[] }): Part[] {
  const part = (title: string, entries: AccountEntry[]): Part => {
    const lines = entries.slice(0, MOST_LINES).map((entry) => `• ${entryLine(ctx, entry)}`);
    const rest = entries.length - lines.length;
    return linesPart(`${title} (${entries.length})`, rest > 0 ? [...lines, `And ${rest} more.`] : lines);
  };
  const { setAside, unassigned } = restingWork(account);
  return [
    part("Stalled, nobody told yet", withoutNotice(account, "stalled")),
    part("Waiting for a person, nobody told yet", withoutNotice(account, "waiting")),
    part("Set aside", setAside),
    part("Nobody is assigned", unassigned),
  ];
}

function linesPart(title: string, lines: string[]): Part {
  return { title, items: sections(lines).map((block) => [block]) };
}

export function workingPart(
  ctx: CompanyContext,
  { entries }: Account,
  agents: readonly Agent[] | undefined,
  runs: RunningRun[] | undefined,
): Part {
  const title = "Being worked on now";
  if (!agents || !runs) return linesPart(title, ["Paperclip did not answer, so Kiki cannot tell."]);
  const byId = new Map(entries.map((entry) => [entry.issue.id, entry]));
  const items = runs.flatMap(({ agentId, issueId, startedAt }) => {
    const entry = byId.get(issueId ?? "");
    // A run that hangs does no work, and is shown among the stalls.
    if (entry?.move.whose === "nobody" && entry.move.stall.cause === "hung") return [];
    const name = inline(agents.find(({ id }) => id === agentId)?.name ?? "An agent", 60);
    const began = `${name} began a run${startedAt ? ` ${ago(startedAt)}` : ""}.`;
    if (!entry) return inSight(ctx, null) ? [[section(began)]] : [];
    const show = showIssueButton.button(ctx.company.id, "Show", { issueId: entry.issue.id });
    return [[section(`${issueHeading(ctx, entry.issue)}\n${began}`, show)]];
  });
  return items.length > 0
    ? { title: `${title} (${items.length})`, items }
    : linesPart(title, ["No agent is at work at this moment."]);
}

/** What is open, and then the results of the last days. */
export async function followingPart(ctx: CompanyContext, userId: string): Promise<Part> {
  const lately = Number(ctx.now()) - RESULTS_SHOWN_FOR;
  const lines = (await followedBy(ctx, userId))
    .filter(({ snapshot }) => inSight(ctx, snapshot.projectId))
    .filter(({ hasResult, snapshot }) => !hasResult || (snapshot.closedAt ?? 0) > lately)
    .sort((a, b) => Number(a.hasResult) - Number(b.hasResult))
    .map(({ snapshot, standing, url }) =>
      [issueHeading(ctx, snapshot), url && ` · ${link(url, "Thread")}`, `\n${standing}`]
        .filter(Boolean)
        .join(""),
    );
  return linesPart(`You follow (${lines.length})`, lines);
}

/** `named` have a part of their own. An agent without an issue has no notice that would say this. */
export function haltedAgentsPart(agents: readonly Agent[] = [], named: Pick<Agent, "id">[]): Part {
  const lines = agents
    .filter((agent) => !named.some(({ id }) => id === agent.id))
    .flatMap((agent) => {
      const state =
        CANNOT_RUN[unavailability(agent) ?? ""] ?? (agent.status === "error" && "failed in its last run");
      return state ? `• *${inline(agent.name, 60)}* ${state}` : [];
    });
  return linesPart(`Agents that have stopped (${lines.length})`, lines.sort());
}
