import { type DeliverySummary, listDeliveries, updateDeliveries } from "../../../db/directives/deliveries.ts";
import { messagesUnder } from "../../../db/messages.ts";
import { fingerprint } from "../../base/fingerprint.ts";
import { andList } from "../../base/text.ts";
import { type CompanyContext, inTransaction } from "../../context.ts";
import type { Agent } from "../../paperclip/agents.ts";
import { toContent } from "../../slack/blocks.ts";
import { closeWithLeads, tellLeads } from "../../slack/outbox.ts";
import { inline } from "../../slack/text.ts";
import { recentRestores } from "./check-agent.ts";
import { awaitsSecondLook, isProblem, PROBLEMS, type Problem } from "./problems.ts";

const MOST_NAMES = 8;

type Names = ReadonlyMap<string, string>;

function nameList(rows: DeliverySummary[], names: Names): string {
  const listed = rows.map(({ agentId }) => inline(names.get(agentId) ?? "a former agent", 60)).sort();
  const rest = listed.length > MOST_NAMES ? [`${listed.length - MOST_NAMES} more`] : [];
  return andList([...listed.slice(0, MOST_NAMES), ...rest]);
}

/** Made of what is wrong with whom, so that a lost database does not report it again. */
async function noticeKey(ctx: CompanyContext, problem: Problem, rows: DeliverySummary[]): Promise<string> {
  const prefix = `instructions:${problem}:${fingerprint(rows.map(({ agentId }) => agentId).sort())}:`;
  const closed = (await messagesUnder(ctx, prefix)).filter(({ content }) => content.payload?.closed);
  return `${prefix}${Math.max(0, ...closed.map(({ key }) => Number.parseInt(key.slice(prefix.length), 10))) + 1}`;
}

async function report(
  ctx: CompanyContext,
  problem: Problem,
  rows: DeliverySummary[],
  names: Names,
): Promise<void> {
  const key = await noticeKey(ctx, problem, rows);
  const reason = rows[0]?.detail ? [`Paperclip said: ${inline(rows[0].detail)}`] : [];
  const lines = [
    `*Kiki cannot keep directives in the instructions of ${nameList(rows, names)}.*`,
    PROBLEMS[problem],
    ...reason,
  ];
  await tellLeads(ctx, key, lines.join("\n"));
  await updateDeliveries(
    ctx,
    rows.map(({ agentId }) => agentId),
    { notice: { key, problem } },
  );
}

function isOver({ agentId, status, notice, restores }: DeliverySummary, names: Names, now: Date): boolean {
  if (!names.has(agentId)) return true;
  if (status === "pending" || status === notice?.problem) return false;
  // Each day's restores interrupt a write war without ending it.
  return !(
    status === "written" &&
    notice?.problem === "contested" &&
    recentRestores(restores, now).length > 0
  );
}

async function close(ctx: CompanyContext, key: string, rows: DeliverySummary[], names: Names): Promise<void> {
  const isWritten = rows.every(({ agentId, status }) => names.has(agentId) && status === "written");
  const outcome = isWritten ? "Resolved: directives are written to" : "No longer current: a problem with";
  const content = toContent(`${outcome} the instructions of ${nameList(rows, names)}.`);
  await inTransaction(ctx, async (tx) => {
    await closeWithLeads(tx, key, { ...content, payload: { closed: true } });
    await updateDeliveries(
      tx,
      rows.map(({ agentId }) => agentId),
      { notice: null },
    );
  });
}

/** Tells the leads once of each problem, in one DM for all agents that have it, and updates that when it is over. */
export async function reviewNotices(ctx: CompanyContext, agents: readonly Agent[]): Promise<void> {
  const names = new Map(agents.map(({ id, name }) => [id, name]));
  const rows = await listDeliveries(ctx);
  for (const key of new Set(rows.flatMap(({ notice }) => notice?.key ?? []))) {
    const named = rows.filter(({ notice }) => notice?.key === key);
    const over = named.filter((row) => isOver(row, names, ctx.now()));
    if (over.length === named.length) await close(ctx, key, named, names);
    // The notice stays for the others; these are free to be reported anew.
    else if (over.length > 0)
      await updateDeliveries(
        ctx,
        over.map(({ agentId }) => agentId),
        { notice: null },
      );
  }
  const untold = rows.filter(({ agentId, notice }) => !notice && names.has(agentId));
  for (const problem of new Set(untold.map(({ status }) => status).filter(isProblem))) {
    const affected = untold.filter(({ status }) => status === problem);
    if (!affected.some(awaitsSecondLook)) await report(ctx, problem, affected, names);
  }
}
