import { z } from "zod";
import { recordAudit } from "../../db/audit.ts";
import { readState, writeState } from "../../db/company-state.ts";
import { findMessage, messagesUnder } from "../../db/messages.ts";
import { makeStalledDue } from "../../db/reaper/watches.ts";
import { UserError } from "../base/errors.ts";
import { elapsed, formatUtc, later } from "../base/time.ts";
import { readDuration } from "../config/fields.ts";
import { type CompanyContext, inTransaction } from "../context.ts";
import type { Agent } from "../paperclip/agents.ts";
import { toContent } from "../slack/blocks.ts";
import { postOnce, revise } from "../slack/outbox.ts";
import { dateTime, inline, mention } from "../slack/text.ts";

// The pauses that people set through Kiki: of its own work on stalls, and of single agents.

const STATE = "reaper-pause";
const AGENTS_STATE = "reaper-paused-agents";
/** The keys of the channel's two messages end in the time at which the pause began. */
const PAUSED = "reaper-paused:";
const RESUMED = "reaper-resumed:";
export const AGENT_PAUSED = "agent-paused:";
const pauseSchema = z.object({ by: z.string(), at: z.coerce.date(), until: z.coerce.date().optional() });

type Pause = z.output<typeof pauseSchema>;

/** Sweeps, buttons and commands take turns, across replicas too. */
export function withReaperLock<T>(ctx: CompanyContext, work: () => Promise<T>): Promise<T> {
  return ctx.locks.exclusive(`reaper:${ctx.company.id}`, work);
}

export async function readPause(ctx: CompanyContext): Promise<Pause | undefined> {
  return (await readState(ctx, STATE, pauseSchema.nullable())) ?? undefined;
}

export function describePause({ by, at, until }: Pause): string {
  const end = until ? dateTime(until) : "someone runs `/kiki resume`";
  return `${mention(by)} paused Kiki's work on stalls ${dateTime(at)}: no nudges, new stall messages or warnings until ${end}. That stops no agent.`;
}

export async function pauseReaper(ctx: CompanyContext, userId: string, args = ""): Promise<string> {
  const span = args ? readDuration(args.replace(/^for /i, "")) : undefined;
  // Someone who types "pause Builder" does not mean the whole company.
  if (args && !span) {
    throw new UserError(
      'Say for how long, as in "/kiki pause 2h", or nothing. It is for the whole company. "/kiki snooze" leaves one issue or agent alone, and "/kiki status AGENT" can pause an agent.',
    );
  }
  return withReaperLock(ctx, async () => {
    const standing = await readPause(ctx);
    if (standing && !span && !standing.until) return describePause(standing);
    const at = ctx.now();
    const pause = { by: userId, at, until: span ? later(at, span) : undefined };
    const detail = `Paused the work on stalls${pause.until ? ` until ${formatUtc(pause.until)}` : ""}.`;
    await inTransaction(ctx, async (tx) => {
      await writeState(tx, STATE, pause);
      await recordAudit(tx, { actor: userId, action: "reaper.paused", detail });
      const payload = { by: userId, at: Number(at), ...(pause.until && { until: Number(pause.until) }) };
      await postOnce(tx, PAUSED + Number(at), { ...toContent(describePause(pause)), payload });
    });
    const end = pause.until ? ` until ${dateTime(pause.until)}` : "";
    return `Kiki is paused${end}: it restarts no work, and tells nobody of new stalls. \`/kiki resume\` ends that.\n*The agents keep running, and spending.*`;
  });
}

export function resumeReaper(ctx: CompanyContext, userId: string): Promise<string> {
  return withReaperLock(ctx, async () => {
    const pause = await readPause(ctx);
    if (!pause) return "Kiki is not paused.";
    await endPause(ctx, pause, userId);
    return "The pause is over, and Kiki takes up every stall again.";
  });
}

