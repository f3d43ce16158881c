import { UserError } from "../../base/errors.ts";
import { type Content, context, header, plainSection, section } from "../../slack/blocks.ts";
import type { CommandRequest } from "../../slack/commands/subcommand.ts";
import { dateTime, inline } from "../../slack/text.ts";
import { directivesReport } from "./report.ts";
import type { DirectivesReport } from "./states.ts";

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
