import { and, eq, like, type Table } from "drizzle-orm";
import { afterAll } from "vitest";
import { companyState } from "../../db/schema/company-state.ts";
import { notices } from "../../db/schema/notices.ts";
import { orders } from "../../db/schema/orders.ts";
import { marks, stalls, watches } from "../../db/schema/reaper.ts";
import { readDuration } from "../../src/config/fields.ts";
import { sweep } from "../../src/reaper/sweep.ts";
import { carryOutDueOrders } from "../../src/steering/loop.ts";
import type { Json } from "../sandbox/paperclip/request.ts";
import { type Person, startSlack } from "../sandbox/slack/index.ts";
import { testContext } from "../support/context.ts";
import { openTestStore } from "../support/database.ts";
import { watchedAllAlong } from "./bench.ts";
import { ModelPaperclip } from "./model.ts";

export const span = (text: string) => readDuration(text) as number;

/** Call once per file. Each `timeline()` is a company of its own on the model, with a clock that only the test moves. */
export async function timelines() {
  const [store, slack] = await Promise.all([openTestStore(), startSlack()]);
  afterAll(() => Promise.all([store.close(), slack.stop()]));

  return async function timeline(reaper = {}) {
    const leads: [Person, Person] = [slack.addUser(), slack.addUser()];
    const channel = slack.addChannel({ name: `ops-${leads[0].id.toLowerCase()}`, members: leads });
    const settings = { channel: channel.id, leads: leads.map(({ id }) => id), reaper };
    const { ctx, deliver, logs } = await testContext({ store, slack, settings });
    let time = Date.now();
    const board = new ModelPaperclip(ctx.log, ctx.company.id, () => new Date(++time));
    Object.assign(ctx, { paperclip: board, now: () => new Date(++time) });
    const own = (table: Json) => eq(table.companyId, ctx.company.id);

    return {
      ctx,
      board,
      leads,
      channel,
      slack,
      logs,
      deliver,
      skip(text: string) {
        time += span(text);
      },
      /** Sweeps `times` times, each that long after the last. */
      async after(text: string, times = 1) {
        for (let n = 0; n < times; n++) {
          time += span(text);
          await watchedAllAlong(ctx);
          await carryOutDueOrders(ctx);
          await sweep(ctx);
        }
      },
      /** The kinds of Kiki's comments on an issue. */
      asked: (issue: Json) =>
        issue.comments.flatMap(({ body }: Json) => /`kiki:(\w+):\d+`$/.exec(body)?.[1] ?? []) as string[],
      /** Each notice so far, without waiting for Slack's pace. */
      async dms(): Promise<Json[]> {
        const rows = await store.db.select().from(notices).where(own(notices)).orderBy(notices.raisedAt);
        return rows.map(({ key, content, endedAt, outcome }) => ({
          key,
          open: !endedAt,
          text: outcome ?? JSON.stringify([content.headline, content.blocks]),
          news: content.news.map(({ text }) => text),
        }));
      },
      /** Kiki's messages stay, unless asked for too: the start finds those again in Slack. */
      async loseDatabase(...also: Table[]) {
        for (const table of [orders, marks, stalls, watches, ...also])
          await store.db.delete(table).where(own(table));
        await store.db
          .delete(companyState)
          .where(and(own(companyState), like(companyState.name, "%reaper%")));
      },
    };
  };
}
