import { z } from "zod";
import type { Paperclip } from "./client.ts";
import { ifReadable } from "./fields.ts";
import { getIssue } from "./issues.ts";

const overridesSchema = z.object({
  assigneeAdapterOverrides: ifReadable(
    z.looseObject({ adapterConfig: z.record(z.string(), z.unknown()).nullish() }),
  ),
});

/**
 * Makes the agent's next run on this issue begin a new conversation. A repeat does no harm.
 *
 * Paperclip's reset is enough for a program that it calls directly. Under ACP it forgets only its own note, and
 * the engine finds the conversation again by a key made of the issue and the run's settings. So this one issue
 * is set to keep no conversation, which leaves the agent's settings and its other issues as they are.
 */
export async function dropConversation(
  paperclip: Paperclip,
  { agentId, issueId, isAcp }: { agentId: string; issueId: string; isAcp: boolean },
): Promise<void> {
  await paperclip.send(
    "POST",
    `/agents/${agentId}/runtime-state/reset-session`,
    { taskKey: issueId },
    z.unknown(),
  );
  if (!isAcp) return;
  const { assigneeAdapterOverrides: before } = await getIssue(paperclip, issueId, overridesSchema);
  if (before?.adapterConfig?.mode === "oneshot") return;
  const assigneeAdapterOverrides = {
    ...before,
    adapterConfig: { ...before?.adapterConfig, mode: "oneshot" },
  };
  await paperclip.send("PATCH", `/issues/${issueId}`, { assigneeAdapterOverrides }, z.unknown());
}
