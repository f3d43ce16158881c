import { dueMessages, findMessage, type MessageRow } from "../../../db/messages.ts";
import type { CompanyContext } from "../../context.ts";
import { unescaped } from "../../slack/text.ts";
import type { Plan } from "./plan.ts";

/** Stands in for the courier: tells what it would deliver. */
export async function noteDueMessages(ctx: CompanyContext, plan: Plan): Promise<void> {
  for (const { key } of await dueMessages(ctx, ctx.now())) {
    await plan.note(`${ctx.company.id} ${key}`, async () => {
      const row = await findMessage(ctx, key);
      return row ? `${await deliveryOf(ctx, row)}: ${asRead(row.content.text)}` : `post ${key}`;
    });
  }
}

async function deliveryOf(ctx: CompanyContext, { ts, userId, threadOf }: MessageRow): Promise<string> {
  if (ts) return "update a Slack message";
  if (userId) return `send a DM to ${(await ctx.slack.people.get(userId)).name}`;
  return threadOf ? "reply in a Slack thread" : `post in the channel of ${ctx.company.name}`;
}

function asRead(mrkdwn: string): string {
  return unescaped(mrkdwn.replace(/<(?:[^<>|]*\|)?([^<>|]*)>/g, "$1"));
}
