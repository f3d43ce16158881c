import { expect, it } from "vitest";
import { dropWatch } from "../../db/reaper/watches.ts";
import { raiseNotice } from "../../src/notices/notices.ts";
import { readAccount } from "../../src/reaper/account.ts";
import { scanCompanies } from "../../src/reaper/scan.ts";
import { statusOfCompany } from "../../src/reaper/status.ts";
import { span, timelines } from "./timeline.ts";

const timeline = await timelines();

async function boardOf(size: number) {
  const t = await timeline();
  const agent = t.board.addAgent();
  const issues = Array.from({ length: size }, () =>
    t.board.addIssue(agent, { age: span("1m"), status: "todo" }),
  );
  await t.after("1s");
  const scan = async (all = false) => {
    const context = { paperclip: t.board, policy: t.ctx.company.reaper, now: t.ctx.now, all };
    return (await scanCompanies(context, [t.ctx.company])).counts;
  };
  return { ...t, issues, scan };
}

it("counts an issue as waiting from the moment that a notice asks a person about it", async () => {
  const { ctx, issues, after } = await boardOf(8);
  await after("2m");
  expect(await statusOfCompany(ctx)).toContain("8 open issues: 8 moving and none stalled.");
  const kinds = ["interaction", "decision", "approval", "review", "blocked", "budget"];
  for (const [n, key] of [...kinds.map((kind) => `request:${kind}:1`), "unknown:1"].entries()) {
    const about = { key, issueIds: [issues[n]?.id], headline: key, since: ctx.now() };
    await raiseNotice(ctx, { ...about, kind: "request", audience: "leads", priority: "low" });
  }
  expect(await statusOfCompany(ctx)).toContain(
    "8 open issues: 7 waiting for a person, 1 moving and none stalled.",
  );
});

it("never counts an issue that it has not read as moving, and soon reads all of a small board", async () => {
  const { ctx, issues, after, scan } = await boardOf(3);
  expect(await statusOfCompany(ctx)).toContain("3 open issues: 3 not checked yet.");
  await after("2m");
  expect((await readAccount(ctx)).counts).toMatchObject({ moving: 3, unread: 0 });
  expect(await scan()).toMatchObject({ moving: 3, unread: 0 });
  await dropWatch(ctx, issues[0]?.id);
  expect(await statusOfCompany(ctx)).toContain("3 open issues: 1 not checked yet and 2 moving.");
});

it("leaves a large board unread until something can be due, and says so", async () => {
  const { ctx, after, scan } = await boardOf(60);
  await after("2m");
  expect(await statusOfCompany(ctx)).toMatch(/60 open issues: 60 not checked yet\.\n\*Not checked yet\*\n• /);
  expect(await scan()).toMatchObject({ moving: 0, unread: 60 });
  expect(await scan(true)).toMatchObject({ moving: 60, unread: 0 });
});
