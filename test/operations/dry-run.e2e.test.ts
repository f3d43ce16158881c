import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { eventually, eventuallyPasses } from "../sandbox/eventually.ts";
import { type RunningKiki, runKiki, startKiki } from "../sandbox/kiki-process.ts";
import type { Json } from "../sandbox/paperclip/request.ts";
import { installation } from "./installation.ts";

const planOf = (kiki: RunningKiki) =>
  kiki.logs.flatMap(({ msg = "" }) => (msg.startsWith("Would ") ? msg : []));
const planned = (kiki: RunningKiki, words: RegExp) =>
  eventuallyPasses(() => expect(planOf(kiki).join("\n"), kiki.stderr).toMatch(new RegExp(words, "m")), {
    timeout: 100_000,
  });

it("logs each thing once, writes nothing, and leaves all of it to a real Kiki", {
  timeout: 600_000,
}, async (t) => {
  const { company, slack, proxy, lead, po, proposal, options, cards, card } = await installation(t, {
    reaper: { every: "1s", silentAfter: "2s", stageWarnAfter: "1s" },
    maintenance: { project: "Website", agent: "Product Owner", schedule: "*/5 * * * * *" },
  });
  const builder = await company.createAgent({ name: "Builder", script: "idle-until-nudged" });
  const stalled: Json[] = [];
  for (const title of ["One", "Two"])
    stalled.push(await company.createIssue({ title, assigneeAgentId: builder.id }));
  for (const { id } of stalled) {
    await eventually(
      async () => (await company.runs(id)).filter(({ finishedAt }) => finishedAt).length >= 2,
      { timeout: 300_000, interval: 1000 },
    );
  }
  const author = await company.createAgent({ runtimeConfig: { heartbeat: { wakeOnDemand: false } } });
  const review = await company.createIssue({ assigneeAgentId: author.id, status: "in_review" });
  const dry = await startKiki({ ...options, args: ["--dry-run"] });
  t.onTestFinished(() => dry.kill());
  await planned(dry, new RegExp(`^Would send a DM to Lena Lead: .*${review.identifier}`));
  for (const { identifier } of stalled) {
    await planned(dry, new RegExp(`^Would change ${identifier}: nudge Builder, comment: `));
  }
  await planned(dry, /^Would post in the channel of .*Round <totals> once/);
  await planned(dry, /^Would create the issue "Maintenance review of Website.* for Product Owner$/);
  await po.propose({ title: "A later one" });
  await planned(dry, /A later one/);
  expect(await dry.stop()).toBe(0);

  expect(planOf(dry).filter((line) => /nudge Builder|Round|create the issue/.test(line))).toHaveLength(4);
  expect(planOf(dry).filter((line) => line.includes("send a DM"))).toHaveLength(1);
  expect(dry.logs.filter(({ level }) => level !== "info")).toEqual([]);
  expect(
    proxy.requests.filter(({ method, path }) => method !== "GET" && !path.endsWith("/availability")),
  ).toEqual([]);
  expect(slack.calls.filter(({ method }) => /^(?:chat|views|apps)\.|\.open$/.test(method))).toEqual([]);
  expect(existsSync(join(options.cwd, "data"))).toBe(false);
  expect((await runKiki(["audit"], options)).stderr).toContain("Kiki has stored nothing");

  const real = await startKiki(options);
  t.onTestFinished(() => real.kill());
  await card();
  await eventually(async () => (await company.issue(stalled[0].id)).status === "done");

  const beside = await startKiki({ ...options, args: ["--dry-run"] });
  t.onTestFinished(() => beside.kill());
  expect(slack.sockets.accepted).toBe(1);
  await lead.react(await card(), "+1");
  await eventually(async () => (await company.issue(proposal.id)).status === "todo");
  expect(cards()).toHaveLength(1);
});
