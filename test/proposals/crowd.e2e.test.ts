import pLimit from "p-limit";
import { expect, it } from "vitest";
import { eventually, eventuallyPasses } from "../sandbox/eventually.ts";
import { startKiki } from "../sandbox/kiki-process.ts";
import { buttonsOf, shownText } from "../sandbox/slack/index.ts";
import { testDatabaseUrl } from "../support/database.ts";
import { openBoard, PATIENTLY } from "./board.ts";

it("loses nothing and breaks no Slack limit with 80 proposals at once and 105 agents", {
  timeout: 600_000,
}, async (t) => {
  const { company, slack, proxy, lead, channel, settings, propose } = await openBoard(t, {
    proposals: { every: "1s" },
  });
  const each = <T>(count: number, make: (index: number) => Promise<T>) =>
    pLimit(4).map(Array(count).keys(), make);
  await each(104, (index) =>
    company.request("POST", `/companies/${company.id}/agents`, {
      name: `Agent ${index}`,
      adapterType: "process",
      adapterConfig: { command: "true" },
    }),
  );
  const issues = await each(80, (index) =>
    propose(`Tidy module ${index}`, { priority: index >= 75 ? "high" : "low" }),
  );
  slack.rateLimits.enforced = true;
  const env = { ...slack.env, PAPERCLIP_URL: proxy.url };
  const kiki = await startKiki({
    config: { companies: [settings] },
    env,
    databaseUrl: await testDatabaseUrl(),
  });
  t.onTestFinished(() => kiki.kill());

  await eventually(() => channel.messages().length === 5, PATIENTLY);
  const cards = channel.messages();
  for (const card of cards) expect(shownText(card)).toContain("*Priority:* high");

  // The first cards come before the rest of the backlog has been read.
  const whole = async () => {
    const reply = await (await lead.command("/kiki proposals", channel)).reply();
    return shownText(reply).includes("Waiting for a card (75)") && reply;
  };
  let page = await eventually(whole, { ...PATIENTLY, interval: 2000 });
  let listing = shownText(page);
  for (let number = 2; buttonsOf(page).includes("Next"); number++) {
    page = await (await lead.click(page, "Next")).reply(new RegExp(`Page ${number} of`));
    listing += shownText(page);
  }
  expect(issues.filter(({ identifier }) => !listing.includes(`${identifier} Tidy`))).toEqual([]);

  await Promise.all(cards.map((card) => lead.react(card, "white_check_mark")));
  await eventually(
    () => channel.messages().length === 10 && cards.every((card) => buttonsOf(card).includes("All agents…")),
    PATIENTLY,
  );
  await lead.click(cards[0] as (typeof cards)[0], "All agents…");
  const picker = await lead.modal();
  await eventuallyPasses(() => expect(JSON.stringify(picker).match(/open issues/g)).toHaveLength(105));
  expect([slack.refusals, slack.rateLimits.exceeded]).toEqual([[], 0]);
});
