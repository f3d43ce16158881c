import nock from "nock";
import { describe, expect, it } from "vitest";
import type { Snapshot } from "../../db/schema/work.ts";
import type { Deliverable } from "../../src/base/deliverable.ts";
import { createLog } from "../../src/base/log.ts";
import { DAY, HOUR, MINUTE } from "../../src/base/time.ts";
import type { Company } from "../../src/config/company.ts";
import { Paperclip } from "../../src/paperclip/client.ts";
import { listDeliverables } from "../../src/paperclip/deliverables.ts";
import { effortOf, standingOf, steeringButtons, type Work } from "../../src/work/card.ts";
import { watchResult } from "../../src/work/doubt-notice.ts";
import type { Right } from "../../src/work/rights.ts";

const log = createLog({ level: "error", secrets: [], destination: { write: () => {} } });
const paperclip = new Paperclip({ url: "http://paperclip.test", log });
const builder = { name: "Builder", agentId: "b" };
const terminated = { ...builder, isTerminated: true };
const document: Deliverable = { type: "document", title: "Report" };
const pull = (state: "open" | "merged" | "closed", says: "github" | "agent" = "github"): Deliverable => ({
  type: "pull_request",
  title: "PR",
  merge: { state, says },
});
const subtasks = (...statuses: string[]) =>
  statuses.map((status) => ({ id: "s", identifier: "ACM-2", title: "", status }));

function workWith(fields: Partial<Snapshot>, more: Partial<Work> = {}): Work {
  const snapshot: Snapshot = {
    ...{ id: "1", identifier: "ACM-1", title: "Fix", status: "done", priority: "medium", projectId: null },
    ...{ blockers: [], subtasks: [], deliverables: [], holder: builder, worker: builder },
    closedAt: /done|cancelled/.test(fields.status ?? "done") ? 0 : undefined,
    effort: { runs: 1, costUsd: 0 },
    ...fields,
  };
  return { snapshot, askedBy: null, answerOnly: false, waits: null, askerIds: [], ...more };
}

it.each<[Partial<Snapshot>, string]>([
  [{ deliverables: [document] }, "*Done*. Builder did the work."],
  [{ deliverables: [pull("merged")] }, "*Done*."],
  [{}, "Done, but nothing was delivered."],
  [{ subtasks: subtasks("todo", "backlog", "done") }, "Done, but 2 subtasks are open."],
  [{ subtasks: subtasks("cancelled"), deliverables: [document] }, "Done, but 1 subtask was cancelled."],
  [{ deliverables: [pull("open")] }, "Done, but the pull request is not merged."],
  [
    { deliverables: [pull("merged"), pull("closed")] },
    "but one pull request was closed without being merged.",
  ],
  [{ deliverables: [pull("merged", "agent")] }, "Done, but the merge is only the agent's word."],
  [{ effort: undefined }, "Kiki is checking"],
  [{ status: "in_review", holder: { name: "Ada" } }, "with Ada. Builder did the work."],
  [{ status: "todo", worker: undefined }, "No run has begun yet."],
  [{ status: "in_progress", liveRun: { agent: "Builder" } }, "Its run is waiting to start."],
  [{ status: "blocked", blockers: ["ACM-3"] }, "It waits for ACM-3."],
])("%j reads: %s", (fields, words) => expect(standingOf(workWith(fields))).toContain(words));

it("an answer needs no deliverable", () =>
  expect(standingOf(workWith({}, { answerOnly: true }))).toContain("*Done*."));

it.each([
  [{ runs: 2, costUsd: 1.25, tokens: 9000 }, "2 runs · $1.25"],
  [{ runs: 1, costUsd: 0, tokens: 9000 }, "1 run · 9K tokens · nothing billed"],
])("the effort %j reads: %s", (effort, words) => expect(effortOf(workWith({ effort }).snapshot)).toBe(words));

