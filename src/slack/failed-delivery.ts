import { z } from "zod";
import {
  addMessage,
  findMessage,
  groupWasDelivered,
  type MessageRow,
  updateDelivery,
} from "../../db/messages.ts";
import { later, MINUTE, SECOND } from "../base/time.ts";
import type { CompanyContext } from "../context.ts";
import { isSlackRefusal } from "./error.ts";
import { channelCopyKey } from "./outbox.ts";

const FAILURES_BEFORE_CHANNEL = 4;

/** Plans the next try, and lets the channel stand in for a lead whom no DM reaches. */
export async function afterFailedDelivery(
  ctx: CompanyContext,
  row: MessageRow,
  error: unknown,
): Promise<void> {
  const failures = row.failures + 1;
  const refused = isSlackRefusal(error);
  const wait = Math.min(2 ** (failures - 1) * SECOND, refused ? 5 * MINUTE : 15 * SECOND);
  let dueAt: Date | null = later(ctx.now(), wait);
  if (row.groupKey && row.userId && !row.ts) {
    if (refused || (failures >= FAILURES_BEFORE_CHANNEL && (await slackAnswers(ctx)))) {
      await copyToChannel(ctx, row.key, row.groupKey);
    }
    if (refused && (await groupWasDelivered(ctx, row.groupKey))) dueAt = null;
  }
  await updateDelivery(ctx, row.key, { failures, dueAt });
}

/** While all of Slack is down, a copy in the channel would only repeat the DM later. */
function slackAnswers({ slack }: CompanyContext): Promise<boolean> {
  return slack.api.call("auth.test", {}, z.unknown()).then(
    () => true,
    () => false,
  );
}

async function copyToChannel(ctx: CompanyContext, key: string, groupKey: string): Promise<void> {
  // Read anew: the notice may have been revised or withdrawn while the DM was being tried.
  const row = await findMessage(ctx, key);
  if (!row) return;
  await addMessage(ctx, {
    key: channelCopyKey(groupKey),
    groupKey,
    channelId: ctx.company.channelId,
    standsInFor: row.userId,
    content: row.content,
    contentHash: row.contentHash,
    dueAt: ctx.now(),
    createdAt: ctx.now(),
  });
}
