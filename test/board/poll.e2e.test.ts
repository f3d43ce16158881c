import { expect, it } from "vitest";
import { Locks } from "../../db/locks.ts";
import { HOUR, MINUTE, SECOND } from "../../src/base/time.ts";
import { type BoardIssue, scanBoard } from "../../src/board/board.ts";
import { readCoverage } from "../../src/board/coverage.ts";
import { readBoard } from "../../src/board/mirror.ts";
import { pollBoard, takeChanges } from "../../src/board/poll.ts";
import { boardWatcher } from "./watch.ts";

const watch = boardWatcher();
const titles = (issues: { title: string }[]) => issues.map(({ title }) => title).sort();
const titled = (issues: BoardIssue[], title: string) => issues.find((issue) => issue.title === title);

it("hands each flow each change once, and again if the flow failed on it", async () => {
  const { ctx, company, take, cost } = await watch();
  const open = await company.createIssue({ title: "Open" });
  expect(titles(await take("reaper"))).toEqual(["Open"]);
  expect(await take("reaper")).toEqual([]);

  await company.createIssue({ title: "Idea", status: "backlog" });
  await company.updateIssue(open.id, { status: "done" });
  await expect(takeChanges(ctx, "reaper", () => Promise.reject(new Error("broken")))).rejects.toThrow(
    "broken",
  );
  expect(titles(await take("reaper"))).toEqual(["Idea", "Open"]);
  expect(titled(await take("requests"), "Open")).toMatchObject({ status: "done", gone: false });
  expect((await readBoard(ctx)).issues()).toEqual([]);

  const together = await cost(() => Promise.all([take("reaper"), take("requests"), take("proposals")]));
  expect(together.requests).toBe(1);
});

it("knows who waits for whom, and tells of an issue whose blocker or child has moved", async () => {
  const { ctx, company, take } = await watch();
  const root = await company.createIssue({ title: "Root" });
  const parent = await company.createIssue({ title: "Parent" });
  const child = await company.createIssue({
    title: "Child",
    parentId: parent.id,
    blockedByIssueIds: [root.id],
  });
  await take();
  const board = await readBoard(ctx);
  expect(board.waitingBehind(root.id).map(({ title }) => title)).toEqual(["Child", "Parent"]);
  expect((await scanBoard(ctx.paperclip, company.id)).get(child.id)).toEqual(board.get(child.id));

  await company.updateIssue(root.id, { status: "cancelled" });
  expect(titles(await take())).toEqual(["Child", "Root"]);
  expect(board.blockersOf(child.id)).toMatchObject([{ identifier: root.identifier, status: "cancelled" }]);

  await company.updateIssue(child.id, { status: "cancelled" });
  expect(titles(await take())).toEqual(["Child", "Parent"]);
  expect(board.childrenOf(parent.id)).toEqual([]);
});

it("notices within a minute what was hidden or deleted, and what that leaves blocked", async () => {
  const { ctx, company, take, advance } = await watch();
  const hidden = await company.createIssue({ title: "Hidden" });
  const deleted = await company.createIssue({ title: "Deleted" });
  const waiting = await company.createIssue({ title: "Waiting", blockedByIssueIds: [hidden.id, deleted.id] });
  await take();
  await company.updateIssue(hidden.id, { hiddenAt: new Date().toISOString() });
  await company.request("DELETE", `/issues/${deleted.id}`);
  advance(MINUTE);

  expect(titles((await take()).filter(({ gone }) => gone))).toEqual(["Deleted", "Hidden"]);
  const board = await readBoard(ctx);
  expect(titles(board.issues())).toEqual(["Waiting"]);
  expect(board.blockersOf(waiting.id).map((blocker) => [blocker.title, board.isHidden(blocker)])).toEqual([
    ["Hidden", true],
  ]);

  await company.updateIssue(hidden.id, { hiddenAt: null });
  expect(titled(await take(), "Hidden")).toMatchObject({ gone: false });
  expect(board.blockersOf(waiting.id).some((blocker) => board.isHidden(blocker))).toBe(false);
});

it("finds an open issue that no list of changes had", async () => {
  const { company, take, sql, advance } = await watch();
  await company.createIssue();
  await company.createIssue();
  const buried = await company.createIssue({ title: "Buried", status: "backlog" });
  await take();
  await sql`update issues set status = 'todo', updated_at = now() - interval '1 day' where id = ${buried.id}`;
  advance(MINUTE);
  expect(titles(await take())).toEqual(["Buried"]);
});

it("shares its place and its board between replicas", async () => {
  const { ctx, company, take, openReplica } = await watch();
  const replica = (await openReplica()).ctx;
  const issue = await company.createIssue({ title: "Shared" });
  expect(titles(await take("reaper", ctx))).toEqual(["Shared"]);
  expect(await take("reaper", replica)).toEqual([]);
  await company.updateIssue(issue.id, { status: "done" });
  await pollBoard(replica);
  expect((await readBoard(ctx)).issues()).toEqual([]);
  expect(await take("reaper", ctx)).toMatchObject([{ status: "done" }]);
});