const undecided = { proposal: { verdict: null, decidedBy: null, reason: null } };
it.each<[Partial<Snapshot>, Partial<Work>, Right, string]>([
  [{ status: "backlog" }, {}, "steer", "Start… Cancel…"],
  [{ status: "todo", holder: undefined }, {}, "steer", "Start… Cancel…"],
  [{ status: "backlog" }, undecided, "steer", ""],
  [{ status: "todo" }, {}, "steer", "Reply… Ask… Reassign… Priority… Cancel…"],
  [{ status: "todo" }, {}, "reply", "Reply… Ask…"],
  [{ status: "todo" }, {}, "read", ""],
  [{ status: "todo" }, { waits: { lines: [], isAsking: true } }, "reply", "Ask…"],
  [
    { status: "in_review", holder: { name: "Ada" }, hasPendingReview: true },
    {},
    "steer",
    "Ask… Priority… Cancel…",
  ],
  [{ status: "todo", isChat: true }, {}, "steer", ""],
  [{ status: "todo", holder: terminated, worker: terminated }, {}, "steer", "Reassign… Priority… Cancel…"],
  [{}, {}, "steer", "Ask… Reopen…"],
  [{ holder: terminated, worker: terminated }, {}, "steer", "Reopen…"],
  [{ status: "cancelled", holder: undefined, worker: undefined }, {}, "steer", "Reopen…"],
])("%j %j offers to %s: %s", (fields, more, right, labels) => {
  const ctx = { company: { id: "c" } as Company, paperclip };
  const buttons = steeringButtons(ctx, workWith(fields, more), { right });
  expect(buttons.map(({ text }) => text.text).join(" ")).toBe(labels);
});

describe("a result that does not hold", () => {
  const watch = (fields: Partial<Snapshot>, now: number, more = {}) =>
    watchResult({ ...workWith(fields), acceptedDoubt: null, toldUntil: null, ...more }, DAY, now);

  it.each<[Partial<Snapshot>, number, string | undefined]>([
    [{ deliverables: [pull("open")] }, HOUR, undefined],
    [{ deliverables: [pull("open")] }, DAY, "not_merged"],
    [{ deliverables: [pull("closed")] }, 0, "closed_unmerged"],
    [{ deliverables: [pull("merged")] }, DAY, undefined],
    [{ subtasks: subtasks("backlog") }, DAY, "subtasks_open"],
    [{ subtasks: subtasks("in_progress") }, DAY, undefined],
    [{ status: "todo", deliverables: [pull("closed")] }, DAY, undefined],
  ])("%j after %i ms needs a person for: %s", (fields, now, is) =>
    expect(watch(fields, now).doubt?.is).toBe(is),
  );

  it("is no news if it was closed before anyone followed it", () =>
    expect(watch({ deliverables: [pull("closed")] }, DAY, { toldUntil: new Date(HOUR) })).toEqual({}));

  it("asks about an open pull request ever less often, and then no more", () => {
    const looks = [0];
    for (let at: number | undefined = 0; at !== undefined; looks.push(at ?? Infinity))
      at = watch({ deliverables: [pull("open")] }, at).lookAt;
    expect(looks[1]).toBe(MINUTE);
    expect(looks.filter((at) => at < HOUR).length).toBeLessThan(20);
    expect(looks.length).toBeLessThan(70);
  });
});

// The second reply is as Paperclip's `refreshPullRequestWorkProductMetadata` builds it.
const fromGitHub = (state: string) => ({
  repo: "acme/site",
  number: 7,
  baseRef: "main",
  state,
  draft: state === "draft",
});
it.each([
  ["GitHub's merge", "active", null, fromGitHub("merged"), { state: "merged", says: "github" }],
  ["a false claim", "merged", { state: "merged" }, fromGitHub("open"), { state: "open", says: "github" }],
  ["a draft", "active", null, fromGitHub("draft"), { state: "open", says: "github" }],
  ["a closed one", "ready_for_review", null, fromGitHub("closed"), { state: "closed", says: "github" }],
  ["a failed look-up", "merged", null, null, { state: "merged", says: "agent" }],
  [
    "metadata that poses as GitHub's",
    "active",
    fromGitHub("merged"),
    fromGitHub("merged"),
    { state: "merged", says: "agent" },
  ],
])("reads %s", async (_name, status, stored, refreshed, merge) => {
  const product = { id: "p", type: "pull_request", title: "PR", status, updatedAt: "2027-01-01T00:00:00Z" };
  nock("http://paperclip.test/api/issues/1")
    .get("/work-products")
    .reply(200, [{ ...product, metadata: stored }])
    .get("/work-products?refreshPullRequests=true")
    .reply(200, [{ ...product, metadata: refreshed }])
    .get("/documents")
    .reply(200, [
      { key: "kiki", updatedByAgentId: "b" },
      { key: "spec", createdByUserId: "ada" },
    ])
    .get("/attachments")
    .reply(200, [{ id: "a", originalFilename: "screenshot.png", createdByUserId: "ada" }]);
  expect(await listDeliverables(paperclip, "1")).toMatchObject([{ merge }]);
});
