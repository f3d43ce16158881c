import { recordAudit } from "../../../db/audit.ts";
import {
  type Delivery,
  type DeliveryStatus,
  findDelivery,
  isOthersFile,
  saveDelivery,
} from "../../../db/directives/deliveries.ts";
import { DAY } from "../../base/time.ts";
import type { CompanyContext } from "../../context.ts";
import type { Agent } from "../../paperclip/agents.ts";
import { PaperclipError } from "../../paperclip/error.ts";
import {
  adapterReadsInstructions,
  type InstructionsPlace,
  isRefusalOfExternal,
  locateInstructions,
  readInstructions,
  replaceInstructions,
} from "../../paperclip/instructions.ts";
import { locateBlock, withBlock, withoutBlock } from "./block.ts";
import { RESTORES_PER_DAY } from "./problems.ts";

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
export async function locateAgentFile(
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
export async function readAgentFile(ctx: CompanyContext, agent: Agent): Promise<OpenFile | Obstacle> {
  if (!(await adapterReadsInstructions(ctx.paperclip, agent.adapterType))) return "not_read";
  const place = await locateAgentFile(ctx, agent.id, isNamedExternal(ctx, agent.id));
  if (typeof place === "string") return place;
  if (await isOthersFile(ctx, agent.id, place.path)) return "shared_file";
  return openFile(ctx, place);
}

type BlockStep =
  | { kind: "leave"; status: "written" | "nothing_to_say" | "contested" }
  | { kind: "write" | "restore" | "remove" };

export function recentRestores(restores: readonly number[], now: Date): number[] {
  return restores.filter((at) => now.getTime() - at < DAY);
}

/** `holds` is what the file's block says now; `written` is what Kiki last saw it say. */
export function nextBlockStep(
  { wanted, holds }: { wanted: string; holds: string | undefined },
  { written, restores }: Pick<Delivery, "written" | "restores">,
  now: Date,
): BlockStep {
  if (wanted === "") {
    // A block that Kiki has no record of may be all that is left of a lost profile.
    return holds !== undefined && written !== null
      ? { kind: "remove" }
      : { kind: "leave", status: "nothing_to_say" };
  }
  if (holds === wanted) return { kind: "leave", status: "written" };
  if (written !== wanted) return { kind: "write" };
  const keepsBeingOverwritten = recentRestores(restores, now).length >= RESTORES_PER_DAY;
  return keepsBeingOverwritten ? { kind: "leave", status: "contested" } : { kind: "restore" };
}

export interface Check {
  agent: Agent;
  wanted: string;
  wantedHash: string;
}

const NEVER_CHECKED = { path: null, written: null, writtenAt: null, restores: [], notice: null };
const DONE = { write: "written", restore: "restored", remove: "removed" } as const;

/** Brings one agent's block in line with `wanted`. It always reads first, so no write is repeated blindly. */
export async function checkAgent(ctx: CompanyContext, { agent, wanted, wantedHash }: Check): Promise<void> {
  const now = ctx.now();
  const earlier = await findDelivery(ctx, agent.id);
  let known: Pick<Delivery, keyof typeof NEVER_CHECKED> = earlier ?? NEVER_CHECKED;

  function save(
    status: DeliveryStatus,
    change: Partial<typeof known> = {},
    detail: string | null = null,
  ): Promise<void> {
    known = { ...known, ...change };
    const statusSince = earlier?.status === status ? earlier.statusSince : now;
    const basis = { agentId: agent.id, wantedHash, agentUpdatedAt: agent.updatedAt ?? null };
    const failures = status === "pending" ? (earlier?.failures ?? 0) + 1 : 0;
    return saveDelivery(ctx, { ...known, ...basis, failures, status, detail, statusSince, checkedAt: now });
  }

  try {
    const file = await readAgentFile(ctx, agent);
    if (typeof file === "string") return await save(file);
    const { place, content, holds } = file;
    const step = nextBlockStep({ wanted, holds }, known, now);
    if (step.kind === "leave") {
      return await save(step.status, step.status === "written" ? { written: wanted, path: place.path } : {});
    }

    // Forgetting what was written keeps a retry of this restore from counting as another.
    const restore = { restores: [...recentRestores(known.restores, now), now.getTime()], written: null };
    await save("pending", { path: place.path, ...(step.kind === "restore" && restore) });
    const next = step.kind === "remove" ? withoutBlock(content) : withBlock(content, wanted);
    if (!(await replaceInstructions(ctx.paperclip, place, { known: content, next }))) return;
    await save(wanted ? "written" : "nothing_to_say", { written: wanted || null, writtenAt: ctx.now() });
    const done = DONE[step.kind];
    await recordAudit(ctx, {
      actor: "kiki",
      action: `directives.${done}`,
      detail: `The directives of ${agent.name} were ${done}.`,
    });
    ctx.log.info({ agent: agent.name }, `Directives were ${done}`);
  } catch (error) {
    if (!(error instanceof PaperclipError)) throw error;
    await save(error.outcome === "refused" ? "refused" : "pending", {}, error.reason);
    if (error.reason !== earlier?.detail)
      ctx.log.warn({ err: error, agent: agent.name }, "Directives were not written");
  }
}
