import { afterAll, expect, it } from "vitest";
import { listAudit, recordAudit } from "../../db/audit.ts";
import { DAY, HOUR, later } from "../../src/base/time.ts";
import { refusalForPress } from "../../src/notices/audience.ts";
import { standingNotices } from "../../src/notices/notices.ts";
import { mayDecide, refusalFor } from "../../src/slack/access.ts";
import { eventually } from "../sandbox/eventually.ts";
import { buttonsOf, type Message, type Person, startSlack } from "../sandbox/slack/index.ts";
import { openTestStore } from "../support/database.ts";
import { adoptButton, answerButton, buzzes, fixButton, lastDm, listenAtDesk, openDesk } from "./desk.ts";

const [store, slack] = await Promise.all([openTestStore(), startSlack({ triggerMs: 60_000 })]);
afterAll(() => Promise.all([store.close(), slack.stop()]));

async function answerTo(person: Person, act: () => Promise<unknown>): Promise<Message> {
  const before = person.ephemerals().length;
  await act();
  return eventually(() => person.ephemerals()[before]);
}

it("shows a lead only what they may press, and lets a deputy act on what reached them and on nothing else", async () => {
  const approver = slack.addUser({ name: "Eve" });
  const { ctx, ana, cara, raise, deliver, after } = await openDesk(store, slack, { approvers: approver.id });
  await listenAtDesk(slack, ctx);
  const { id } = ctx.company;
  await raise("ACM-1", {
    buttons: [fixButton.button(id, "Retry", null), adoptButton.button(id, "Approve", null)],
  });
  await deliver();
  expect(buttonsOf(lastDm(ana))).toEqual(["Retry", "I'm on it"]);
  expect(slack.render(lastDm(ana))).toMatch("For Approve, ask @Eve.");
  expect(await refusalForPress(ctx, cara.id, "change", "stall:ACM-1")).toMatch(
    /^Only <@\w+>, <@\w+> or <@\w+> can do this/,
  );

  await after(HOUR);
  expect((await answerTo(cara, () => cara.click(lastDm(cara), "Retry"))).text).toBe("Done.");
  // Only a remedy that has changed something takes the notice.
  expect(await standingNotices(ctx)).toMatchObject([{ takenBy: undefined }]);
  expect(await refusalFor(ctx, cara.id, "change")).toMatch(/^Only <@\w+>, <@\w+> or <@\w+> can do this/);

  await ana.click(lastDm(ana), "I'm on it");
  await eventually(() => deliver().then(() => slack.render(lastDm(cara)).includes("@Ana is on it")));
  expect(buttonsOf(lastDm(ana))).toEqual(["Retry"]);
});

it("keeps what is for one member only from the leads and the deputies", async () => {
  const { ctx, ana, cara, dev, raise, deliver, after } = await openDesk(store, slack);
  await listenAtDesk(slack, ctx);
  const buttons = [answerButton.button(ctx.company.id, "Accept", null)];
  await raise("ACM-1", { audience: { userId: dev.id, only: true }, buttons });
  await deliver();
  await after(2 * HOUR);
  expect([ana.dms(), cara.dms()]).toEqual([[], []]);
  expect(await refusalForPress(ctx, ana.id, "answer", "stall:ACM-1")).toMatch(`Only <@${dev.id}> can answer`);
  expect((await answerTo(dev, () => dev.click(lastDm(dev), "Accept"))).text).toBe("Done.");
});

it("hands a lead's notices and rights in every company to a stand-in, until they are back", async () => {
  const { ctx, ana, dev, channel, raise, deliver, after } = await openDesk(store, slack, { deputies: [] });
  const other = await openDesk(store, slack, { leads: ana.id });
  await listenAtDesk(slack, ctx, other.ctx);
  await raise("before");
  await deliver();

  await ana.command("/kiki away");
  const until = later(ctx.now(), 2 * DAY);
  const refused = [
    await ana.submit({ "Away until": later(ctx.now(), -HOUR), "Who stands in?": dev.id }),
    await ana.submit({ "Away until": until, "Who stands in?": ana.id }),
  ];
  expect(refused.map(({ errors }) => Object.keys(errors ?? {}))).toEqual([["until"], ["stand_in"]]);
  const confirmation = await answerTo(ana, () =>
    ana.submit({ "Away until": until, "Who stands in?": dev.id }),
  );
  expect(await Promise.all([ctx, other.ctx].map((one) => mayDecide(one, dev.id)))).toEqual([true, true]);

  await raise("during");
  await deliver();
  expect(dev.dms().map((dm) => slack.render(dm))).toEqual([
    expect.stringMatching("You stand in for @Ana until"),
    expect.stringMatching(/before is stuck.*you stand in for @Ana/s),
    expect.stringMatching("during is stuck"),
  ]);
  await after(4 * HOUR);
  expect(buzzes(ana)).toHaveLength(1);
  await recordAudit(ctx, { actor: dev.id, action: "proposal.approved", detail: "Approved it." });

  await answerTo(ana, () => ana.click(confirmation, "I'm back"));
  await deliver();
  expect(await Promise.all([ctx, other.ctx].map((one) => mayDecide(one, dev.id)))).toEqual([false, false]);
  expect(lastDm(ana).text).toMatch("during is stuck");
  expect(dev.dms().flatMap(buttonsOf)).toEqual([]);
  expect((await listAudit(ctx.db, { companyId: ctx.company.id })).map(({ detail }) => detail)).toEqual([
    "Ana is back early. Nobody stands in for them any more.",
    "Approved it. (Standing in for Ana.)",
    expect.stringMatching(/^Ana is away until .* Dev stands in/),
  ]);
  expect((await answerTo(ana, () => ana.command("/kiki away off", channel))).text).toMatch(
    "not marked as away",
  );
});

it("takes no guest as a stand-in, and ends an absence when its time has come", async () => {
  const { ctx, ana, dev, channel, advance } = await openDesk(store, slack);
  await listenAtDesk(slack, ctx);
  const guest = slack.addUser({ kind: "guest" });
  async function handTo({ id }: Person) {
    await ana.command("/kiki away", channel);
    return answerTo(ana, () => ana.submit({ "Away until": later(ctx.now(), DAY), "Who stands in?": id }));
  }
  expect((await handTo(guest)).text).toMatch("is no full member");
  await handTo(dev);
  expect([await mayDecide(ctx, guest.id), await mayDecide(ctx, dev.id)]).toEqual([false, true]);
  advance(DAY);
  expect(await mayDecide(ctx, dev.id)).toBe(false);
});

it("knows 120 approvers from a few calls, and asks Slack nothing when one of them presses", async () => {
  const many = Array.from({ length: 120 }, () => slack.addUser());
  slack.addGroup("many", many);
  const atStart = slack.calls.length;
  const { ctx } = await openDesk(store, slack, { approvers: "@many" });
  const atPress = slack.calls.length;
  expect(await refusalFor(ctx, many[119]?.id ?? "", "decide")).toBeUndefined();
  expect(atPress - atStart).toBeLessThan(15);
  expect(slack.calls).toHaveLength(atPress);
});
