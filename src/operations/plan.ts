import { dueMessages, findMessage, type MessageRow } from "../../db/messages.ts";
import type { Log } from "../base/log.ts";
import { oneLine } from "../base/text.ts";
import type { CompanyContext } from "../context.ts";
import { withoutMrkdwn } from "../slack/text.ts";

/** What a dry run would do. Nothing gets done, so the flows ask again and again; each thing is logged once. */
export class Plan {
  private readonly seen = new Set<string>();

  constructor(private readonly log: Log) {}

  async add(key: string, describe: () => Promise<string>): Promise<void> {
    if (this.seen.has(key)) return;
    this.seen.add(key);
    this.log.info(oneLine(`Would ${await describe()}`, 600));
  }

  /** Stands in for the courier. */
  async addDueMessages(ctx: CompanyContext): Promise<void> {
    for (const { key } of await dueMessages(ctx, ctx.now())) {
      await this.add(`${ctx.company.id} ${key}`, async () => {
        const row = await findMessage(ctx, key);
        return row ? `${await deliveryOf(ctx, row)}: ${withoutMrkdwn(row.content.text)}` : `post ${key}`;
      });
    }
  }
}

async function deliveryOf(ctx: CompanyContext, { ts, userId, threadOf }: MessageRow): Promise<string> {
  if (ts) return "update a Slack message";
  if (userId) return `send a DM to ${(await ctx.slack.people.get(userId)).name}`;
  return threadOf ? "reply in a Slack thread" : `post in the channel of ${ctx.company.name}`;
}
