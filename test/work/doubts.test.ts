import { expect, it } from "vitest";
import type { Snapshot } from "../../db/schema/work.ts";
import { addWorkIssue, findWorkIssue, type WorkIssue } from "../../db/work.ts";
import { DAY } from "../../src/base/time.ts";
import type { Press } from "../../src/slack/controls.ts";
import { hasResult } from "../../src/work/cards.ts";
import { markOf } from "../../src/work/check.ts";
import type { DoubtTarget } from "../../src/work/controls.ts";
import { acceptDoubt, watchResult } from "../../src/work/doubt-notice.ts";
import { timelines } from "../reaper/timeline.ts";

const timeline = await timelines();

it("asks about each of a result's doubts once", async () => {
  const { ctx, leads } = await timeline();
  const snapshot: Snapshot = {
    ...{ id: "1", identifier: "ACM-1", title: "Fix", status: "done", priority: "medium", projectId: null },
    ...{ blockers: [], closedAt: 1 },
    subtasks: [{ id: "2", identifier: "ACM-2", title: "Tidy up later", status: "backlog" }],
    deliverables: [{ type: "pull_request", title: "PR", merge: { state: "open", says: "github" } }],
  };
  await addWorkIssue(ctx, { issueId: "1", snapshot, treeIds: ["1", "2"] });
  const row = async () => (await findWorkIssue(ctx, "1")) as WorkIssue;

  for (const is of ["subtasks_open", "not_merged"] as const) {
    expect(watchResult(await row(), DAY, 2 * DAY).doubt?.is).toBe(is);
    const value = { issueId: "1", doubt: markOf(snapshot, is) };
    await acceptDoubt({ ctx, userId: leads[0].id, value } as Press<DoubtTarget>);
  }
  expect(watchResult(await row(), DAY, 2 * DAY).doubt).toBeUndefined();
  expect(hasResult(snapshot, (await row()).acceptedDoubt)).toBe(true);
});
