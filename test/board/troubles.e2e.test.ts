import { expect, it, onTestFinished } from "vitest";
import { MINUTE } from "../../src/base/time.ts";
import { pollBoard } from "../../src/board/poll.ts";
import { watchHealth } from "../../src/operations/watch-health.ts";
import { listAgents } from "../../src/paperclip/agents.ts";
import { shownText } from "../sandbox/slack/index.ts";
import { boardWatcher } from "./watch.ts";

const watch = boardWatcher();

async function watched() {
  const kiki = await watch();
  /** The lead's DMs after that many more minutes. */
  async function after(minutes: number) {
    for (let minute = 0; minute < minutes; minute++) {
      kiki.advance(MINUTE);
      await pollBoard(kiki.ctx).catch(() => {});
      await watchHealth(kiki.ctx, {}, []);
      await kiki.deliver();
    }
    return kiki.lead.dms().map((dm) => shownText(dm));
  }
  await after(1);
  return { ...kiki, after };
}

it("keeps quiet about a restart of Paperclip, and tells once of an outage and once of its end", async () => {
  const { proxy, after } = await watched();
  await proxy.down();
  await after(1);
  await proxy.up();
  expect(await after(1)).toEqual([]);

  await proxy.down();
  expect(await after(5)).toEqual([expect.stringContaining("Paperclip is not answering")]);
  await proxy.up();
  const back = expect.stringContaining("Paperclip is back after 5 min");
  expect(await after(2)).toEqual([back, back]);
});

it("does not call Paperclip down while it answers", async () => {
  const { company, proxy, after } = await watched();
  const broken = proxy.rule({
    path: "/issues",
    fault: { status: 500, body: { error: "relation is missing" } },
  });
  expect(await after(3)).toEqual([expect.stringMatching(/cannot read the issues.*relation is missing/s)]);
  broken.remove();
  await after(1);
  await company.request("DELETE", `/companies/${company.id}`);
  expect((await after(4)).slice(2)).toEqual([expect.stringContaining("can no longer find")]);
});

it("names the issue and the agent that it cannot read, until it can", async () => {
  const { ctx, company, sql, after } = await watched();
  const fine = await company.createAgent({ name: "Fine" });
  const odd = await company.createAgent({ name: "Odd" });
  onTestFinished(company.dispose);
  const issue = await company.createIssue();
  await sql`update issues set created_at = 'infinity' where id = ${issue.id}`;
  await sql`update agents set runtime_config = '{"heartbeat": 5}' where id = ${odd.id}`;

  expect((await after(2)).sort()).toEqual([
    expect.stringMatching(new RegExp(`cannot read 1 issue.*${issue.identifier}.*createdAt`, "s")),
    expect.stringMatching(/cannot read the agent Odd.*heartbeat/s),
  ]);
  expect(await listAgents(ctx.paperclip, company.id)).toMatchObject([{ id: fine.id }]);

  await sql`update issues set created_at = now() where id = ${issue.id}`;
  await sql`update agents set runtime_config = '{}' where id = ${odd.id}`;
  expect((await after(1)).join()).toMatch(
    /^(?=.*can read every issue again)(?=.*can read every agent again)/s,
  );
});
