import nock from "nock";
import { afterAll, afterEach, expect, it } from "vitest";
import { createLog } from "../../src/base/log.ts";
import { DAY, later } from "../../src/base/time.ts";
import { postDigest } from "../../src/overview/digest.ts";
import { Paperclip } from "../../src/paperclip/client.ts";
import { readAgentWork } from "../../src/paperclip/work-done.ts";
import { openDesk } from "../notices/desk.ts";
import { slackForTest } from "../sandbox/slack/bolt-harness.ts";
import { type Message, referencesOf, shownText } from "../sandbox/slack/index.ts";
import { NOCK_PAPERCLIP } from "../support/context.ts";
import { openTestStore } from "../support/database.ts";

const store = await openTestStore();
afterAll(() => store.close());
afterEach(() => nock.cleanAll());

it("goes out while Paperclip is down, says so, and mentions everyone whom a flood needs", async () => {
  nock(NOCK_PAPERCLIP).persist().get(/.*/).reply(503);
  const { ctx, channel, ana, ben, dev, raise, advance, deliver } = await openDesk(
    store,
    await slackForTest(),
  );
  await postDigest(ctx);
  for (let n = 0; n < 40; n++) await raise(`N${n}`, { headline: `N${n} ${"止".repeat(150)}` });
  await raise("Q", { kind: "request", priority: "low", audience: { userId: dev.id } });
  await raise("Answered", { kind: "request", waitsFor: "outcome" });
  advance(DAY);
  await postDigest(ctx);
  await deliver();

  const digest = channel.messages().at(-1) as Message;
  expect(digest.text).toBe("Acme: 41 things need a person, Kiki cannot read Paperclip");
  expect(referencesOf(digest)).toEqual(expect.arrayContaining([ana, ben, dev].map(({ id }) => `@${id}`)));
  expect(shownText(digest)).toMatch(/\(40\).*And \d+ more.*Q is stuck.*The next digest will cover it/s);
  expect(shownText(digest)).not.toMatch(/none stalled|too long for Slack/);
});

it("never lists runs without a limit, and says where it could not count them all", async () => {
  const now = new Date();
  const limits: (string | null)[] = [];
  const run = (agentId: string) => ({
    ...{ id: "run", agentId, status: "succeeded", createdAt: now, startedAt: now },
    contextSnapshot: { issueId: "issue" },
  });
  nock(NOCK_PAPERCLIP)
    .persist()
    .get(/by-agent/)
    .reply(200, [])
    .get(/agents$/)
    .reply(
      200,
      ["Busy", "Calm"].map((id) => ({ id, name: id, status: "idle", adapterType: "process" })),
    )
    .get(/heartbeat-runs/)
    .reply(200, (path) => {
      const query = new URL(path, NOCK_PAPERCLIP).searchParams;
      limits.push(query.get("limit"));
      return query.get("agentId") === "Calm"
        ? [run("Calm")]
        : Array(Number(query.get("limit"))).fill(run("Busy"));
    });
  const paperclip = new Paperclip({ url: NOCK_PAPERCLIP, log: createLog({ level: "error", secrets: [] }) });

  expect(await readAgentWork(paperclip, "company", { from: later(now, -DAY), to: now })).toMatchObject([
    { name: "Busy", runs: 1000, isCut: true },
    { name: "Calm", runs: 1, isCut: false },
  ]);
  expect(limits).not.toContain(null);
});
