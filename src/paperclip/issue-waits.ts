import { z } from "zod";
import type { Paperclip } from "./client.ts";
import { unlessMissing } from "./error.ts";
import { instant, orNull } from "./fields.ts";

export interface IssueWaits {
  /** When the oldest that is still pending was asked for. */
  question?: Date;
  approval?: Date;
  subtreePaused: boolean;
}

const requestsSchema = z.array(z.object({ status: z.string(), createdAt: instant }));
const holdSchema = z.object({ activePauseHold: orNull(z.unknown()) });

export async function readWaits(paperclip: Paperclip, issueId: string): Promise<IssueWaits> {
  async function oldestPending(kind: string): Promise<Date | undefined> {
    const requests = (await unlessMissing(paperclip.get(`/issues/${issueId}/${kind}`, requestsSchema))) ?? [];
    const times = requests.filter(({ status }) => status === "pending").map(({ createdAt }) => createdAt);
    return times.sort((a, b) => Number(a) - Number(b))[0];
  }
  const [question, approval, hold] = await Promise.all([
    oldestPending("interactions"),
    oldestPending("approvals"),
    unlessMissing(paperclip.get(`/issues/${issueId}/tree-control/state`, holdSchema)),
  ]);
  return { question, approval, subtreePaused: Boolean(hold?.activePauseHold) };
}

const wakesSchema = z.object({
  events: z.array(z.object({ kind: z.string(), status: orNull(z.string()), reason: orNull(z.string()) })),
});

/** Why Paperclip skipped the issue's latest wake, if it did. */
export async function readSkippedWake(paperclip: Paperclip, issueId: string): Promise<string | undefined> {
  const wakes = await unlessMissing(paperclip.get(`/issues/${issueId}/diagnostics/wakes`, wakesSchema));
  const latest = wakes?.events.find(({ kind }) => kind === "wake_request");
  if (latest?.status !== "skipped") return undefined;
  return latest.reason && latest.reason !== "other" ? latest.reason : "it gives no reason";
}
