import { isOthersFile } from "../../../db/directives/deliveries.ts";
import type { CompanyContext } from "../../context.ts";
import type { Agent } from "../../paperclip/agents.ts";
import {
  adapterReadsInstructions,
  type InstructionsPlace,
  isRefusalOfExternal,
  locateInstructions,
  readInstructions,
} from "../../paperclip/instructions.ts";
import { locateBlock } from "./block.ts";

/** A file that Kiki may write, with the directives that it holds now, if it has a block. */
interface OpenFile {
  place: InstructionsPlace;
  content: string;
  holds: string | undefined;
}

type Unusable = "missing" | "not_utf8" | "damaged";
type Obstacle = Unusable | "not_read" | "external" | "shared_file";

export function isNamedExternal({ company }: CompanyContext, agentId: string): boolean {
  return company.directives.externalAgentIds.includes(agentId);
}

/** An external file is off limits unless `mayBeExternal`. */
export async function locate(
  ctx: CompanyContext,
  agentId: string,
  mayBeExternal: boolean,
): Promise<InstructionsPlace | "missing" | "external"> {
  try {
    const place = await locateInstructions(ctx.paperclip, agentId);
    return place?.isExternal && !mayBeExternal ? "external" : (place ?? "missing");
  } catch (error) {
    if (isRefusalOfExternal(error) && !mayBeExternal) return "external";
    throw error;
  }
}

export async function openFile(ctx: CompanyContext, place: InstructionsPlace): Promise<OpenFile | Unusable> {
  const content = await readInstructions(ctx.paperclip, place);
  if (content === undefined) return "missing";
  // Paperclip reads every file as UTF-8. Writing back what it made of other bytes would destroy them.
  if (/[\uFFFD\0]/.test(content)) return "not_utf8";
  const block = locateBlock(content);
  if (block.kind === "damaged") return "damaged";
  return { place, content, holds: block.kind === "present" ? block.text : undefined };
}

/** An agent's instructions as they are now, or why directives cannot go there. Changes nothing. */
export async function inspect(ctx: CompanyContext, agent: Agent): Promise<OpenFile | Obstacle> {
  if (!(await adapterReadsInstructions(ctx.paperclip, agent.adapterType))) return "not_read";
  const place = await locate(ctx, agent.id, isNamedExternal(ctx, agent.id));
  if (typeof place === "string") return place;
  if (await isOthersFile(ctx, agent.id, place.path)) return "shared_file";
  return openFile(ctx, place);
}
