import { afterAll, describe, expect, it } from "vitest";
import { section } from "../../src/slack/blocks.ts";
import { answerCommand } from "../../src/slack/commands/dispatch.ts";
import { pageOf } from "../../src/slack/commands/paging.ts";
import type { Subcommand } from "../../src/slack/commands/subcommand.ts";
import { startSlack } from "../sandbox/slack/index.ts";
import { testContext } from "../support/context.ts";
import { openTestStore } from "../support/database.ts";

const [store, slack] = await Promise.all([openTestStore(), startSlack()]);
afterAll(() => Promise.all([store.close(), slack.stop()]));

const [lead, colleague, stranger] = [slack.addUser(), slack.addUser(), slack.addUser()];
const acmeChannel = slack.addChannel({ name: "acme", members: [colleague] });
const betaChannel = slack.addChannel({ name: "beta" });
const acme = await testContext({ store, slack, settings: { channel: "acme", leads: lead.id } });
const beta = await testContext({
  store,
  slack,
  settings: { channel: "beta", leads: lead.id },
  directory: { name: "Beta Works", issuePrefix: "BET" },
});
const kiki = { companies: [acme.ctx, beta.ctx], slack: acme.ctx.slack, log: acme.ctx.log };

const echo = (name: string, access: Subcommand["access"]): Subcommand => ({
  name,
  access,
  summary: `Does ${name}.`,
  run: async ({ ctx, args }) => `${name}|${ctx.company.issuePrefix}|${args}`,
});
const subcommands = [echo("status", "read"), echo("retry", "change")];
const ask = (text: string, userId = lead.id, channelId = acmeChannel.id, isRepeat = false) =>
  answerCommand(kiki, subcommands, { text, userId, channelId, isRepeat, triggerId: "" });

it.each([
  "status ACM-7",
  "  STATUS \u00a0 acm-7 ",
  "*status* `ACM-7`",
  "status <https://paperclip.test/ACM/issues/ACM-7#comment-1|ACM-7 Fix it>",
  "status https://paperclip.test/ACM/issues/ACM-7?tab=runs",
  "status #ACM-7.",
  "acm-7",
])("reads %j", async (text) => {
  expect(await ask(text)).toBe("status|ACM|ACM-7");
});

it("passes names on as they were meant", async () => {
  expect(await ask("retry “R&amp;D Lead” 2h")).toBe("retry|ACM|R&D Lead 2h");
});

it("suggests the nearest command, and shows a typo as text", async () => {
  expect(await ask("stauts")).toContain("Did you mean `/kiki status`?");
  expect(await ask("&lt;!channel&gt;")).toMatch(/^"&lt;!channel&gt;" is not one of Kiki's commands/);
  expect(await ask("")).toMatch(/^\*Every day\*\n1. \*Give work.*5. \*Find.*`\/kiki retry` Does retry./s);
});

describe("with several companies", () => {
  it("goes by the issue, then the channel, then what the person may read", async () => {
    expect(await ask("status bet-1")).toBe("status|BET|BET-1");
    expect(await ask("status", lead.id, betaChannel.id)).toBe("status|BET|");
    expect(await ask("status", colleague.id, "D1")).toBe("status|ACM|");
    expect(await ask("status in beta works", lead.id, "D1")).toBe("status|BET|");
    await expect(ask("status", lead.id, "D1")).rejects.toThrow('"in BET" for Beta Works');
  });

  it("shows nobody a company that they may not read", async () => {
    expect(await ask("status BET-1", colleague.id)).toMatch(/^Only full members/);
    expect(await ask("status", stranger.id, "D1")).toMatch(/^Only full members/);
  });
});

it("lets only leads and approvers change things, and never by turning a page", async () => {
  expect(await ask("retry ACM-7", colleague.id)).toBe(
    `Only <@${lead.id}> can do this, so nothing was changed.`,
  );
  expect(await ask("retry ACM-7", stranger.id)).toMatch(/^Only leads and approvers can/);
  expect(await ask("retry ACM-7", lead.id, acmeChannel.id, true)).toMatch(/not run a second time/);
});

it("pages a long reply within Slack's limit, and loses no block", () => {
  const blocks = Array.from({ length: 100 }, (_, index) => section(`row ${index}`));
  const pages = [1, 2, 3].map((page) => pageOf({ text: "", blocks }, { text: "status", page }).blocks ?? []);
  expect(pages.map(({ length }) => length)).toEqual([47, 47, 12]);
  expect(pages.flatMap((page) => page.slice(0, -2))).toEqual(blocks);
});
