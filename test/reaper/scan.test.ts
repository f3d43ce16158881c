import { expect, it } from "vitest";
import { scanCompanies } from "../../src/reaper/scan.ts";
import { span, timelines } from "./timeline.ts";

const timeline = await timelines();

it("reads a large board's likeliest stalls, says what it left out, and reads all when asked", async () => {
  const { ctx, board } = await timeline();
  const agent = board.addAgent();
  for (let n = 0; n < 30; n++) board.addIssue(agent, { age: span("1m"), priority: "critical" });
  for (let n = 0; n < 510; n++) board.addIssue(agent, { age: span("2h") });
  const urgent = board.addIssue(agent, { age: span("3h"), priority: "high" });
  const latest = board.addIssue(agent, { age: span("31m") });
  const context = { paperclip: board, policy: ctx.company.reaper, now: ctx.now };
  const companies = [{ id: ctx.company.id, name: "Acme", issuePrefix: "ACM", status: "active" }];

  const { watched, counts, stalls, problems } = await scanCompanies(context, companies);
  expect(counts).toEqual({ stalled: 500, waiting: 0, unread: 42, moving: 0, aside: 0 });
  expect([watched, stalls.length]).toEqual([542, 500]);
  expect(stalls.map(({ issue }) => issue)).toEqual(
    expect.arrayContaining([urgent.identifier, latest.identifier]),
  );
  expect(problems).toEqual([{ where: "Acme", why: expect.stringContaining("other 42, 12 look stalled") }]);

  const whole = await scanCompanies({ ...context, all: true }, companies);
  expect([whole.stalls.length, whole.problems]).toEqual([512, []]);
}, 120_000);
