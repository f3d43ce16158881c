import { expect, it } from "vitest";
import { openBoard, PATIENTLY } from "../proposals/board.ts";
import { eventually, eventuallyPasses } from "../sandbox/eventually.ts";
import { startKiki } from "../sandbox/kiki-process.ts";
import { shownText } from "../sandbox/slack/index.ts";
import { testDatabaseUrl } from "../support/database.ts";

it("takes a PO's review through checks, approval and assignment to a finished issue", async (t) => {
  const { company, slack, proxy, po, lead, member, channel, settings, propose, cardOf, cardsOf, threadOf } =
    await openBoard(t, {
      po: { adapter: "claude_local" },
      proposals: { every: "1s" },
      maintenance: { focus: "Look at checkout first.", maxProposals: 4 },
    });
  const builder = await company.createAgent({ name: "Builder", script: "finish" });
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
        description: "Needs a migration.\nPaths: `src/invented.ts`, `.env`",
      },
      { do: "propose", title: "remove the LEGACY checkout!" },
      { do: "propose", title: "Upgrade everything", status: "todo" },
      { do: "status", status: "done", comment: "Reviewed." },
    ],
  });
  const preview = shownText(
    await (await member.command("/kiki prompt website", channel)).reply(/maintenance review/),
  );
  await (await member.command("/kiki maintain Website", channel)).reply(/Only leads and approvers/);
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
  expect(shownText(outcome)).toContain("filed 4 proposals");

  const card = await cardOf(good);
  expect(shownText(card).match(/`.*` (found|missing|not checkable)/g)).toEqual(["`src/cart.ts` found"]);
  expect(shownText(card)).not.toMatch(/migration/i);
  expect(shownText(await cardOf(invented))).toMatch(
    /`src\/invented.ts` missing\n.*`.env` not checkable\n.*Involves a migration/,
  );
  expect(shownText(await cardOf(hasty))).toMatch(/Approval was skipped.*Kiki returned it/);
  expect(await company.issue(hasty.id)).toMatchObject({ status: "backlog", assigneeAgentId: null });
  await eventually(() => lead.dms().find((message) => shownText(message).includes("Upgrade everything")));
  expect(cardsOf(repeat)).toEqual([]);
  const note = await eventually(() => slack.thread(rejectedCard)[1]);
  await lead.click(note, "Post a card anyway");
  await cardOf(repeat);

  await lead.react(card, "white_check_mark");
  await eventually(() => /Approved\*/.test(shownText(card)));
  await lead.click(card, "Assign…");
  const picker = await lead.modal();
  await eventuallyPasses(() => expect(JSON.stringify(picker)).toContain("Builder · 0 open issues"));
  expect(JSON.stringify(picker)).not.toContain("Resting");
  await lead.submit({ Agent: builder.id });
  await eventuallyPasses(
    () => expect(shownText(card)).toContain("*Done*. Its assignee was Builder"),
    PATIENTLY,
  );
  await eventuallyPasses(() => expect(threadOf(card)[1]).toContain("to Builder, and its run has begun"));
  expect(await company.issue(good.id)).toMatchObject({ status: "done", assigneeAgentId: builder.id });

  await (await member.command("/kiki proposals", channel)).reply(/Open \(3\)/);
  expect(slack.refusals).toEqual([]);
});
