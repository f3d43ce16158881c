import { z } from "zod";
import type { Store } from "../../db/database.ts";
import { listenForNotices } from "../../listeners/notices.ts";
import { Router } from "../../listeners/router.ts";
import type { CompanyContext } from "../../src/context.ts";
import { type Notice, raiseNotice, resolveNotice } from "../../src/notices/notices.ts";
import { recoverNotices } from "../../src/notices/recover.ts";
import { adoptMessages } from "../../src/slack/adopt-messages.ts";
import { section } from "../../src/slack/blocks.ts";
import { Control } from "../../src/slack/controls.ts";
import { upgradeCompany } from "../../src/upgrade/upgrade.ts";
import { connectBolt } from "../sandbox/slack/bolt-harness.ts";
import type { Message, Person, Slack } from "../sandbox/slack/index.ts";
import { testContext } from "../support/context.ts";

export const fixButton = new Control("test_fix", "change", z.null());
export const adoptButton = new Control("test_adopt", "decide", z.null());
export const answerButton = new Control("test_answer", "answer", z.null());

type Settings = Record<string, unknown>;

/** A company with no Paperclip. Ana and Ben lead it, Cara is its deputy, and Dev is only in its channel. */
export async function openDesk(store: Store, slack: Slack, settings: Settings = {}) {
  const add = (name: string) => slack.addUser({ name });
  const people = { ana: add("Ana"), ben: add("Ben"), cara: add("Cara"), dev: add("Dev") };
  const channel = slack.addChannel({ members: Object.values(people) });
  const { ana, ben, cara } = people;
  const base = { channel: channel.id, leads: [ana.id, ben.id], deputies: [cara.id], timezone: "UTC" };

  async function start(changes: Settings = {}, database = store, before?: CompanyContext) {
    const kiki = await testContext({
      store: database,
      slack,
      settings: { ...base, ...settings, ...changes },
      directory: before ? { id: before.company.id } : {},
    });
    const { ctx } = kiki;
    if (before) {
      kiki.advance(before.now().getTime() - Date.now());
      await adoptMessages(ctx);
      await upgradeCompany(ctx);
      await recoverNotices(ctx);
    }
    await kiki.deliver();
    const notice = (name: string): Notice => ({
      key: `stall:${name}`,
      kind: "stall",
      audience: "leads",
      priority: "high",
      issueIds: [name],
      since: ctx.now(),
      headline: `${name} is stuck`,
      blocks: [section("Backend has crashed 3 times.")],
      buttons: [fixButton.button(ctx.company.id, "Retry", null)],
    });
    return {
      ...kiki,
      raise: (name: string, differences: Partial<Notice> = {}, continues?: string) =>
        raiseNotice(ctx, { ...notice(name), ...differences }, { continues }),
      resolve: (name: string) => resolveNotice(ctx, `stall:${name}`, "Backend is working on it again."),
      async after(milliseconds: number) {
        kiki.advance(milliseconds);
        await kiki.deliver();
      },
    };
  }
  const first = await start();
  return {
    ...first,
    ...people,
    channel,
    /** The same company in another process, with other settings or on another database. */
    restart: (changes?: Settings, database?: Store) => start(changes, database, first.ctx),
  };
}

/** Serves the notices' buttons and commands, and the test's own, which answer "Done." */
export function listenAtDesk(slack: Slack, ...companies: [CompanyContext, ...CompanyContext[]]) {
  const [ctx] = companies;
  return connectBolt(slack, (app) => {
    const on = new Router(app, { companies, slack: ctx.slack, log: ctx.log });
    listenForNotices(on);
    for (const control of [fixButton, adoptButton, answerButton]) on.control(control, async () => "Done.");
  });
}

/** Quiet hours that begin in about an hour and last for eight. */
export function tonight() {
  const at = (hours: number) => new Date(Date.now() + hours * 3_600_000).toISOString().slice(11, 16);
  return { from: at(1), to: at(9) };
}

export const lastDm = (person: Person) => person.dms().at(-1) as Message;
export const buzzes = (person: Person) => person.notifications().map(({ text }) => text);
