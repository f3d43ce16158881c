import { expect, it } from "vitest";
import { runningSnoozes } from "../../db/reaper/snoozes.ts";
import { listenForReaper } from "../../listeners/reaper.ts";
import { Router } from "../../listeners/router.ts";
import { readInbox } from "../../src/overview/inbox.ts";
import { readAccount } from "../../src/reaper/account.ts";
import { retryByName } from "../../src/reaper/remedies/retry.ts";
import { pauseAgent, resumeAgent } from "../../src/reaper/remedies/runs.ts";
import { snoozeByName } from "../../src/reaper/remedies/snooze.ts";
import { aboutFiles } from "../../src/steering/background.ts";
import { orderByPress, replyOf } from "../../src/steering/forms.ts";
import { MESSAGE_FOR_YOU } from "../../src/steering/order.ts";
import { sendReply } from "../../src/work/reply.ts";
import { eventually } from "../sandbox/eventually.ts";
import { connectBolt } from "../sandbox/slack/bolt-harness.ts";
import { shownText } from "../sandbox/slack/index.ts";
import { press } from "../support/press.ts";
import { firstDm } from "./bench.ts";
import { span, timelines } from "./timeline.ts";

const timeline = await timelines();

it("Retry with a note… gives the agent the words once, and starts the count afresh", async () => {
  const t = await timeline({ limit: 2 });
  const {
    ctx,
    leads: [lead],
  } = t;
  await connectBolt(t.slack, (app) =>
    listenForReaper(new Router(app, { companies: [ctx], slack: ctx.slack, log: ctx.log })),
  );
  const issue = t.board.addIssue(t.board.addAgent({ name: "Builder" }));
  await t.after("31m", 3);
  await t.deliver();

  await lead.click(firstDm(lead), "Retry with a note…");
  await lead.modal();
  await lead.submit({ "A note for the agent": "Use the staging key." });
  const reply = await eventually(() => lead.ephemerals()[0]);
  expect(shownText(reply)).toContain("Your words are on the issue. A run of Builder began.");
  expect(issue.comments.at(-1).body).toMatch(/wrote in Slack:.*Use the staging key\./s);

  await t.after("31m");
  expect(t.asked(issue)).toEqual(["nudge", "nudge", "retry", "nudge"]);
  expect(issue.comments.at(-1).body).not.toContain("staging");
});

