import { expect, it } from "vitest";
import { findMessage } from "../../db/messages.ts";
import { readWaiting } from "../../src/app/socket/waiting-operation.ts";
import { Board } from "../../src/board/board.ts";
import { postDigest } from "../../src/overview/digest.ts";
import { drawHome } from "../../src/overview/home.ts";
import { beginFollowing, tellFollowers } from "../../src/routines/results.ts";
import { scanSchedules, scheduleParagraphs } from "../../src/routines/scan.ts";
import { watchRoutines } from "../../src/routines/watch.ts";
import { timelines } from "../reaper/timeline.ts";
import { type Message, shownText } from "../sandbox/slack/index.ts";
import { agentRow, firingRow, minute, routineRow, settingAt } from "./rows.ts";

const timeline = await timelines();

/** A routine whose last firing failed, as its agent is paused. */
async function brokenRoutine() {
  const t = await timeline();
  const agent = t.board.addAgent({ name: "Keeper", status: "paused" });
  const at = t.ctx.now();
  t.board.routines.push({
    ...{ id: "backup", title: "Backup", status: "active", assigneeAgentId: agent.id, updatedAt: at },
    ...{ triggers: [], lastRun: { id: "firing", status: "failed", triggeredAt: at } },
  });
  async function turn() {
    await t.after("1m");
    await watchRoutines(t.ctx);
  }
  return { ...t, agent, turn };
}

it("a routine that did not run is in App Home, the digest, list_waiting and the scan", async () => {
  const { ctx, leads, channel, board, turn, skip, deliver } = await brokenRoutine();
  await postDigest(ctx);
  await turn();
  const kiki = { companies: [ctx], slack: ctx.slack, log: ctx.log };
  const home = JSON.stringify(await drawHome(kiki, leads[0].id));
  expect(home).toMatch(/1 routine: 1 not working.*“Backup” did not run.*Run now/);

  const { items } = await readWaiting.run({ store: ctx, log: ctx.log, kiki: async () => kiki }, {});
  expect(items).toMatchObject([{ untrustedSummary: "The routine “Backup” did not run", waitsFor: "leads" }]);

  const company = { id: ctx.company.id, name: "Acme", issuePrefix: "ACM", status: "active" };
  const found = await scanSchedules({ paperclip: board, policy: ctx.company.reaper }, [company], []);
  expect(scheduleParagraphs(found, 1)).toEqual([
    expect.stringMatching(/^Routine: Backup\n.*Keeper is paused/),
  ]);

  skip("1d");
  board.down = true;
  await postDigest(ctx);
  await deliver();
  const digest = shownText(channel.messages().at(-1) as Message);
  expect(digest).toMatch(/“Backup” did not run.*1 routine: 1 not working/s);
});

it.each(["routine", "issue"])(
  "a paused agent has one notice for both, if its %s comes first",
  async (first) => {
    const { board, agent, turn, dms } = await brokenRoutine();
    if (first === "routine") await turn();
    board.addIssue(agent);
    await turn();
    await turn();
    expect(await dms()).toMatchObject([
      {
        open: true,
        text: expect.stringMatching(/ACM-1.*Keeper is paused.*It also stops the routine “Backup”/),
      },
    ]);

    agent.status = "idle";
    await turn();
    await turn();
    expect((await dms()).at(-1)).toMatchObject({
      open: true,
      text: expect.stringContaining("“Backup” did not run"),
    });
  },
);

it("a firing's issue is no stall in the moment before Paperclip would delete it", async () => {
  const { board, agent, after, dms } = await brokenRoutine();
  board.addIssue(agent, { originKind: "routine_execution", originId: "backup" });
  await after("1s");
  expect(await dms()).toEqual([]);
  await after("1m");
  expect(await dms()).toMatchObject([{ text: expect.stringContaining("Keeper is paused") }]);
});

it("followers hear of a firing that came while the routine could not be read", async () => {
  const { ctx, channel, leads } = await timeline();
  const follow = {
    key: "routine-follow:backup:1",
    routineId: "backup",
    placeId: channel.id,
    by: leads[0].id,
  };
  const routine = routineRow("backup", "0 1 * * *", minute(25 * 60));
  const seen = { setting: settingAt(minute(90), [agentRow("Builder")]), board: new Board() };
  await beginFollowing(ctx, follow, routine);
  await tellFollowers(ctx, [follow], { ...seen, routines: [], isWhole: false });

  const lastRun = firingRow(minute(60), null);
  const routines = [{ routine: { ...routine, lastRun }, firings: [lastRun], wasGivenUp: false }];
  await tellFollowers(ctx, [follow], { ...seen, routines, isWhole: true });
  const message = await findMessage(ctx, `routine-result:${channel.id}:none:${lastRun.id}`);
  expect(message?.content.text).toMatch(/No result from.*Paperclip could not start it/);
});
