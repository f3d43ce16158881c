import postgres from "postgres";
import { afterAll, expect, inject, it, type TestContext } from "vitest";
import { dropWatch, findWatch } from "../../db/reaper/watches.ts";
import { connectBolt } from "../../listeners/bolt.ts";
import { driftJobs } from "../../schedulers/drift.ts";
import type { Turn } from "../../schedulers/job.ts";
import { MINUTE } from "../../src/base/time.ts";
import { readBoard, readMirrorState } from "../../src/board/mirror.ts";
import { statusOfCompany } from "../../src/reaper/status.ts";
import { sweep } from "../../src/reaper/sweep.ts";
import { pollRequests } from "../../src/requests/poll.ts";
import { PATIENTLY, watchedBoard } from "../proposals/board.ts";
import { eventually, eventuallyPasses } from "../sandbox/eventually.ts";
import { askConfirmation, asksThenFinishes } from "../sandbox/paperclip/asks.ts";
import { snapshot } from "../sandbox/paperclip/snapshot.ts";
import { type Message, shownText } from "../sandbox/slack/index.ts";
import { openTestStore } from "../support/database.ts";

const paperclip = inject("paperclip");
const store = await openTestStore();
const sql = postgres(paperclip.databaseUrl ?? "", { max: 1 });
afterAll(() => Promise.all([store.close(), sql.end()]));

/** All the flows, a turn at a time, and an agent whose question stands. */
async function asked(t: TestContext) {
  const board = await watchedBoard(t, store);
  const { kiki, company, slack, approver } = board;
  const { ctx } = kiki;
  const { SLACK_BOT_TOKEN: bot, SLACK_APP_TOKEN: app, SLACK_API_URL: apiUrl } = slack.env;
  const bolt = await connectBolt({ companies: [ctx], slack: ctx.slack, log: ctx.log }, { bot, app }, apiUrl);
  t.onTestFinished(() => bolt.stop());

  const heal = () => driftJobs[0]?.run(ctx, t.signal, {} as Turn);
  async function turn() {
    await sweep(ctx);
    await pollRequests(ctx);
    await heal();
    await kiki.poll();
  }
  const until = (check: () => unknown) => eventuallyPasses(() => turn().then(check), PATIENTLY);
  const atRest = () => eventually(async () => (await company.liveRuns()).length === 0, PATIENTLY);
  const questions = () =>
    approver.dms().filter((dm) => shownText(dm).includes("Ship it?") && shownText(dm).includes("[Accept"));

  const script = asksThenFinishes(askConfirmation("Ship it?"));
  const agent = await company.createAgent({ name: "Backend", adapter: "claude_local", script });
  const issue = await company.createIssue({ title: "Fix checkout", assigneeAgentId: agent.id });
  await until(() => expect(questions()).toHaveLength(1));
  await atRest();
  const told = () =>
    board.lead
      .dms()
      .map((dm) => shownText(dm))
      .filter((text) => text.includes("Paperclip has lost"));
  return { ...board, ctx, agent, issue, heal, turn, until, atRest, questions, told };
}

it("notices a restore, mends cards and requests, and says once which decisions were undone", async (t) => {
  const { ctx, kiki, company, approver, issue, questions, told, until, turn, ...board } = await asked(t);
  const [kept, rejected] = [
    await board.carded("Drop the legacy cart"),
    await board.carded("Add a dark theme"),
  ];
  await kiki.react(approver, kept.card, "x");
  const restore = await snapshot(paperclip, company.id);

  await kiki.react(approver, rejected.card, "x");
  const later = await board.carded("Translate the footer");
  await approver.click(questions()[0] as Message, "Accept");
  await until(async () => expect(await board.statusOf(issue)).toBe("done"));
  await board.atRest();
  // As many issues are open as in the backup.
  await company.createIssue({ title: "Made after the backup" });
  await turn();
  expect([shownText(rejected.card), questions(), told()]).toEqual([
    expect.stringContaining("Rejected"),
    [],
    [],
  ]);

  await restore();
  await company.createLabel("Paperclip goes on");
  kiki.advance(MINUTE);
  await until(() => expect(questions()).toHaveLength(1));
  await turn();
  expect(await statusOfCompany(ctx)).toContain("1 open issue: 1 waiting for a person");
  expect(shownText(kept.card)).toContain("Rejected");
  expect(shownText(later.card)).toContain("Hidden or deleted");
  // The reaction is still on the card, and decides nothing.
  expect(shownText(rejected.card)).toContain("Paperclip has lost the decision");
  expect(await board.statusOf(rejected.issue)).toBe("backlog");
  expect(told()).toHaveLength(1);
  expect(told()[0]?.match(/^• \S+/gm)).toEqual(
    [rejected.issue, issue].map(({ identifier }) => `• ${identifier}:`),
  );

  await approver.click(rejected.card, "Approve");
  await approver.click(questions()[0] as Message, "Accept");
  await until(async () => {
    expect([await board.statusOf(rejected.issue), await board.statusOf(issue)]).toEqual(["todo", "done"]);
    expect(shownText(rejected.card)).toContain("Approved");
  });
  expect(told()).toHaveLength(1);
});

