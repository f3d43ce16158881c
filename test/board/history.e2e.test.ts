import { expect, it } from "vitest";
import { createdAs, readHistory } from "../../src/board/history.ts";
import { listComments } from "../../src/paperclip/comments.ts";
import { updateIssue } from "../../src/paperclip/issue-writes.ts";
import { lostRace, replacedBy, undoLostRace } from "../../src/steering/lost-race.ts";
import { eventually } from "../sandbox/eventually.ts";
import { boardWatcher } from "./watch.ts";

const watch = boardWatcher();

it("reads who moved an issue from where to where", async () => {
  const { ctx, company } = await watch();
  const { id } = await company.createIssue({ status: "backlog" });
  await company.updateIssue(id, { title: "Another" });
  const issue = await company.updateIssue(id, { status: "todo", assigneeUserId: "local-board" });
  const events = await readHistory(ctx.paperclip, id);
  expect(events).toMatchObject([
    { kind: "created", status: { to: "backlog" } },
    { kind: "edit", editedText: true, status: undefined },
    {
      ...{ by: "person", userId: "local-board", status: { from: "backlog", to: "todo" } },
      ...{ from: { assigneeUserId: null }, to: { assigneeUserId: "local-board" } },
    },
  ]);
  expect(createdAs(issue as never, events)).toEqual({
    status: "backlog",
    assigneeAgentId: null,
    assigneeUserId: null,
  });
});

it("sees a lost race in the reply and in the log, and undoes it unless someone has moved on", async () => {
  const { ctx, company } = await watch();
  const { id } = await company.createIssue({ status: "backlog" });
  const read = { status: "backlog" };
  await company.updateIssue(id, { status: "cancelled" });
  const reply = await updateIssue(ctx.paperclip, id, {
    status: "todo",
    comment: { body: "Yes", writeKey: id },
  });

  const race = { wrote: { status: "todo" }, restore: { status: "cancelled" } };
  expect(lostRace(read, replacedBy(reply))).toEqual(race);
  expect(lostRace({ status: "cancelled" }, replacedBy(reply))).toBeUndefined();
  const logged = await eventually(async () =>
    (await readHistory(ctx.paperclip, id)).find((event) => event.withComment),
  );
  expect(lostRace(read, logged)).toEqual(race);

  await undoLostRace(ctx, id, race);
  expect((await company.issue(id)).status).toBe("cancelled");
  await company.updateIssue(id, { status: "done" });
  await undoLostRace(ctx, id, race);
  expect((await company.issue(id)).status).toBe("done");
});

it("fetches only the start of a long issue's comments and log again, and misses nothing", async () => {
  const { ctx, company, sql, cost } = await watch();
  const { id } = await company.createIssue();
  async function addPast(count: number, ago: string) {
    await sql`
      with added as (
        insert into issue_comments (company_id, issue_id, author_user_id, body, created_at)
        select ${company.id}, ${id}, 'local-board', md5(random()::text), now() - ${ago}::interval + n * interval '1 ms'
        from generate_series(1, ${count}::int) as n returning id, created_at)
      insert into activity_log (company_id, actor_type, actor_id, action, entity_type, entity_id, details, created_at)
      select ${company.id}, 'user', 'local-board', 'issue.comment_added', 'issue', ${id}::text,
        jsonb_build_object('commentId', id), created_at from added`;
  }
  const read = () => Promise.all([listComments(ctx.paperclip, id), readHistory(ctx.paperclip, id)]);
  async function expectWhole() {
    const ids = (await company.comments(id)).map((comment) => comment.id);
    const [comments, events] = await read();
    expect(comments.map((comment) => comment.id).reverse()).toEqual(ids);
    expect(events.flatMap(({ commentId }) => commentId ?? [])).toEqual(ids);
  }
  await addPast(1000, "1 day");
  const first = await cost(read);
  await company.comment(id, "One more");
  expect((await cost(read)).bytes).toBeLessThan(first.bytes / 20);
  await expectWhole();

  for (const [count, ago] of [
    [30, "2 hours"],
    [600, "1 hour"],
  ] as const) {
    await addPast(count, ago);
    await expectWhole();
  }
});
