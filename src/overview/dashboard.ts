import { setTimeout as sleep } from "node:timers/promises";
import { listDeliveries } from "../../db/directives/deliveries.ts";
import { andList, plural } from "../base/text.ts";
import { DAY, formatSpan, later, SECOND } from "../base/time.ts";
import { readCoverage } from "../board/coverage.ts";
import type { CompanyContext } from "../context.ts";
import { isProblem } from "../directives/delivery/problems.ts";
import type { StandingNotice } from "../notices/notices.ts";
import { type Agent, CANNOT_RUN, listAgents, unavailability } from "../paperclip/agents.ts";
import { unlessUnavailable } from "../paperclip/error.ts";
import { proposalCounts } from "../proposals/funnel.ts";
import { type Account, type AccountEntry, restingWork, rootsOf, type Standing } from "../reaper/account.ts";
import { causeLabel } from "../reaper/causes.ts";
import { type StallFigures, stallFigures } from "../reaper/figures.ts";
import { entryLine } from "../reaper/messages.ts";
import { agentsPausedByLeads } from "../reaper/pause.ts";
import { readLastSeen } from "../reaper/schedule.ts";
import { type Block, section, sections } from "../slack/blocks.ts";
import { inline } from "../slack/text.ts";
import type { Part } from "./pages.ts";

// The parts of App Home that ask nothing of anyone: the rest of the board, the agents and the week.

const PATIENCE = 1.5 * SECOND;
const MOST_LINES = 200;
const BAR_WIDTH = 8;

/** Undefined if Paperclip is down or slow: nobody's inbox waits for it. */
export async function agentsIfQuick(ctx: CompanyContext): Promise<readonly Agent[] | undefined> {
  if ((await readCoverage(ctx)).failure) return undefined;
  const agents = unlessUnavailable(listAgents(ctx.paperclip, ctx.company.id));
  return Promise.race([agents, sleep(PATIENCE, undefined, { ref: false })]);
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
  const named = new Set(account.notices.flatMap(({ issueIds }) => issueIds));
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
    part("Without an assignee", unassigned),
  ];
}

function linesPart(title: string, lines: string[]): Part {
  return { title, items: sections(lines).map((block) => [block]) };
}

/** Those in trouble come first. */
export async function agentsPart(
  ctx: CompanyContext,
  agents: readonly Agent[] | undefined,
  { entries }: Account,
): Promise<Part> {
  if (!agents) return linesPart("Agents", ["Paperclip did not answer, so their state is not known."]);
  const undelivered = new Set(
    (await listDeliveries(ctx)).filter(({ status }) => isProblem(status)).map(({ agentId }) => agentId),
  );
  const standings = new Map<string | null, Standing[]>(agents.map(({ id }) => [id, []]));
  for (const { issue, standing } of entries) standings.get(issue.assigneeAgentId)?.push(standing);
  const lines = agents
    .map((agent) => {
      const own = standings.get(agent.id) ?? [];
      const stalled = own.filter((standing) => standing === "stalled").length;
      const waiting = own.filter((standing) => standing === "waiting").length;
      const inTrouble = stalled > 0 || agent.status === "error" || undelivered.has(agent.id);
      const mark = inTrouble ? "🔴" : unavailability(agent) ? "⚪" : "🟢";
      const facts = [
        `${mark} *${inline(agent.name, 60)}* ${stateOf(agent)}`,
        own.length > 0 && `${own.length} open`,
        stalled > 0 && `${stalled} stalled`,
        waiting > 0 && `${waiting} waiting for a person`,
        undelivered.has(agent.id) && "directives not written",
      ];
      return { name: agent.name, inTrouble, line: facts.filter(Boolean).join(" · ") };
    })
    .sort(
      (a, b) =>
        Number(b.inTrouble) - Number(a.inTrouble) || a.name.localeCompare(b.name, "en", { numeric: true }),
    )
    .map(({ line }) => line);
  return linesPart("Agents", lines.length > 0 ? lines : ["None yet."]);
}

function stateOf(agent: Agent): string | undefined {
  const why = unavailability(agent);
  if (why) return CANNOT_RUN[why];
  if (agent.status === "running") return "is running";
  return agent.status === "error" ? "failed in its last run" : "is idle";
}

export async function weekPart(ctx: CompanyContext): Promise<Part> {
  const to = ctx.now();
  const from = later(to, -7 * DAY);
  const counts = await proposalCounts(ctx, from);
  const steps = (["proposed", "approved", "assigned", "done", "rejected"] as const).map(
    (step) => [step, counts[step]] as const,
  );
  const proposals = steps.some(([, count]) => count > 0)
    ? `*Proposals*\n${barChart(steps)}`
    : "No proposals.";
  const stalls = stallCharts(await stallFigures(ctx, { from, to }));
  return { title: "The last 7 days", items: [[...stalls, section(proposals)]] };
}

function stallCharts(figures: StallFigures): Block[] {
  const { stalls, recovered, recoveredAlone, stillOpen, medianRecovery } = figures;
  if (stalls === 0) return [section("Kiki saw no stall.")];
  const causes = figures.byCause.map(({ cause, count }) => [causeLabel(cause), count] as const);
  const endings = barChart([
    ["without a person", recoveredAlone],
    ["with a person", recovered - recoveredAlone],
    ["ended otherwise", stalls - recovered - stillOpen],
    ["still open", stillOpen],
  ]);
  const median = medianRecovery === undefined ? "" : `, in a median of ${formatSpan(medianRecovery)}`;
  return [
    section(`*${plural(stalls, "stall")}*\n${barChart(causes)}`),
    ...(recovered > 0
      ? [section(`*${plural(recovered, "recovery", "recoveries")}*${median}\n${endings}`)]
      : []),
  ];
}

/** A bar chart as a code block. Only zero has no bar. Labels are Kiki's own words, and come last, as a phone wraps long lines. */
export function barChart(rows: readonly (readonly [label: string, count: number])[]): string {
  const most = Math.max(1, ...rows.map(([, count]) => count));
  const lines = rows.map(([label, count]) => {
    const bar = "█".repeat(Math.ceil((BAR_WIDTH * count) / most)).padEnd(BAR_WIDTH, "·");
    return `${bar} ${String(count).padStart(String(most).length)} ${label}`;
  });
  return `\`\`\`\n${lines.join("\n")}\n\`\`\``;
}
