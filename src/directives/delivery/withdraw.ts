import { recordAudit } from "../../../db/audit.ts";
import { listDeliveries, updateDeliveries } from "../../../db/directives/deliveries.ts";
import type { CompanyContext } from "../../context.ts";
import { listAgents } from "../../paperclip/agents.ts";
import { hasStatus, PaperclipError } from "../../paperclip/error.ts";
import { replaceInstructions } from "../../paperclip/instructions.ts";
import { changeProfile } from "../profile/versions.ts";
import { withoutBlock } from "./block.ts";
import { isNamedExternal, locateAgentFile, openFile } from "./check-agent.ts";
import { instructionsLock } from "./deliver.ts";
import { resolveAllProblems } from "./notices.ts";

interface Withdrawal {
  removed: string[];
  /** Files that may still hold a block. */
  failed: { agent: string; why: string }[];
}

type Outcome = "removed" | "no_block" | { why: string };

async function setWithdrawn(ctx: CompanyContext, withdrawn: boolean): Promise<boolean> {
  const change = withdrawn
    ? "Directives are turned off, with “kiki directives remove”."
    : "Directives are turned on again, with “kiki directives resume”.";
  const { changes } = await changeProfile(ctx, "kiki", (profile) => ({
    profile: { ...profile, withdrawn },
    changes: profile.withdrawn === withdrawn ? [] : [change],
  }));
  return changes.length > 0;
}

async function removeBlock(
  ctx: CompanyContext,
  agentId: string,
  writtenPath?: string | null,
): Promise<Outcome> {
  // An external file that the settings no longer name is still Kiki's to clean up, if Kiki wrote to it.
  const isNamed = isNamedExternal(ctx, agentId);
  const place = await locateAgentFile(ctx, agentId, isNamed || Boolean(writtenPath));
  if (typeof place === "string" || (place.isExternal && !isNamed && place.path !== writtenPath))
    return "no_block";
  const file = await openFile(ctx, place);
  if (file === "damaged") return { why: "Its markers are damaged. Delete the block by hand." };
  if (file === "not_utf8" && writtenPath)
    return { why: "The file is not clean UTF-8. Delete the block by hand." };
  if (typeof file === "string" || file.holds === undefined) return "no_block";
  const change = { known: file.content, next: withoutBlock(file.content) };
  return (await replaceInstructions(ctx.paperclip, place, change))
    ? "removed"
    : { why: "Someone else wrote the file just then. Run this again." };
}

/** Turns directives off first, so that no process puts a block back. Safe to run again. */
export async function withdrawDirectives(ctx: CompanyContext): Promise<Withdrawal> {
  await setWithdrawn(ctx, true);
  return ctx.locks.exclusive(instructionsLock(ctx), async () => {
    await resolveAllProblems(
      ctx,
      "Directives were turned off, so Kiki no longer writes to any agent's instructions.",
    );
    const names = new Map(
      (await listAgents(ctx.paperclip, ctx.company.id)).map(({ id, name }) => [id, name]),
    );
    const paths = new Map((await listDeliveries(ctx)).map(({ agentId, path }) => [agentId, path]));
    const result: Withdrawal = { removed: [], failed: [] };
    // A terminated agent is not listed, but its file may live on.
    for (const agentId of new Set([...names.keys(), ...paths.keys()])) {
      const agent = names.get(agentId) ?? `the former agent ${agentId}`;
      await updateDeliveries(ctx, [agentId], { written: null, wantedHash: "", restores: [] });
      const outcome = await removeBlock(ctx, agentId, paths.get(agentId)).catch((error): Outcome => {
        if (!(error instanceof PaperclipError)) throw error;
        return hasStatus(error, 404) && !names.has(agentId) ? "no_block" : { why: error.message };
      });
      if (typeof outcome === "object") result.failed.push({ agent, ...outcome });
      if (outcome !== "removed") continue;
      result.removed.push(agent);
      await recordAudit(ctx, {
        actor: "kiki",
        action: "directives.removed",
        detail: `The directives of ${agent} were removed.`,
      });
    }
    return result;
  });
}

/** Returns whether they were off. */
export function resumeDirectives(ctx: CompanyContext): Promise<boolean> {
  return setWithdrawn(ctx, false);
}
