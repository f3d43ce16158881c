import { describe, it, type TestContext } from "vitest";
import { eventually, eventuallyPasses } from "../sandbox/eventually.ts";
import { startKiki } from "../sandbox/kiki-process.ts";
import { buttonsOf, referencesOf, shownText } from "../sandbox/slack/index.ts";
import { testDatabaseUrl } from "../support/database.ts";
import { openBoard, PATIENTLY } from "./board.ts";

async function running(t: TestContext) {
  const board = await openBoard(t, {
    po: { script: [{ do: "status", status: "done", comment: "One module would do." }] },
    proposals: { every: "1s", maxOpen: 20 },
  });
  const env = { ...board.slack.env, PAPERCLIP_URL: board.proxy.url };
  const start = async () => {
    const kiki = await startKiki({
      config: { companies: [board.settings] },
      env,
      databaseUrl: await testDatabaseUrl(),
    });
    t.onTestFinished(() => kiki.kill());
    return kiki;
  };
  return { ...board, start, kiki: await start() };
}

describe.concurrent("a running Kiki", () => {
  it("carries decisions from reactions and buttons to Paperclip", async (t) => {
    const { company, slack, lead, approver, member, channel, propose, cardOf, statusOf, threadOf } =
      await running(t);
    const title = "<!channel> <#C1|click>";
    const [loud, repeated, unwanted, unheard] = await Promise.all([
      propose(title, {
        description: `## ${title}\u202e\n${"word ".repeat(2500)}It **logs out** every customer.`,
        priority: "high",
      }),
      propose("Delivered four times"),
      propose("Rewrite everything"),
      propose("Approved on a dead socket"),
    ]);

    const loudCard = await cardOf(loud);
    for (const fact of [title, "Website", "high", "Product Owner", "only part of the text"])
      t.expect(shownText(loudCard)).toContain(fact);
    t.expect(referencesOf(loudCard).filter((reference) => !reference.endsWith(loud.identifier))).toEqual([]);
    t.expect(shownText(loudCard)).not.toMatch(/##|\u202e|logs out/);
    await member.click(loudCard, "Read all");
    const reader = await member.modal();
    await eventually(() => buttonsOf(reader).includes("Next"));
    await member.click(reader, "Next");
    await eventuallyPasses(() => t.expect(shownText(reader)).toContain("It logs out every customer."));
    await (await member.click(loudCard, "Ask the PO…")).reply(/Only .*@.* can do this/);
    await member.react(loudCard, "+1");
    await eventually(() => member.dms()[0]);
    await lead.click(loudCard, "Approve");
    await eventuallyPasses(() => t.expect(shownText(loudCard)).toMatch(/Approved\* by .*\n.*`todo`/));
    t.expect(await statusOf(loud)).toBe("todo");

    const repeatedCard = await cardOf(repeated);
    await approver.react(repeatedCard, "+1::skin-tone-3", { deliveries: 4 });
    await eventually(() => threadOf(repeatedCard)[0]);

    const unwantedCard = await cardOf(unwanted);
    await lead.click(unwantedCard, "Reject…");
    await lead.modal();
    await lead.submit({ Reason: "Too risky <!here>" });
    await eventuallyPasses(() => t.expect(shownText(unwantedCard)).toContain("> Too risky <!here>"));
    t.expect(await statusOf(unwanted)).toBe("cancelled");
    t.expect(buttonsOf(unwantedCard)).toEqual(["Undo", "Open in Paperclip"]);

    await approver.click(unwantedCard, "Undo");
    await eventually(() => buttonsOf(unwantedCard).includes("Ask the PO…"));
    await lead.click(unwantedCard, "Ask the PO…");
    await lead.submit({ question: "Why all of it?" });
    await eventuallyPasses(
      () => t.expect(threadOf(unwantedCard).at(-1)).toContain("> One module would do."),
      PATIENTLY,
    );

    const unheardCard = await cardOf(unheard);
    slack.sockets.goSilent();
    await lead.react(unheardCard, "white_check_mark", { deliveries: 0 });
    await eventually(() => threadOf(unheardCard)[0]);
    t.expect(await statusOf(unheard)).toBe("todo");

    t.expect(threadOf(repeatedCard)).toEqual([t.expect.stringContaining("Approved")]);
    t.expect(referencesOf(repeatedCard)).toContain(`@${approver.id}`);
    t.expect((await company.comments(repeated.id)).map(({ body }) => body)).toEqual([
      `Approved in Slack by \`Approver\` (${approver.id}), through Kiki.`,
    ]);
    t.expect([...member.ephemerals(), ...member.dms()].map((message) => shownText(message))).toEqual([
      t.expect.stringMatching(/Only .*@.* can do this/),
      t.expect.stringMatching(/Only .* can decide/),
    ]);
    t.expect(channel.messages()).toHaveLength(4);
    t.expect(slack.refusals).toEqual([]);
  });

  it("carries on from its cards and Paperclip after kill -9 and the loss of its database", async (t) => {
    const { company, slack, lead, approver, channel, kiki, start, propose, cardOf, statusOf, threadOf } =
      await running(t);
    const [approved, rejected, edited, open] = await Promise.all([
      propose("Approved before"),
      propose("Rejected before"),
      propose("Edited before"),
      propose("Still open", { description: "See src/cart.ts." }),
    ]);
    const [approvedCard, rejectedCard, editedCard, openCard] = await Promise.all([
      cardOf(approved),
      cardOf(rejected),
      cardOf(edited),
      cardOf(open),
    ]);
    await approver.react(approvedCard, "white_check_mark");
    await lead.click(rejectedCard, "Reject…");
    await lead.modal();
    await lead.submit({ Reason: "Not this year" });
    await company.updateIssue(edited.id, { description: "Something else" });
    await eventually(
      () =>
        threadOf(approvedCard)[0] &&
        threadOf(rejectedCard)[0] &&
        /Rejected\*.*Not this year/s.test(shownText(rejectedCard)),
    );
    await eventually(
      () => /text has changed/.test(shownText(editedCard)) && /Approved\*/.test(shownText(approvedCard)),
    );
    const untouched = [approvedCard, rejectedCard, editedCard];
    const before = structuredClone(untouched.map(({ blocks, edits }) => ({ blocks, edits })));

    await kiki.kill();
    await lead.react(editedCard, "white_check_mark", { deliveries: 0 });
    await lead.react(openCard, "thumbsup", { deliveries: 0 });
    const repeat = await propose("REJECTED, before!");
    await start();

    await eventually(() => threadOf(openCard)[0] && threadOf(rejectedCard)[1]);
    t.expect(await Promise.all([open, edited, repeat].map(statusOf))).toEqual(["todo", "backlog", "backlog"]);
    t.expect(threadOf(rejectedCard)[1]).toContain(`repeats ${rejected.identifier}, a rejected proposal`);
    t.expect(untouched.map(({ blocks, edits }) => ({ blocks, edits }))).toEqual(before);
    t.expect(threadOf(approvedCard)).toHaveLength(1);
    t.expect(channel.messages()).toHaveLength(4);
    t.expect(slack.refusals).toEqual([]);
  });
});