it("heals within the hour what changed without a date, and takes no deletion for a restore", async (t) => {
  const { ctx, kiki, company, approver, issue, questions, told, until, turn, heal, ...board } =
    await asked(t);
  const rejected = await board.carded("Add a dark theme");
  await kiki.react(approver, rejected.card, "x");
  const closed = await company.createIssue({ title: "Closed", status: "done" });
  const open = await company.createIssue({ title: "Open" });
  const others = [];
  for (let n = 0; n < 30; n++) others.push(await company.createIssue({ title: `Other ${n}` }));
  const [renamed, unwatched, hidden, deleted] = others;
  await sql`update issue_thread_interactions set status = 'expired' where issue_id = ${issue.id}`;
  await company.updateIssue(issue.id, { status: "in_review", title: "Fix the checkout" });
  await until(() => expect(questions()).toEqual([]));
  // Until the list of changes has left all this behind.
  await until(async () =>
    expect((await company.issues({ updatedSince: (await cursorOf()).toISOString() })).length).toBe(0),
  );
  async function cursorOf() {
    return (await readMirrorState(ctx)).cursor?.since ?? new Date(0);
  }

  await sql`update issue_thread_interactions set status = 'pending' where issue_id = ${issue.id}`;
  await sql`update issues set status = 'backlog' where id = ${rejected.issue.id}`;
  await sql`delete from activity_log where entity_id = ${rejected.issue.id} and action <> 'issue.created'`;
  await sql`update issues set status = 'todo' where id = ${closed.id}`;
  await sql`update issues set status = 'done' where id = ${open.id}`;
  await sql`update issues set title = 'Renamed' where id = ${renamed.id}`;
  await dropWatch(ctx, unwatched.id);

  let healing = 0;
  for (let minute = 0; minute < 55; minute++) {
    kiki.advance(MINUTE);
    const before = board.proxy.requests.length;
    await heal();
    healing += board.proxy.requests.length - before;
  }
  expect(healing).toBeLessThan(55 + 25);
  await turn();
  await turn();
  const known = await readBoard(ctx);
  expect([renamed, closed, open].map(({ id }) => known.get(id)?.title)).toEqual([
    "Renamed",
    "Closed",
    undefined,
  ]);
  expect(await findWatch(ctx, unwatched.id)).toBeDefined();
  expect(questions()).toHaveLength(1);
  expect(shownText(rejected.card)).toContain("Paperclip has lost the decision");

  const erasures = [
    [
      () => company.comment(hidden.id, "Hello"),
      () => company.updateIssue(hidden.id, { hiddenAt: new Date() }),
    ],
    [
      () => company.updateIssue(deleted.id, { priority: "low" }),
      () => company.request("DELETE", `/issues/${deleted.id}`),
    ],
    [() => board.propose("By an agent that goes"), () => company.request("DELETE", `/agents/${board.po.id}`)],
  ];
  for (const change of erasures.flat()) {
    await change();
    kiki.advance(MINUTE);
    await heal();
  }
  await kiki.deliver();
  expect(told()).toEqual([]);
});
