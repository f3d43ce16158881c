import { afterAll, describe, it, type TestContext } from "vitest";
import { DAY, MINUTE } from "../../src/base/time.ts";
import { maintainNow, retryReview } from "../../src/maintenance/commands.ts";
import { standingNotices } from "../../src/notices/notices.ts";
import { type BoardOptions, kikiOn, openBoard, PATIENTLY } from "../proposals/board.ts";
import { eventually, eventuallyPasses } from "../sandbox/eventually.ts";
import { suggestTasks } from "../sandbox/paperclip/asks.ts";
import { shownText } from "../sandbox/slack/index.ts";
import { openTestStore } from "../support/database.ts";

const store = await openTestStore();
afterAll(() => store.close());

/** The daily slot is half a day from now, so that only a move of the clock reaches it. */
async function scheduled(t: TestContext, options: BoardOptions = {}) {
  const schedule = `0 ${(new Date().getUTCHours() + 12) % 24} * * *`;
  const board = await openBoard(t, { po: { script: "finish" }, maintenance: { schedule }, ...options });
  const kiki = await kikiOn(board, store);
  await kiki.maintain();
  const reviews = async () =>
    (await board.company.issues()).filter(({ title }) => title.startsWith("Maintenance"));
  const heard = (words: RegExp) =>
    board.channel.messages().filter((message) => words.test(shownText(message)));
  const untilHeard = (words: RegExp) =>
    eventuallyPasses(() => kiki.maintain().then(() => t.expect(heard(words)).toHaveLength(1)), PATIENTLY);
  return { ...board, kiki, reviews, heard, untilHeard };
}

describe.concurrent("the maintenance job", () => {
  it("makes one issue and one run when the reply is lost", async (t) => {
    const { kiki, proxy, po, reviews, untilHeard } = await scheduled(t);
    const lost = proxy.rule({ method: "POST", path: /\/issues$/, fault: "lose-reply" });
    kiki.advance(DAY);
    await kiki.maintain();
    kiki.advance(MINUTE);
    await untilHeard(/is finished\. Product Owner had nothing to propose/);
    t.expect(lost.hits).toBe(1);
    t.expect(await reviews()).toHaveLength(1);
    t.expect(await po.recordedRuns()).toHaveLength(1);
  });

  it("runs no slot from before its first start, missed slots once, and none again on an empty database", async (t) => {
    const board = await scheduled(t);
    const { kiki, reviews, heard, untilHeard } = board;
    t.expect(await reviews()).toEqual([]);
    kiki.advance(5 * DAY);
    await Promise.all([kiki.maintain(), kiki.maintain()]);
    await untilHeard(/is finished/);

    const emptyStore = await openTestStore();
    t.onTestFinished(() => emptyStore.close());
    const amnesiac = await kikiOn(board, emptyStore);
    amnesiac.advance(5 * DAY);
    await amnesiac.maintain();
    t.expect(await reviews()).toHaveLength(1);
    t.expect(heard(/./)).toHaveLength(1);
    amnesiac.advance(DAY);
    await amnesiac.maintain();
    t.expect(await reviews()).toHaveLength(2);
  });

  it("holds a slot while the last review is open or the cards are full, and says so once", async (t) => {
    const { kiki, company, lead, propose, reviews, heard, untilHeard } = await scheduled(t, {
      po: { script: "hang" },
      proposals: { maxOpen: 1 },
    });
    const ask = () => maintainNow({ ctx: kiki.ctx, userId: lead.id, args: "" });
    t.expect(await ask()).toContain("gave Product Owner the review");
    for (let day = 0; day < 2; day++) {
      kiki.advance(DAY);
      await kiki.maintain();
    }
    t.expect(heard(/is due, but the last one.* is still open/)).toHaveLength(1);

    const proposal = await propose("Fills the project");
    const [review] = await reviews();
    await company.updateIssue(review.id, { status: "cancelled" });
    await untilHeard(/was cancelled/);
    t.expect(await ask()).toContain("its cards are full");
    t.expect(await reviews()).toHaveLength(1);

    await company.updateIssue(proposal.id, { status: "cancelled" });
    await kiki.poll();
    // The next review waits for the cancelled one's run to end.
    await eventuallyPasses(
      async () => t.expect(await kiki.maintain().then(reviews)).toHaveLength(2),
      PATIENTLY,
    );
  });

  it("returns what a review filed with an assignee, and wakes nobody by doing so", async (t) => {
    const { kiki, company, po, lead, untilHeard, heard } = await scheduled(t);
    const builder = await company.createAgent({ script: "finish" });
    await po.setScript([
      { do: "propose", title: "Assigned already", assigneeAgentId: builder.id },
      { do: "status", status: "done", comment: "Reviewed." },
    ]);
    kiki.advance(DAY);
    await untilHeard(/filed 1 proposal:\n.*skipped approval/);
    const [issue] = await company.issues({ status: "backlog" });
    t.expect(issue).toMatchObject({ title: "Assigned already", assigneeAgentId: null });
    t.expect(heard(/Kiki returned it/)).toHaveLength(1);
    t.expect(lead.dms()).toEqual([]);
    t.expect((await company.runs(issue.id)).filter(({ agentId }) => agentId === builder.id)).toEqual([]);
  });

  it("ends a review that suggested tasks once those are answered, and takes them for no proposals", async (t) => {
    const { kiki, company, po, reviews, heard, untilHeard } = await scheduled(t);
    await po.setScript({ firstRun: suggestTasks(["Mask card numbers", "Drop jQuery"]) });
    kiki.advance(DAY);
    await untilHeard(/waits for an answer.*suggested 2 tasks/);
    const [review] = await reviews();
    const [{ id }] = await company.request("GET", `/issues/${review.id}/interactions`);
    await company.request("POST", `/issues/${review.id}/interactions/${id}/accept`, {
      selectedClientKeys: ["task1"],
    });
    await untilHeard(/is finished.*suggested 2 tasks, and people accepted 1/);
    t.expect(heard(/Mask card numbers/)).toEqual([]);
    kiki.advance(DAY);
    // The answer wakes the PO, and the next review waits for that run.
    await eventuallyPasses(
      async () => t.expect(await kiki.maintain().then(reviews)).toHaveLength(2),
      PATIENTLY,
    );
  });

  it("keeps one notice while Paperclip refuses the review, until one starts", async (t) => {
    const { kiki, proxy, lead, reviews } = await scheduled(t);
    const fault = { status: 409, body: { error: "Cannot assign work to terminated agents" } };
    const refusal = proxy.rule({ method: "POST", path: /\/issues$/, fault });
    for (let day = 0; day < 2; day++) {
      kiki.advance(DAY);
      await kiki.maintain();
    }
    t.expect(await standingNotices(kiki.ctx, { prefix: "review-refused:" })).toHaveLength(1);
    const dm = await eventually(() => lead.dms()[0]);
    t.expect(shownText(dm)).toMatch(/Paperclip refused.*terminated/);

    refusal.remove();
    await retryReview(kiki.pressOn(dm, "Try again", lead));
    await kiki.maintain();
    t.expect(await reviews()).toHaveLength(1);
    t.expect(shownText(dm)).toContain("A review has started since");
  });
});
