import { afterAll, expect, it } from "vitest";
import { mayChange, mayDecide } from "../../src/slack/access.ts";
import { startSlack } from "../sandbox/slack/index.ts";
import { testContext } from "../support/context.ts";
import { openTestStore } from "../support/database.ts";

const [store, slack] = await Promise.all([openTestStore(), startSlack()]);
afterAll(() => Promise.all([store.close(), slack.stop()]));

const lead = slack.addUser({ email: "lead@example.test", tz: "Asia/Seoul" });
const [approver, colleague, elsewhere] = [slack.addUser(), slack.addUser(), slack.addUser()];
const guest = slack.addUser({ kind: "guest" });
const others = [
  guest,
  slack.addUser({ kind: "bot" }),
  slack.addUser({ kind: "outsider" }),
  slack.addUser({ deactivated: true }),
];
slack.addChannel({ name: "agent-ops", members: [colleague, ...others] });
slack.addGroup("owners", [approver, ...others]);

const open = (settings: object) =>
  testContext({ store, slack, settings: { channel: "#Agent-Ops", leads: "Lead@Example.test", ...settings } });

it("lets approvers decide, leads change, the channel's members read, and nobody else anything", async () => {
  const { ctx } = await open({ approvers: "@Owners" });
  const { roster } = ctx;
  const rights = ({ id }: { id: string }) =>
    Promise.all([roster.mayRead(id), mayChange(ctx, id), mayDecide(ctx, id)]);

  expect(await rights(approver)).toEqual([true, true, true]);
  expect(await rights(lead)).toEqual([true, true, false]);
  expect(await rights(colleague)).toEqual([true, false, false]);
  for (const person of [elsewhere, ...others]) expect(await rights(person)).toEqual([false, false, false]);
  expect(await roster.approvers()).toEqual([approver.id]);
});

it("takes the approvers and the time zone from the leads", async () => {
  const { roster, company } = (await open({})).ctx;
  expect(await roster.approvers()).toEqual([lead.id]);
  expect(company.timezone).toBe("Asia/Seoul");
});

it.each([
  [{ leads: [lead.id, "U0NOBODY"] }, /leads\[1\]: "U0NOBODY" is nobody in this Slack workspace/],
  [{ leads: "gone@example.test" }, /leads\[0\]: "gone@example.test" is nobody/],
  [{ approvers: guest.id }, /approvers\[0\]: .* is a guest/],
  [{ approvers: "@ownrs" }, /Did you mean "@owners"/],
  [{ channel: "#agent-op" }, /channel: Kiki is not in a channel "#agent-op".*\/invite.*"#agent-ops"/],
  [{ signals: { channels: "#secret" } }, /signals\.channels\[0\]: Kiki is not in/],
  [{ proposals: { from: "Nobody" } }, /proposals\.from\[0\]: There is no agent "Nobody"/],
])("refuses %j", async (settings, message) => {
  await expect(open(settings)).rejects.toThrow(message);
});
