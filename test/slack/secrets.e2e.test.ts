import { expect, it } from "vitest";
import { installation } from "../operations/installation.ts";
import { eventually } from "../sandbox/eventually.ts";
import { startKiki } from "../sandbox/kiki-process.ts";
import { askQuestions, asksThenFinishes, question } from "../sandbox/paperclip/asks.ts";
import { shownText } from "../sandbox/slack/index.ts";

const PATIENTLY = { timeout: 180_000 };
const MARK = "Zq7xKv";

it("sends Slack no secret from a title, a text, a question or an option", { timeout: 600_000 }, async (t) => {
  const { company, slack, lead, channel, po, options } = await installation(t, { requests: { every: "1s" } });
  const key = `sk_${"live"}_${MARK}4eC39HqLyjWDarjtT1`;
  const description = `**Password:** \`${MARK}\`\n\nRisk: curl -u admin:${MARK} https://shop.test\n\nDB_PWD=\`${MARK}/a.js\``;
  await po.propose({ title: `Rotate ${key}`, description });
  const asked = question(`Is ENCRYPTION_KEY="${MARK}" right?`, [`mysql -p${MARK}`, `Keep ${key}`], {
    allowOther: true,
  });
  const agent = await company.createAgent({
    name: "Builder",
    script: asksThenFinishes(askQuestions([asked, asked])),
  });
  const title = `Reach the shop's database from the new cluster at postgres://shop:${MARK}${"x1".repeat(9)}@db/shop`;
  const issue = await company.createIssue({ title, assigneeAgentId: agent.id, status: "todo" });
  const kiki = await startKiki(options);
  t.onTestFinished(async () => void (await kiki.stop()));

  const card = await eventually(
    () => channel.messages().find(({ text }) => text.includes("Rotate")),
    PATIENTLY,
  );
  const dm = await eventually(
    () => lead.dms().find((each) => shownText(each).includes("ENCRYPTION_KEY")),
    PATIENTLY,
  );
  await lead.click(dm, "Answer…");
  const form = await lead.modal();
  const status = await (await lead.command(`/kiki ${issue.identifier}`)).reply();
  for (const shown of [card, dm, form, status, await lead.openHome()])
    expect(shownText(shown)).toContain("[hidden]");
  expect(card.metadata?.event_payload.title).toBe("Rotate [hidden]");
  expect(slack.calls.filter((call) => JSON.stringify(call).includes(MARK))).toEqual([]);
  expect(slack.refusals).toEqual([]);
});
