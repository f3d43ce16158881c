import { recordAudit } from "../../../db/audit.ts";
import {
  type Delivery,
  type DeliveryStatus,
  findDelivery,
  saveDelivery,
} from "../../../db/directives/deliveries.ts";
import type { CompanyContext } from "../../context.ts";
import type { Agent } from "../../paperclip/agents.ts";
import { PaperclipError } from "../../paperclip/error.ts";
import { replaceInstructions } from "../../paperclip/instructions.ts";
import { withBlock, withoutBlock } from "./block.ts";
import { inspect } from "./inspect.ts";
import { nextStep, recentRestores } from "./next-step.ts";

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
    return saveDelivery(ctx, { ...known, ...basis, status, detail, statusSince, checkedAt: now });
  }

  try {
    const file = await inspect(ctx, agent);
    if (typeof file === "string") return await save(file);
    const { place, content, holds } = file;
    const step = nextStep({ wanted, holds }, known, now);
    if (step.kind === "leave") {
      return await save(step.status, step.status === "written" ? { written: wanted, path: place.path } : {});
    }

    // Until the block is seen again, another try is the same restore and not one more.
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