it("loses no change to a replica that polls on after losing its lock", async () => {
  const { ctx, company, proxy, take, openReplica } = await watch();
  const cutOff = { ...(await openReplica()).ctx, locks: new Locks() };
  await take();
  await company.createIssue({ title: "First" });
  proxy.rule({ path: "updatedSince", times: 1, after: () => take("reaper", ctx) });
  await expect(pollBoard(cutOff)).rejects.toThrow("Another replica");
  await company.createIssue({ title: "Second" });
  expect(titles(await take())).toEqual(["Second"]);
});

it("spends on a quiet minute of 2,500 issues what it spends on one of 3", async () => {
  async function quietMinute(issues: number) {
    const { ctx, company, sql, cost, advance, take } = await watch();
    await sql`
      insert into issues (company_id, title, status, issue_number, identifier, updated_at)
      select ${company.id}, 'Task', 'todo', n, ${company.issuePrefix}::text || '-' || n, now() - interval '1 day'
      from generate_series(1, ${issues}::int) as n`;
    expect(await take("requests")).toHaveLength(issues);
    const spent = await cost(async () => {
      for (let turn = 0; turn < 6; turn++) {
        advance(10 * SECOND);
        expect(await take("requests")).toEqual([]);
      }
    });
    expect((await readCoverage(ctx)).caveat).toBeUndefined();
    await sql`delete from issues where company_id = ${company.id}`;
    return spent;
  }
  const [few, many] = [await quietMinute(3), await quietMinute(2500)];
  expect(many.requests).toBe(few.requests);
  expect(many.bytes).toBeLessThan(few.bytes + 200);
});

it("vouches for no list before the first poll, in an outage or after a sleep, and records what it missed", async () => {
  const { ctx, proxy, advance } = await watch();
  expect((await readCoverage(ctx)).caveat).toContain("not read all the issues yet");
  await pollBoard(ctx);
  expect(await readCoverage(ctx)).toMatchObject({ caveat: undefined, unobserved: [] });

  await proxy.down();
  await expect(pollBoard(ctx)).rejects.toThrow("ECONNREFUSED");
  advance(10 * MINUTE);
  expect((await readCoverage(ctx)).caveat).toContain("not been able to read Paperclip for 10 min");
  await proxy.up();
  await pollBoard(ctx);

  advance(3 * HOUR);
  expect((await readCoverage(ctx)).caveat).toContain("last read Paperclip 3 h ago");
  await pollBoard(ctx);
  const { caveat, unobserved } = await readCoverage(ctx);
  expect(caveat).toBeUndefined();
  expect(unobserved.map(({ from, to }) => Math.floor((+to - +from) / MINUTE))).toEqual([10, 180]);
});

it("does not take a deleted company for an empty board", async () => {
  const { ctx, company, take, advance } = await watch();
  await company.createIssue();
  await take();
  await company.request("DELETE", `/companies/${company.id}`);
  advance(MINUTE);
  await expect(take()).rejects.toMatchObject({ status: 404 });
  expect((await readBoard(ctx)).issues()).toHaveLength(1);
  expect((await readCoverage(ctx)).caveat).toBeDefined();
});

it("goes on listing changes after Paperclip's clock has been put back", async () => {
  const { company, take, sql, advance } = await watch();
  const { id } = await company.createIssue({ title: "Early" });
  await take();
  advance(10 * SECOND);
  await take();
  advance(-2 * HOUR);
  await take();
  await sql`update issues set title = 'Later', updated_at = now() - interval '119 minutes' where id = ${id}`;
  expect(titles(await take())).toEqual(["Later"]);
});

it.each(["todo", "backlog"])("reports an unreadable row in %s, and reads it again", async (status) => {
  const { ctx, company, take, sql, advance } = await watch();
  await company.createIssue({ title: "Fine" });
  const { id, identifier } = await company.createIssue({ title: "Odd", status });
  await sql`update issues set created_at = 'infinity' where id = ${id}`;
  expect(titles(await take())).toEqual(["Fine"]);
  expect(await readCoverage(ctx)).toMatchObject({
    caveat: expect.stringContaining("cannot read 1 issue"),
    unreadable: [{ id, name: identifier, problem: expect.stringContaining("createdAt") }],
  });

  await sql`update issues set created_at = now(), updated_at = now() - interval '1 day' where id = ${id}`;
  advance(MINUTE);
  expect(titles(await take())).toEqual(["Odd"]);
  expect((await readCoverage(ctx)).caveat).toBeUndefined();
});
