import { type DeliverySummary, listDeliveries, updateDeliveries } from "../../../db/directives/deliveries.ts";
import { andFew } from "../../base/text.ts";
import { earliest } from "../../base/time.ts";
import type { CompanyContext } from "../../context.ts";
import { type Notice, raiseNotice, resolveNotice, standingNotices } from "../../notices/notices.ts";
import type { Agent } from "../../paperclip/agents.ts";
import { section } from "../../slack/blocks.ts";
import { inline } from "../../slack/text.ts";
import { recentRestores } from "./check-agent.ts";
import { awaitsSecondLook, isProblem, PROBLEMS, type Problem } from "./problems.ts";

const KEY = "trouble:instructions:";
const MOST_NAMES = 8;

type Affected = DeliverySummary & { name: string };

function nameList(agents: readonly Affected[]): string {
  return andFew(agents.map(({ name }) => inline(name, 60)).sort(), MOST_NAMES);
}

/** What the leads should know of an agent. A problem lasts through Kiki's next try. */
function problemOf(delivery: DeliverySummary, now: Date): string | undefined {
  const { status, notice, restores } = delivery;
  if (status === "pending" || awaitsSecondLook(delivery)) return notice?.problem;
  // A block that Kiki restored today is likely to be overwritten again, so the problem is not over.
  if (status === "written" && notice?.problem === "contested" && recentRestores(restores, now).length > 0)
    return "contested";
  return isProblem(status) ? status : undefined;
}

function noticeOf(problem: Problem, agents: readonly Affected[]): Notice {
  const reason = agents.find(({ detail }) => detail)?.detail;
  return {
    key: KEY + problem,
    kind: "trouble",
    audience: "leads",
    priority: "low",
    since: agents.map(({ statusSince }) => statusSince).reduce(earliest),
    headline: `Kiki cannot write the team's rules into the instructions of ${nameList(agents)}`,
    blocks: [section(`${PROBLEMS[problem]}${reason ? `\nPaperclip said: ${inline(reason)}` : ""}`)],
    news: agents.map((agent) => ({ id: agent.agentId, text: `This now affects ${nameList([agent])} too.` })),
  };
}

/** Keeps one notice standing for each problem, with all agents that have it. */
export async function reconcileNotices(ctx: CompanyContext, agents: readonly Agent[]): Promise<void> {
  const names = new Map(agents.map(({ id, name }) => [id, name]));
  const rows = (await listDeliveries(ctx)).map((row) => ({ ...row, name: names.get(row.agentId) ?? "" }));
  const present = rows.filter(({ agentId }) => names.has(agentId));
  const standing = await standingNotices(ctx, { prefix: KEY });
  const isUnsure = present.length < agents.length || present.some(awaitsSecondLook);

  for (const problem of Object.keys(PROBLEMS).filter(isProblem)) {
    // Agents that got the problem together are told of together.
    if (present.some((row) => row.status === problem && awaitsSecondLook(row))) continue;
    const key = KEY + problem;
    const own = standing.find((notice) => notice.key === key);
    const affected = present.filter((row) => problemOf(row, ctx.now()) === problem);
    const freed = rows.filter((row) => row.notice?.problem === problem && !affected.includes(row));
    if (affected.length > 0) {
      await raiseNotice(ctx, noticeOf(problem, affected));
    } else {
      const isWritten = freed.length > 0 && freed.every(({ name, status }) => name && status === "written");
      const outcome = isWritten
        ? `The team's rules are written into the instructions of ${nameList(freed)} again.`
        : "Kiki no longer sees this problem with any agent's instructions.";
      // A notice from before a lost database stays until every agent has been looked at.
      if (own && !(own.inherited && isUnsure)) await resolveNotice(ctx, key, outcome);
    }
    const joined = affected.filter(({ notice }) => notice?.problem !== problem);
    const left = freed.filter((row) => !problemOf(row, ctx.now()) || !names.has(row.agentId));
    if (joined.length > 0) await updateDeliveries(ctx, idsOf(joined), { notice: { problem } });
    if (left.length > 0) await updateDeliveries(ctx, idsOf(left), { notice: null });
  }
}

function idsOf(rows: readonly DeliverySummary[]): string[] {
  return rows.map(({ agentId }) => agentId);
}

export async function resolveAllProblems(ctx: CompanyContext, outcome: string): Promise<void> {
  for (const { key } of await standingNotices(ctx, { prefix: KEY })) await resolveNotice(ctx, key, outcome);
}
