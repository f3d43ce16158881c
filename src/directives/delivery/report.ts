import { findDelivery } from "../../../db/directives/deliveries.ts";
import { UserError } from "../../base/errors.ts";
import { pickNamed } from "../../config/pick-named.ts";
import type { CompanyContext } from "../../context.ts";
import { type Agent, listAgents } from "../../paperclip/agents.ts";
import { PaperclipError } from "../../paperclip/error.ts";
import { describePattern } from "../../signals/describe.ts";
import { type Content, context, header, plainSection, section } from "../../slack/blocks.ts";
import type { CommandRequest } from "../../slack/commands/subcommand.ts";
import { dateTime, inline } from "../../slack/text.ts";
import { directivesAmong, ruleLine } from "../compose.ts";
import { joinPatterns } from "../profile/profile.ts";
import { storedProfile } from "../profile/versions.ts";
import { HIDDEN_TEXT, listRules, maySee } from "../rules/rule.ts";
import { nextBlockStep, readAgentFile } from "./check-agent.ts";
import { type DirectivesReport, explained } from "./problems.ts";

/** From the file as it is now, not from what Kiki remembers doing. */
async function deliveryOf(
  ctx: CompanyContext,
  agent: Agent,
  wanted: string,
): Promise<DirectivesReport["delivery"]> {
  const known = await findDelivery(ctx, agent.id);
  try {
    const file = await readAgentFile(ctx, agent);
    if (typeof file === "string") return explained(file);
    const step = nextBlockStep(
      { wanted, holds: file.holds },
      known ?? { written: null, restores: [] },
      ctx.now(),
    );
    if (step.kind !== "leave")
      return explained(known?.status === "refused" ? "refused" : "pending", known?.detail);
    const writtenAt = step.status === "written" ? known?.writtenAt?.toISOString() : undefined;
    return { ...explained(step.status), writtenAt };
  } catch (error) {
    if (!(error instanceof PaperclipError)) throw error;
    return explained(error.outcome === "refused" ? "refused" : "unknown", error.reason);
  }
}

/** An agent's directives as `userId` may see them. Without a person, private rules are hidden. */
export async function directivesReport(
  ctx: CompanyContext,
  typed: string,
  userId?: string,
): Promise<DirectivesReport> {
  const agents = await listAgents(ctx.paperclip, ctx.company.id);
  const agent = pickNamed("agent", typed.replace(/^@/, ""), agents);
  const { version, profile } = await storedProfile(ctx);
  const rules = await listRules(ctx, "adopted");
  const { text: wanted, leftOut } = directivesAmong(agents, profile.entries, rules)(agent);
  let text = wanted;
  for (const rule of rules) {
    if (!(await maySee(ctx, rule, userId))) text = text.replace(ruleLine(rule.text), `- ${HIDDEN_TEXT}`);
  }
  return {
    agent: { id: agent.id, name: agent.name, role: agent.role, adapter: agent.adapterType },
    profileVersion: version,
    text,
    leftOut: joinPatterns(leftOut).map(describePattern),
    delivery: profile.withdrawn ? explained("withdrawn") : await deliveryOf(ctx, agent, wanted),
  };
}

function verdict({ state, writtenAt }: DirectivesReport["delivery"]): string {
  if (state === "written") return `*Written*${writtenAt ? ` ${dateTime(new Date(writtenAt))}` : ""}.`;
  if (state === "unknown" || state === "refused") return "*Not confirmed.*";
  return state === "withdrawn" ? "*Off.*" : "*Not written.*";
}

export async function directivesView({ ctx, userId, args }: CommandRequest): Promise<Content> {
  if (!args) throw new UserError("Name an agent, such as /kiki directives Builder.");
  const { agent, profileVersion, text, leftOut, delivery } = await directivesReport(ctx, args, userId);
  const title = `Directives for ${agent.name}`;
  const facts = `Role: ${inline(agent.role)} · Adapter: ${inline(agent.adapter)} · Profile version ${profileVersion}`;
  return {
    text: inline(title),
    blocks: [
      header(title),
      section(`${verdict(delivery)} ${inline(delivery.explanation, 1000)}`),
      ...(text ? [plainSection(text)] : []),
      ...(leftOut.length > 0
        ? [context(`Left out for lack of room: ${inline(leftOut.join(" "), 1500)}`)]
        : []),
      context(facts),
    ],
  };
}
