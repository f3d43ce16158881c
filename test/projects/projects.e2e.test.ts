import { afterAll, describe, it } from "vitest";
import { DAY } from "../../src/base/time.ts";
import { eventually } from "../sandbox/eventually.ts";
import {
  askForApproval,
  askQuestions,
  asksThenFinishes,
  budgetOf,
  question,
} from "../sandbox/paperclip/asks.ts";
import { buttonsOf, type Channel, type Message } from "../sandbox/slack/index.ts";
import { openTestStore } from "../support/database.ts";
import { openFirm } from "./firm.ts";

const store = await openTestStore();
afterAll(() => store.close());

describe.concurrent("a channel and owners for each project", () => {
  it("sends a question and a budget to the owner alone, and a strategy to the approvers", async (t) => {
    const { company, lee, bill, mia, billing, mobile, shown, read, type } = await openFirm(t, store);
    const script = asksThenFinishes(askQuestions([question("Refund whom?", ["Europe", "Everyone"])]));
    const clerk = await company.createAgent({ name: "Clerk", script });
    const issue = await company.createIssue({
      title: "Refunds",
      projectId: billing.id,
      assigneeAgentId: clerk.id,
    });
    const plan = asksThenFinishes(askForApproval({ plan: "Go global" }, "approve_ceo_strategy"));
    const chief = await company.createAgent({ name: "Chief", script: plan });
    await company.createIssue({ title: "Next year", projectId: billing.id, assigneeAgentId: chief.id });
    await company.request(
      "POST",
      `/companies/${company.id}/budgets/policies`,
      budgetOf("project", mobile.id, 1),
    );
    await company.spend(2, { agentId: chief.id, projectId: mobile.id });

    const asked = await shown(() => bill.dms(), /Refund whom/);
    await shown(() => lee.dms(), /approval of a strategy/);
    const spent = await shown(() => mia.dms(), /Mobile.*\$2/s);
    t.expect([bill, mia, lee].map((person) => person.dms().length)).toEqual([1, 1, 1]);
    t.expect(buttonsOf(spent)).toContain("Raise budget…");
    t.expect(read(await type(bill, "status", billing.channel))).toMatch(
      /^\*Billing\*: 2 open issues.*Refunds.*for @Bill/s,
    );

    await bill.click(asked, "Europe");
    await shown(() => [asked], /Bill answered/);
    t.expect((await company.request("GET", `/issues/${issue.id}/interactions`))[0].status).toBe("answered");

    await mia.click(await type(mia, "spend", mobile.channel), "Set budget…");
    await eventually(() => /Whose budget/.test(read(mia.openModal ?? {})));
    t.expect(JSON.stringify(mia.openModal)).not.toMatch(/Billing|Clerk|All of/);
    await mia.submit({ scope: /Project Mobile/, amount: "40" });
    await shown(() => mia.ephemerals(), /You set the budget of Mobile to \$40/);
    t.expect(read(await type(mia, "pause", mobile.channel))).toMatch(/^Only @Lee can do this/);
    t.expect(read(await type(mia, `retry ${issue.identifier}`, mobile.channel))).toMatch(
      /^Only @Bill or @Lee can/,
    );
  });

  it("puts cards, work and the digest in the project's channel, and moves a card with its issue", async (t) => {
    const firm = await openFirm(t, store);
    const { company, slack, po, bill, mia, mo, channel, billing, mobile, shown, read, type, turn } = firm;
    const propose = (title: string, projectId?: string) => po.propose({ title, projectId });
    const [dark, swipe] = [await propose("Dark mode", mobile.id), await propose("Swipe to pay", mobile.id)];
    await propose("New logo");
    const cardIn = (where: Channel, title: RegExp) => shown(() => where.messages(), title);
    const [darkCard, swipeCard] = [
      await cardIn(mobile.channel, /Dark mode/),
      await cardIn(mobile.channel, /Swipe/),
    ];
    const logoCard = await cardIn(channel, /New logo/);
    t.expect(channel.messages()).toHaveLength(1);
    t.expect(read(await type(mia, "proposals", mobile.channel))).toMatch(/^\*Open \(2\)/);
    t.expect(read(await mia.openHome())).toMatch(
      /Proposals to decide \(2\).*1 proposal to decide · ask @Lee/s,
    );
    t.expect(read(await (await mia.click(logoCard, "Approve")).reply())).toMatch(/^Only @Lee can decide/);
    t.expect(read(await (await mo.click(darkCard, "Approve")).reply())).toMatch(
      /^Only @Mia or @Lee can decide/,
    );
    // Its event is lost, so Kiki must find it in that channel's history.
    await mia.react(darkCard, "white_check_mark", { deliveries: 0 });
    await shown(() => slack.thread(darkCard), /Mia.*is now in `todo`/);
    t.expect((await company.issue(dark.id)).status).toBe("todo");

    await company.updateIssue(swipe.id, { projectId: billing.id });
    const moved = await cardIn(billing.channel, /Swipe/);
    t.expect([read(swipeCard), buttonsOf(swipeCard)]).toEqual([t.expect.stringContaining("has moved"), []]);
    await bill.click(moved, "Reject…");
    await bill.submit({});
    await shown(() => slack.thread(moved), /is now in `cancelled`/);

    await company.createAgent({ name: "Builder", script: "finish" });
    const words = await mia.say(mobile.channel, `<@${slack.botUserId}> Builder: Fix the splash screen`);
    await mia.click(await shown(() => slack.thread(words), /splash screen/), "Start");
    await shown(() => slack.thread(words), /was marked done|is done/);
    t.expect(await company.issues({ status: "done" })).toMatchObject([{ projectId: mobile.id }]);

    firm.advance(DAY);
    await turn();
    const digestIn = (where: Channel) =>
      read(where.messages().findLast((one) => /Daily digest/.test(read(one))) as Message);
    t.expect(digestIn(mobile.channel)).toMatch(/^\*Mobile: .*For @Mia.*Dark mode.*splash screen/s);
    t.expect(digestIn(billing.channel)).toMatch(/^\*Billing: .*1 rejected/s);
    t.expect(digestIn(channel)).toMatch(/New logo.*\n• Billing: [^\n]*\n• Mobile: /s);
    t.expect(digestIn(channel)).not.toMatch(/Dark mode|Swipe|splash/);

    // Nothing has happened in Billing since.
    const before = billing.channel.messages().length;
    firm.advance(DAY);
    await turn();
    t.expect(billing.channel.messages()).toHaveLength(before);
    t.expect(channel.messages().filter((one) => read(one).includes("• Billing:"))).toHaveLength(1);
  });
});