it("offers no Resume agent in a private reply, and a stale one changes nothing and says so", async () => {
  const {
    ctx,
    board,
    leads: [lead],
  } = await timeline();
  const agent = board.addAgent({ name: "Builder", status: "paused" });
  const pressed = press(ctx, lead, { agentId: agent.id });
  expect(await pauseAgent(pressed)).toMatch(/Builder is paused.*Resume agent\* in Kiki's Home tab\.$/);
  agent.status = "idle";
  expect(await resumeAgent(pressed)).toBe("Builder is not paused any more, so nothing was changed.");
  expect(board.writes).toEqual([]);
});

it("restarts a loop, once, whose agent was paused and resumed between two sweeps", async () => {
  const { board, after, asked, dms, deliver } = await timeline();
  const issue = board.addIssue(board.addAgent());
  for (let turn = 0; turn < 10; turn++) board.run(issue, "ok");
  await after("31m");
  await deliver();
  expect(await dms()).toMatchObject([{ text: expect.stringContaining("going in circles") }]);
  board.run(issue, "nothing", { status: "cancelled", errorCode: "agent_paused" });
  await after("10m", 4);
  expect(asked(issue).filter((kind) => kind === "retry")).toHaveLength(1);
});

it("says in Kiki's own words that a reply started no run because the agent is paused", async () => {
  const { ctx, board, leads, after, deliver } = await timeline();
  const issue = board.addIssue(board.addAgent({ name: "Builder", status: "paused" }));
  await after("1m");
  board.run = () => ({});
  await sendReply(press(ctx, leads[0], { issueId: issue.id }, { answers: { note: "Go on." } }));
  await deliver();
  expect(
    leads[0]
      .dms()
      .map((dm) => shownText(dm))
      .join(),
  ).toContain("Your words are on the issue. No run began, because Builder is paused.");
});

it("shows a spent quota as being handled while Kiki tries again, and as needing a lead if that fails", async () => {
  const t = await timeline();
  const { ctx, board } = t;
  const failure = (text: string) => ({
    ...{ status: "failed", errorCode: "provider_quota", error: "Limit" },
    resultJson: { retryNotBefore: new Date(Number(ctx.now()) + span(text)) },
  });
  const issues = [1, 2].map(() => board.addIssue(board.addAgent()));
  for (const issue of issues) board.run(issue, "fail", failure("5h"));
  async function counts() {
    const { waiting, handled } = await readInbox(ctx, t.leads[0].id, await readAccount(ctx));
    return [waiting[0]?.title, handled.title];
  }
  await t.after("31m");
  expect(await counts()).toEqual(["Needs you (1)", "Being handled (0)"]);

  const run = board.run.bind(board);
  board.run = (issue, answer, fields) =>
    run(issue, answer, { ...fields, status: "running", finishedAt: null });
  await t.after("5h");
  await t.after("1s");
  expect(issues.map(t.asked)).toEqual([["retry"], []]);
  expect(await counts()).toEqual(["Needs you (0)", "Being handled (1)"]);

  Object.assign(issues[0]?.runs.at(-1), failure("5h"), { finishedAt: ctx.now() });
  await t.after("1m", 2);
  expect(await counts()).toEqual(["Needs you (1)", "Being handled (0)"]);
});

it("offers Assign… for work that an agent gave up within its first second", async () => {
  const t = await timeline();
  const issue = t.board.addIssue(t.board.addAgent(), { age: 500 });
  t.board.edit(issue, { status: "todo", assigneeAgentId: null }, { runId: "run" });
  await t.after("31m");
  await t.deliver();
  expect(shownText(firstDm(t.leads[0]))).toMatch(/An agent gave it up.*Assign…/s);
});

it("ends a snooze with a retry, but not with one that says that nothing was changed", async () => {
  const { ctx, board, leads, after } = await timeline();
  const agent = board.addAgent({ name: "Builder", status: "paused" });
  const issue = board.addIssue(agent);
  const isSnoozed = async () => (await runningSnoozes(ctx, ctx.now())).has(issue.id);
  await after("1m");
  await snoozeByName(ctx, leads[0].id, "1 4h");

  expect(await retryByName(ctx, leads[0].id, "ACM-1")).toContain("Nothing was changed. Builder is paused.");
  expect(await isSnoozed()).toBe(true);
  agent.status = "idle";
  expect(await retryByName(ctx, leads[0].id, "ACM-1")).toContain("A run of Builder began.");
  expect(await isSnoozed()).toBe(false);
});

it("names the files of each reply that waited for a run, in the one comment that joins them", async () => {
  const { ctx, board, leads, after } = await timeline();
  const issue = board.addIssue(board.addAgent());
  const run = board.run(issue, "nothing", { status: "running", finishedAt: null });
  for (const [index, names] of [["a.png"], [], ["b.png"]].entries()) {
    const files = names.map((name) => ({ name, type: "image/png", bytes: Buffer.from("") }));
    const say = `${MESSAGE_FOR_YOU} ${aboutFiles(files)}`.trim();
    await orderByPress({ id: `typed-${index}`, ctx, userId: leads[0].id }, [
      { ...replyOf({ id: issue.id }, `Reply ${index}`), action: { do: "wake", say, attachmentIds: names } },
    ]);
  }
  Object.assign(run, { status: "succeeded", finishedAt: ctx.now() });
  await after("1m");

  expect(board.writes.map(({ body }) => body)).toMatchObject([
    {
      attachmentIds: ["a.png", "b.png"],
      comment: expect.stringMatching(
        /^Kiki: there is a message for you\. These.*a\.png`\. These.*b\.png.*Reply 0.*Reply 1.*Reply 2/s,
      ),
    },
  ]);
});
