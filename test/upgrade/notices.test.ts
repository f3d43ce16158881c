import { afterAll, expect, it } from "vitest";
import { addNotice, findLatestNotice, listStanding } from "../../db/notices.ts";
import { upgradeCompany } from "../../src/upgrade/upgrade.ts";
import { slackForTest } from "../sandbox/slack/bolt-harness.ts";
import { testContext } from "../support/context.ts";
import { openTestStore } from "../support/database.ts";

const store = await openTestStore();
afterAll(() => store.close());

const KEYS: Record<string, string> = {
  "paperclip-down:1700000000000": "trouble:paperclip-down",
  "key-refused:2026-03-01T09:00:00.000Z": "trouble:paperclip-key",
  "key-expiring:k1": "trouble:key-expiring",
  "instructions:contested:ab12:0": "trouble:instructions:contested",
  "review-refused:p1:2026-03-01": "review-refused:p1",
  "unreadable:1700000000000": "stall:unreadable",
  "stall:all:old:1700000000000": "stall:backlog",
  "skipped:issue:0": "skipped:issue:0",
};

it("gives format 1's notices today's keys, once, and keeps one of two about the same thing", async () => {
  const slack = await slackForTest();
  const lead = slack.addUser();
  const settings = { channel: slack.addChannel({ members: [lead] }).name, leads: lead.id };
  const { ctx } = await testContext({ store, slack, settings });
  const content = { audience: "leads" as const, headline: "Old", blocks: [], buttons: [], news: [] };
  const [since, raisedAt] = [ctx.now(), ctx.now()];
  for (const key of [...Object.keys(KEYS), "review-refused:p1:2026-03-02"])
    await addNotice(ctx, {
      key,
      groupKey: key,
      kind: "trouble",
      priority: "medium",
      issueIds: [],
      since,
      raisedAt,
      content,
    });

  for (const _ of [1, 2]) {
    await upgradeCompany(ctx);
    expect((await listStanding(ctx, {})).map(({ key }) => key).sort()).toEqual(Object.values(KEYS).sort());
  }
  expect(await findLatestNotice(ctx, "stall:all:old:1700000000000")).toMatchObject({ key: "stall:backlog" });
});