/** Returns the pause that still holds. */
export async function endExpiredPause(ctx: CompanyContext): Promise<Pause | undefined> {
  const pause = await readPause(ctx);
  if (!pause?.until || pause.until > ctx.now()) return pause;
  await endPause(ctx, pause);
  return undefined;
}

function endPause(ctx: CompanyContext, pause: Pause, userId?: string): Promise<void> {
  const how = userId ? `${mention(userId)} ended the pause` : "The pause has run out";
  return inTransaction(ctx, async (tx) => {
    await writeState(tx, STATE, null);
    await makeStalledDue(tx, tx.now());
    await recordAudit(tx, { actor: userId ?? "kiki", action: "reaper.resumed", detail: "Ended the pause." });
    await postOnce(tx, RESUMED + Number(pause.at), `${how}. Kiki is working on stalls again.`);
  });
}

/** At start. After a lost database or an old backup, the channel says whether a pause holds. */
export async function recoverPause(ctx: CompanyContext): Promise<void> {
  const known = await readPause(ctx);
  const posted = (await messagesUnder(ctx, PAUSED)).flatMap(
    ({ content }) => pauseSchema.safeParse(content.payload).data ?? [],
  );
  const [last] = [...(known ? [known] : []), ...posted].sort((a, b) => elapsed(a.at, b.at));
  const holds = last && !(await findMessage(ctx, RESUMED + Number(last.at))) ? last : undefined;
  if (holds === known) return;
  await writeState(ctx, STATE, holds ?? null);
  await makeStalledDue(ctx, ctx.now());
}

/** Their issues are set aside, as the leads know of the pause. */
export async function agentsPausedByLeads(ctx: CompanyContext): Promise<string[]> {
  return (await readState(ctx, AGENTS_STATE, z.array(z.string()))) ?? [];
}

export async function savePausedAgent(ctx: CompanyContext, agentId: string): Promise<void> {
  await writeState(ctx, AGENTS_STATE, [...new Set([...(await agentsPausedByLeads(ctx)), agentId])]);
}

/** Once Paperclip shows the agent as paused. This message is the record that outlives the database. */
export async function announcePausedAgent(ctx: CompanyContext, userId: string, agent: Agent): Promise<void> {
  const words = `${mention(userId)} paused ${inline(agent.name)}. Kiki leaves its issues alone until it is resumed.`;
  const key = `${AGENT_PAUSED}${agent.id}:${Number(ctx.now())}`;
  await postOnce(ctx, key, { ...toContent(words), payload: { pausedAgent: agent.id } });
}

export async function forgetResumedAgents(ctx: CompanyContext, agents: readonly Agent[]): Promise<void> {
  const known = await agentsPausedByLeads(ctx);
  const still = known.filter((id) => agents.some((agent) => agent.id === id && agent.status === "paused"));
  if (still.length === known.length) return;
  await inTransaction(ctx, async (tx) => {
    await writeState(tx, AGENTS_STATE, still);
    for (const { key, agentIds, text } of await postedAgentPauses(tx))
      if (!agentIds.some((id) => still.includes(id))) await revise(tx, key, `${text}\nThat pause is over.`);
  });
}

/** Those that the channel says still hold, of one press or of all. */
export async function postedAgentPauses(
  ctx: CompanyContext,
  pressId = "",
): Promise<{ key: string; agentIds: string[]; text: string }[]> {
  return (await messagesUnder(ctx, AGENT_PAUSED + pressId)).flatMap(({ key, content: { text, payload } }) =>
    payload?.pausedAgent ? { key, agentIds: String(payload.pausedAgent).split(" "), text } : [],
  );
}

/** At start. The first sweep forgets those that have been resumed meanwhile. */
export async function recoverPausedAgents(ctx: CompanyContext): Promise<void> {
  const known = await agentsPausedByLeads(ctx);
  for (const agentId of (await postedAgentPauses(ctx)).flatMap(({ agentIds }) => agentIds))
    if (!known.includes(agentId)) await savePausedAgent(ctx, agentId);
}
