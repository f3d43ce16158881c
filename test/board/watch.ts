import postgres from "postgres";
import { afterAll, beforeAll, inject, onTestFinished } from "vitest";
import type { Store } from "../../db/database.ts";
import type { BoardIssue } from "../../src/board/board.ts";
import { takeChanges } from "../../src/board/poll.ts";
import { createCompany } from "../sandbox/paperclip/company.ts";
import type { PaperclipAddress } from "../sandbox/paperclip/server.ts";
import { startProxy } from "../sandbox/proxy.ts";
import { type Slack, startSlack } from "../sandbox/slack/index.ts";
import { testContext } from "../support/context.ts";
import { openTestStore } from "../support/database.ts";

/** Call once in a file. Each call of the result gives a new company, with a context that reaches it through a proxy. */
export function boardWatcher() {
  let store: Store;
  let slack: Slack;
  beforeAll(async () => {
    [store, slack] = await Promise.all([openTestStore(), startSlack()]);
  });
  afterAll(async () => void (await Promise.all([store.close(), slack.stop()])));

  return async (paperclip: PaperclipAddress = inject("paperclip")) => {
    const [company, proxy] = await Promise.all([createCompany(paperclip), startProxy(paperclip.url)]);
    const sql = postgres(paperclip.databaseUrl ?? "", { max: 1 });
    onTestFinished(async () => void (await Promise.all([proxy.stop(), sql.end()])));
    const lead = slack.addUser();
    const channel = slack.addChannel({ members: [lead] });
    const settings = { company: company.name, channel: channel.id, leads: [lead.id] };
    const open = () => testContext({ store, slack, settings, paperclipUrl: proxy.url });
    const kiki = await open();

    async function take(flow: Parameters<typeof takeChanges>[1] = "reaper", ctx = kiki.ctx) {
      const taken: BoardIssue[] = [];
      await takeChanges(ctx, flow, async (changed) => void taken.push(...changed));
      return taken;
    }

    /** The requests that `work` makes, and the bytes of their replies as sent. */
    async function cost(work: () => Promise<unknown>) {
      const from = proxy.requests.length;
      await work();
      const made = proxy.requests.slice(from);
      return {
        requests: made.length,
        bytes: made.reduce((sum, { responseBytes }) => sum + responseBytes, 0),
      };
    }

    return { ...kiki, company, proxy, sql, lead, slack, take, cost, openReplica: open };
  };
}
