import { z } from "zod";
import type { Store } from "../../db/database.ts";
import { type Notice, raiseNotice, resolveNotice } from "../../src/notices/notices.ts";
import { section } from "../../src/slack/blocks.ts";
import { Control } from "../../src/slack/controls.ts";
import type { Slack } from "../sandbox/slack/index.ts";
import { testContext } from "../support/context.ts";

export const fixButton = new Control("test_fix", "change", z.null());
export const adoptButton = new Control("test_adopt", "decide", z.null());

/** A company with two leads and a deputy of its own, and no Paperclip. */
export async function openDesk(store: Store, slack: Slack, settings: Record<string, unknown> = {}) {
  const [ana, ben, cara, dev] = ["Ana", "Ben", "Cara", "Dev"].map((name) => slack.addUser({ name })) as [
    ReturnType<Slack["addUser"]>,
    ReturnType<Slack["addUser"]>,
    ReturnType<Slack["addUser"]>,
    ReturnType<Slack["addUser"]>,
  ];
  const channel = slack.addChannel({ members: [ana, ben, cara, dev] });
  const base = {
    channel: channel.id,
    leads: [ana.id, ben.id],
    deputies: [cara.id],
    timezone: "UTC",
    ...settings,
  };

  async function start(changes: Record<string, unknown> = {}, database = store, id?: string) {
    const kiki = await testContext({
      store: database,
      slack,
      settings: { ...base, ...changes },
      directory: id ? { id } : {},
    });
    const { ctx } = kiki;
    return {
      ...kiki,
      raise: (name: string, differences: Partial<Notice> = {}, continues?: string) =>
        raiseNotice(
          ctx,
          {
            key: `stall:${name}`,
            kind: "stall",
            audience: "leads",
            priority: "high",
            issueIds: [name],
            since: ctx.now(),
            headline: `${name} is stuck`,
            blocks: [section("Backend has crashed 3 times.")],
            buttons: [fixButton.button(ctx.company.id, "Retry", null)],
            ...differences,
          },
          { continues },
        ),
      resolve: (name: string, outcome = "Backend is working on it again.") =>
        resolveNotice(ctx, `stall:${name}`, outcome),
      async after(milliseconds: number) {
        kiki.advance(milliseconds);
        await kiki.deliver();
      },
    };
  }
  const first = await start();
  return {
    ...first,
    ana,
    ben,
    cara,
    dev,
    channel,
    /** The same company in another process, with other settings or on another database. */
    restart: (changes?: Record<string, unknown>, database?: Store) =>
      start(changes, database, first.ctx.company.id),
  };
}
