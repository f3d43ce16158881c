import type * as types from "@slack/types";
import { recordAudit } from "../../db/audit.ts";
import { makeDue } from "../../db/reaper/watches.ts";
import { andFew, plural, sentences } from "../base/text.ts";
import type { CompanyContext } from "../context.ts";
import { type Agent, listAgents, switchAgent, unavailability } from "../paperclip/agents.ts";
import { unlessUnavailable } from "../paperclip/error.ts";
import { actions, type Content, plainText, section } from "../slack/blocks.ts";
import type { Press, Reply } from "../slack/controls.ts";
import { postOnce } from "../slack/outbox.ts";
import { inline, mention } from "../slack/text.ts";
import { type PauseAllValue, pauseAllButton, resumeAllButton } from "./controls.ts";
import {
  AGENT_PAUSED,
  agentsPausedByLeads,
  pauseReaper,
  postedAgentPauses,
  resumeReaper,
  savePausedAgent,
} from "./pause.ts";
import { betweenSweeps } from "./remedies/between-sweeps.ts";
import { pauseCaveat } from "./remedies/retry-all.ts";

// `/kiki pause` stops only Kiki. Whoever meant the agents is offered that too, and the way back.

/** A message's metadata names its agents, and Slack does not say how much of that it takes. */
const AGENTS_PER_MESSAGE = 50;

export async function pauseCommand(ctx: CompanyContext, userId: string, args: string): Promise<Reply> {
  const confirm = {
    title: plainText("Pause all agents?", 100),
    text: plainText(
      "This stops every run in the middle of its work. Nothing runs until someone resumes them.",
      300,
    ),
    confirm: plainText("Pause all agents", 30),
    deny: plainText("Keep running", 30),
  };
  const button = pauseAllButton.button(ctx.company.id, "Pause all agents", null, "danger");
  return withButton(await pauseReaper(ctx, userId, args), { ...button, confirm });
}

export async function resumeCommand(ctx: CompanyContext, userId: string): Promise<Reply> {
  const words = await resumeReaper(ctx, userId);
  const paused = await unlessUnavailable(stillPaused(ctx, await agentsPausedByLeads(ctx)));
  if (!paused?.length) return words;
  return withButton(`${words} Still paused: ${namesOf(paused)}.`, resumeAll(ctx, {}));
}

export function resumeAll({ company }: CompanyContext, value: PauseAllValue): types.Button {
  return resumeAllButton.button(company.id, "Resume all agents", value, "primary");
}

export async function pauseAllAgents({ id, ctx, userId }: Press<null>): Promise<Reply> {
  const agents = (await listAgents(ctx.paperclip, ctx.company.id)).filter(
    ({ status }) => !["paused", "terminated", "pending_approval"].includes(status),
  );
  if (agents.length === 0) return "Every agent is paused already, so nothing was changed.";
  for (const agent of agents) await savePausedAgent(ctx, agent.id);
  const { switched, left } = await switchEach(ctx, agents, "pause");
  const failure =
    left.length > 0 &&
    `:warning: *Paperclip did not pause ${namesOf(left)}.* Press *Pause all agents* again.`;
  if (switched.length === 0) return sentences(failure);
  const back = resumeAll(ctx, { pause: id });
  await betweenSweeps(ctx, async () => {
    // Again, as a sweep forgets an agent that it sees unpaused.
    for (const agent of switched) await savePausedAgent(ctx, agent.id);
    for (let from = 0; from < switched.length; from += AGENTS_PER_MESSAGE) {
      const some = switched.slice(from, from + AGENTS_PER_MESSAGE);
      const words = `${mention(userId)} paused ${namesOf(some)}. Kiki leaves their issues alone until they are resumed.`;
      const payload = { pausedAgent: some.map((agent) => agent.id).join(" ") };
      await postOnce(ctx, `${AGENT_PAUSED}${id}:${from}`, { ...withButton(words, back), payload });
    }
    await record(ctx, userId, switched, "Paused");
  });
  const done = `Paused ${plural(switched.length, "agent")}: ${namesOf(switched)}. Their runs are stopped. They stay paused until someone resumes them, here or in Kiki's Home tab.`;
  return withButton(sentences(failure, done), back);
}

/** Never an agent that was paused in Paperclip, or for its budget. */
export async function resumeAllAgents({ ctx, userId, value }: Press<PauseAllValue>): Promise<Reply> {
  const ids = value.pause
    ? (await postedAgentPauses(ctx, value.pause)).flatMap(({ agentIds }) => agentIds)
    : await agentsPausedByLeads(ctx);
  const agents = await stillPaused(ctx, ids);
  if (agents.length === 0) return "Those agents are not paused any more, so nothing was changed.";
  const { switched, left } = await switchEach(ctx, agents, "resume");
  const failure =
    left.length > 0 && `:warning: *Paperclip did not resume ${namesOf(left)}.* Press the button again.`;
  if (switched.length === 0) return sentences(failure);
  await betweenSweeps(ctx, () => record(ctx, userId, switched, "Resumed"));
  return sentences(
    failure,
    `Resumed ${namesOf(switched)}. Kiki restarts the issues that stood still, one after the other, and tells you of any that it cannot.`,
    await pauseCaveat(ctx),
  );
}

async function stillPaused(ctx: CompanyContext, ids: string[]): Promise<Agent[]> {
  const byLeads = await agentsPausedByLeads(ctx);
  const wanted = ids.filter((id) => byLeads.includes(id));
  const agents = wanted.length > 0 ? await listAgents(ctx.paperclip, ctx.company.id) : [];
  return agents.filter((agent) => wanted.includes(agent.id) && unavailability(agent) === "paused");
}

/** One that fails does not keep the others from it. */
async function switchEach(
  ctx: CompanyContext,
  agents: Agent[],
  verb: "pause" | "resume",
): Promise<{ switched: Agent[]; left: Agent[] }> {
  const switched: Agent[] = [];
  for (const agent of agents) {
    const status = await switchAgent(ctx.paperclip, agent.id, verb).catch((err) =>
      ctx.log.warn({ err }, `Could not ${verb} an agent`),
    );
    if (status && (status === "paused") === (verb === "pause")) switched.push(agent);
  }
  return { switched, left: agents.filter((agent) => !switched.includes(agent)) };
}

async function record(
  ctx: CompanyContext,
  userId: string,
  agents: Agent[],
  did: "Paused" | "Resumed",
): Promise<void> {
  for (const { id, name } of agents) {
    await recordAudit(ctx, {
      actor: userId,
      action: `agent.${did.toLowerCase()}`,
      detail: `${did} ${name}.`,
    });
    await makeDue(ctx, [id], ctx.now(), 0);
  }
}

function namesOf(agents: Agent[]): string {
  const names = agents.map(({ name }) => inline(name, 60));
  return andFew(names.sort(), 8, { noun: "agent" });
}

function withButton(text: string, button: types.Button): Content {
  return { text, blocks: [section(text), actions(button)] };
}
