import { expect, it } from "vitest";
import { openBoard, PATIENTLY } from "../proposals/board.ts";
import { eventually, eventuallyPasses } from "../sandbox/eventually.ts";
import { startKiki } from "../sandbox/kiki-process.ts";
import { billed } from "../sandbox/paperclip/asks.ts";
import { referencesOf, shownText } from "../sandbox/slack/index.ts";
import { testDatabaseUrl } from "../support/database.ts";

it("takes a PO's review through checks, approval and assignment to a result, and reopens it", async (t) => {
  const { company, slack, proxy, po, lead, member, channel, settings, propose, cardOf, cardsOf, threadOf } =
    await openBoard(t, {
      po: { adapter: "claude_local" },
      proposals: { every: "1s" },
      maintenance: { focus: "Look at checkout first.", maxProposals: 5 },
    });
  const pullRequest = {
    type: "pull_request",
    provider: "github",
    title: "PR 412",
    status: "ready_for_review",
    url: "https://example.test/pull/412",
  };
  const builder = await company.createAgent({
    name: "Builder",
    ...billed(1.25),
    script: {
      firstRun: [
        { do: "checkout" },
        { do: "call", method: "POST", path: "/issues/{issueId}/work-products", body: pullRequest },
        { do: "status", status: "done", comment: "PR 412, **NOT merged**: 2 tests still fail" },
      ],
      normally: "finish",
    },
  });
  await company.createAgent({ name: "Artist", role: "designer" });
  await (await company.createAgent({ name: "Resting" })).pause();
  const kiki = await startKiki({
    config: { companies: [settings] },
    env: { ...slack.env, PAPERCLIP_URL: proxy.url },
    databaseUrl: await testDatabaseUrl(),
  });
  t.onTestFinished(() => kiki.kill());

  const rejected = await propose("Remove the legacy checkout");
  const rejectedCard = await cardOf(rejected);
  await lead.click(rejectedCard, "Reject…");
  await lead.modal();
  await lead.submit({ Reason: "Two customers still use it" });
  await eventually(() => threadOf(rejectedCard)[0]);

  await po.setScript({
    firstRun: [
      { do: "propose", title: "Make things better", priority: "low", description: "Make things better." },
      { do: "sleep", ms: 2500 },
      {
        do: "propose",
        title: "Round cart totals once",
        priority: "high",
        description:
          "Totals are rounded per line, so they can be a cent off.\n\nEvidence: src/cart.ts:12, see https://example.test/a.ts (v1.2.3).\nPaths: `src/cart.ts`\nRisk: low\nSize: small\nMigration: no",
      },
      {
        do: "propose",
        title: "Index the orders",
        description: "Needs a migration.\nPaths: `src/invented.ts`, `.env`\nNew paths: `test/orders.test.ts`",
      },
      { do: "propose", title: "remove the LEGACY checkout!" },
      { do: "propose", title: "Upgrade everything", status: "todo" },
      { do: "status", status: "done", comment: "The rounding is **urgent**." },
    ],
  });
  const preview = shownText(
    await (await member.command("/kiki prompt website", channel)).reply(/maintenance review/),
  );
  await (await member.command("/kiki maintain Website", channel)).reply(/Only .*@.* can do this/);
  await (await lead.command("/kiki maintain Website", channel)).reply(/gave Product Owner the review/);
  const outcome = await eventually(
    () => channel.messages().find((message) => /is finished/.test(shownText(message))),
    PATIENTLY,
  );

  const issues = await company.issues();
  const titled = (start: string) => issues.find(({ title }) => title.startsWith(start));
  const [good, invented, repeat, hasty] = ["Round", "Index", "remove", "Upgrade"].map(titled);
  const { description: prompt } = await company.issue(titled("Maintenance review").id);
  expect(preview).toContain(prompt);
  expect((await po.recordedRuns())[0]?.prompt).toContain(prompt);
  expect(prompt).toContain("Look at checkout first.");
  expect(prompt).toContain("Remove the legacy checkout`, because: `Two customers still use it`");
  expect(shownText(outcome)).toMatch(/filed 5 proposals:\n.*Round cart.*high priority/);
  expect(shownText(outcome)).toContain("closing note:\n> The rounding is urgent.");
  const vague = titled("Make things");
  const ordered = await Promise.all([good, invented, vague].map(cardOf));
  expect(channel.messages().filter((message) => ordered.includes(message))).toEqual(ordered);
  expect(shownText(await cardOf(vague))).toContain("names no file");

  const card = await cardOf(good);
  expect(shownText(card).match(/`.*` (found|missing|not checkable)/g)).toEqual(["`src/cart.ts` found"]);
  expect(shownText(card)).not.toMatch(/migration|Paths:/i);
  expect(shownText(await cardOf(invented))).toMatch(
    /`src\/invented.ts` missing\n.*`.env` not checkable\n.*`test\/orders.test.ts` new\n.*Involves a migration/,
  );
  await eventuallyPasses(async () =>
    expect(shownText(await cardOf(hasty))).toMatch(/Approval was skipped.*Kiki returned it/),
  );
  expect(await company.issue(hasty.id)).toMatchObject({ status: "backlog", assigneeAgentId: null });
  expect(lead.dms().filter((message) => shownText(message).includes("Upgrade everything"))).toEqual([]);
  expect(cardsOf(repeat)).toEqual([]);
  const note = await eventually(() => slack.thread(rejectedCard)[1]);
  await lead.click(note, "Post a card anyway");
  await cardOf(repeat);

  await lead.react(card, "white_check_mark");
  await eventually(() => /Approved\*/.test(shownText(card)));
  expect(JSON.stringify(card.blocks).match(/[\w ]+(?= · \d+ open issue)/g)).toEqual([
    "Builder",
    "Artist",
    "Product Owner",
  ]);
  await lead.choose(card, "Assign to…", /^Builder/);
  const results = () => slack.thread(card).filter(({ text }) => text.includes("was marked done"));
  const result = await eventually(() => results()[0], PATIENTLY);
  expect(threadOf(card)[1]).toContain("to Builder, and its run has begun");
  expect(shownText(result)).toContain("> PR 412, NOT merged: 2 tests still fail");
  expect(shownText(result)).toContain(
    "Pull request: PR 412 (not merged, says the agent) https://example.test/pull/412",
  );
  expect(shownText(result)).toMatch(/Builder · took \d+ (?:s|min) · 1 run · \$1\.25/);
  expect(referencesOf(result)).toContain(`@${lead.id}`);
  await eventuallyPasses(() => expect(shownText(card)).toContain("is not merged.* Builder did the work."));

  await lead.click(result, "Reopen…");
  await lead.submit({ note: "Make the 2 tests pass" });
  expect(shownText(await eventually(() => results()[1], PATIENTLY))).toMatch(/> Finished\.\n.*2 runs/s);
  expect((await builder.recordedRuns())[1]?.prompt).toContain("Make the 2 tests pass");
  expect(await company.issue(good.id)).toMatchObject({ status: "done", assigneeAgentId: builder.id });

  await (await member.command(`/kiki status ${invented.identifier}`, channel)).reply(
    /Index the orders.*\[Approve\]/s,
  );
  await (await member.command("/kiki proposals", channel)).reply(/Open \(4\)/);
  expect(slack.refusals).toEqual([]);
});
