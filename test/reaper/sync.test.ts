import { expect, it } from "vitest";
import { writeState } from "../../db/company-state.ts";
import { findWatch } from "../../db/reaper/watches.ts";
import { HOUR, later } from "../../src/base/time.ts";
import { syncWatches } from "../../src/reaper/sync.ts";
import { timelines } from "./timeline.ts";

const timeline = await timelines();

it("finds an issue that showed late, though Kiki's clock is ahead of Paperclip's", async () => {
  const { ctx, board, skip } = await timeline();
  const ahead = { ...ctx, now: () => later(ctx.now(), HOUR) };
  const agent = board.addAgent();
  board.addIssue(agent);
  await syncWatches(ahead);
  skip("1m");
  board.addIssue(agent);
  await syncWatches(ahead);
  const late = board.addIssue(agent, { age: 1000 });
  skip("1m");
  await syncWatches(ahead);

  expect(await findWatch(ctx, late.id)).toMatchObject({ identifier: late.identifier });
});

it("goes on from the cursor that release 0.1.0 stored", async () => {
  const { ctx, board } = await timeline();
  const agent = board.addAgent();
  const known = board.addIssue(agent, { age: HOUR });
  const since = ctx.now().toISOString();
  const agents = { [agent.id]: "able" };
  await writeState(ctx, "reaper-cursor", {
    since,
    newest: since,
    agents,
    policy: JSON.stringify(ctx.company.reaper),
  });
  const changed = board.addIssue(agent);
  await syncWatches(ctx);

  expect(await findWatch(ctx, known.id)).toBeUndefined();
  expect(await findWatch(ctx, changed.id)).toBeDefined();
});
