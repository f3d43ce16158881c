import { randomUUID } from "node:crypto";
import postgres from "postgres";
import { afterAll, beforeAll, describe, expect, inject, it, type TestContext } from "vitest";
import type { Store } from "../../db/database.ts";
import { MINUTE, SECOND } from "../../src/base/time.ts";
import { pollRequests } from "../../src/requests/poll.ts";
import { waitFigures, waitWords } from "../../src/requests/waits.ts";
import { eventually } from "../sandbox/eventually.ts";
import * as asks from "../sandbox/paperclip/asks.ts";
import { oldRelease } from "../sandbox/paperclip/install.ts";
import { startPaperclip } from "../sandbox/paperclip/server.ts";
import { buttonsOf, referencesOf } from "../sandbox/slack/index.ts";
import { openTestStore } from "../support/database.ts";
import { type Office, openOffice } from "./office.ts";

let store: Store;
beforeAll(async () => {
  store = await openTestStore();
});
afterAll(() => store.close());

const open = (test: TestContext) => openOffice(test, store, inject("paperclip"));
const FREE_TEXT = { questions: [{ id: "q1", ...asks.question("What is the deadline?") }] };

/** A request that takes no run to make: the board asks, on an issue that is nobody's. */
async function ask({ company }: Office, kind: string, payload: object, issueFields: object = {}) {
  const issue = await company.createIssue({ ...issueFields });
  const path = `/issues/${issue.id}/interactions`;
  const { id } = await company.request("POST", path, { kind, payload: { version: 1, ...payload } });
  return { issue, id, path: `${path}/${id}` };
}

async function askApproval({ company }: Office, payload: object) {
  const path = `/companies/${company.id}/approvals`;
  return `/approvals/${(await company.request("POST", path, { type: "request_board_approval", payload })).id}`;
}

describe.concurrent("one answer stands", () => {
  it("when two people answer at once, and the other gets their words back", async (test) => {
    const office = await open(test);
    const { ann, bob } = office;
    const { issue } = await ask(office, "ask_user_questions", FREE_TEXT);
    for (const person of [ann, bob]) await person.click(await office.dmOf(person, "deadline"), "Answer…");
    await Promise.all([ann.modal(), bob.modal()]);
    await Promise.all([ann.submit({ text1: "Ann's Monday" }), bob.submit({ text1: "Bob's Friday" })]);
    const told = await eventually(() =>
      office
        .deliver()
        .then(() => [...ann.dms(), ...bob.dms()].find((dm) => office.read(dm).includes("What you wrote"))),
    );
    const stands = (await office.interactionOn(issue)).result.answers[0].otherText;
    const other = stands === "Ann's Monday" ? "Bob's Friday" : "Ann's Monday";
    expect(office.read(told)).toMatch(
      new RegExp(`already settled.*${stands}.*What you wrote.*${other}`, "s"),
    );
    expect(office.writes()).toEqual(["respond"]);
  });

  it("when Paperclip gets another a moment earlier, though it answers 200", async (test) => {
    const office = await open(test);
    const path = await askApproval(office, { title: "Buy a domain" });
    const dm = await office.dmOf(office.ann, "Buy a domain");
    const before = () => office.company.request("POST", `${path}/approve`, { decisionNote: "Fine by me" });
    office.proxy.rule({ path: "/approve", before });
    await (await office.ann.click(dm, "Approve")).reply(/Someone approved it in Paperclip.*Fine by me/s);
    await office.showing(dm, "approved it in Paperclip");
    expect((await office.audit()).map(({ action }) => action)).toEqual(["request.not_sent"]);
  });

  it("when it was given in Paperclip, which closes the notice and counts as a wait", async (test) => {
    const office = await open(test);
    const { issue, path } = await ask(office, "ask_user_questions", FREE_TEXT);
    const dm = await office.dmOf(office.ann, "deadline");
    office.advance(40 * MINUTE);
    const answers = [{ questionId: "q1", optionIds: [], otherText: "In May" }];
    await office.company.request("POST", `${path}/respond`, { answers });
    await office.showing(dm, "Someone answered in Paperclip");
    expect([office.read(dm).includes("In May"), buttonsOf(dm)]).toEqual([true, []]);
    const words = waitWords(office.ctx, await waitFigures(office.ctx, new Date(0)));
    expect(words).toMatch(new RegExp(`1 request ended, 0 of them .* waited 4\\d min .*${issue.identifier}`));
  });

  it("when the issue is cancelled between Kiki's look and its write", async (test) => {
    const office = await open(test);
    const { company } = office;
    const issue = await company.createIssue({ status: "in_review", assigneeUserId: "local-board" });
    const dm = await office.dmOf(office.ann, "It waits for a review");
    office.proxy.rule({
      method: "PATCH",
      times: 1,
      before: () => company.updateIssue(issue.id, { status: "cancelled" }),
    });
    await (await office.ann.click(dm, "Approve")).reply("was cancelled in Paperclip");
    expect((await company.issue(issue.id)).status).toBe("cancelled");
  });
});

describe.concurrent("an answer is bound to the text shown", () => {
  it("an approval that was resubmitted is shown anew, and nothing is sent", async (test) => {
    const office = await open(test);
    const { company, ann } = office;
    const path = await askApproval(office, { title: "Spend $50" });
    const dm = await office.dmOf(ann, "Spend $50");
    await company.request("POST", `${path}/request-revision`, {});
    await company.request("POST", `${path}/resubmit`, { payload: { title: "Spend $5,000" } });
    await (await ann.click(dm, "Approve")).reply(/nothing was sent.*Spend \$5,000/s);
    expect(office.writes()).toEqual([]);
    await office.showing(dm, "Spend $5,000");
    await office.until(() =>
      office.slack.thread(office.bob.dms()[0] ?? dm).some(({ text }) => text.includes("has changed")),
    );
  });

  it("a plan that has a new revision can no longer be accepted", async (test) => {
    const office = await open(test);
    const { company, ann } = office;
    const { issue } = await office.asking(asks.askToAcceptPlan("Keep the old database."));
    const dm = await office.dmOf(ann, "Keep the old database.");
    const path = `/issues/${issue.id}/documents/plan`;
    const baseRevisionId = (await company.request("GET", path)).latestRevisionId;
    await company.request("PUT", path, {
      format: "markdown",
      body: "Drop the old database.",
      baseRevisionId,
    });
    await ann.click(dm, "Read all");
    await eventually(() => office.read(ann.openModal ?? {}).includes("Keep the old database."));
    await (await ann.click(dm, "Accept plan")).reply("The document has changed since");
    expect(office.writes()).toEqual([]);
  });
});

describe.concurrent("what a person typed is never lost", () => {
  it("it waits out an outage, shown as pending, and arrives once", async (test) => {
    const office = await open(test);
    const { issue } = await ask(office, "ask_user_questions", FREE_TEXT);
    const [dm, bobs] = [await office.dmOf(office.ann, "deadline"), await office.dmOf(office.bob, "deadline")];
    await office.proxy.down();
    await office.fill(office.ann, dm, "Answer…", { text1: "Friday" });
    await eventually(() =>
      office.deliver().then(() => office.read(bobs).includes("Paperclip has not confirmed that yet")),
    );
    expect(buttonsOf(bobs)).not.toContain("Answer…");
    await expect(pollRequests(office.ctx)).rejects.toThrow("ECONNREFUSED");
    await office.proxy.up();
    await office.showing(dm, "No run began, because the issue is not assigned to an agent.");
    expect((await office.interactionOn(issue)).result.answers[0].otherText).toBe("Friday");
    expect(office.writes()).toEqual(["respond"]);
  });

  it.for([
    ["lose-reply", 1],
    ["reset", 2],
  ] as const)("after %s, Kiki looks before it repeats", async ([fault, tries], test) => {
    const office = await open(test);
    const issue = await office.company.createIssue({ status: "in_review", assigneeUserId: "local-board" });
    await ask(office, "request_confirmation", { prompt: "Deploy?" });
    await askApproval(office, { title: "Buy a domain" });
    for (const path of ["/accept", "/approve", issue.id])
      office.proxy.rule({ path, body: /./, fault, times: 1 });
    const presses = { "Deploy?": "Accept", "Buy a domain": "Approve", "It waits for a review": "Approve" };
    const dms = [];
    for (const text of Object.keys(presses)) dms.push(await office.dmOf(office.ann, text));
    for (const [index, button] of Object.values(presses).entries())
      await office.ann.click(dms[index] as (typeof dms)[0], button);
    await eventually(() =>
      office.deliver().then(() => office.ann.dms().every((dm) => office.read(dm).includes("not confirmed"))),
    );
    office.advance(10 * SECOND);
    await office.until(async () => (await office.audit()).length === 3);
    expect((await office.audit()).map(({ actor, action }) => [actor, action])).toEqual(
      Array(3).fill([office.ann.id, "request.answered"]),
    );
    expect(office.writes()).toHaveLength(3 * tries);
    expect(await office.company.comments(issue.id)).toHaveLength(1);
  });

  it("it comes back with Paperclip's reason, and the request can be answered again", async (test) => {
    const office = await open(test);
    await ask(office, "ask_user_questions", FREE_TEXT);
    const dm = await office.dmOf(office.ann, "deadline");
    office.proxy.rule({ path: "/respond", times: 1, fault: { status: 422, body: { error: "Give a date" } } });
    await office.fill(office.ann, dm, "Answer…", { text1: "Soon, I hope" });
    expect(await office.toldInPrivate(office.ann, "Give a date")).toContain("Soon, I hope");
    await office.fill(office.ann, dm, "Answer…", { text1: "1 May" });
    await office.showing(dm, "1 May");
  });

  it("it comes back by DM if the request ended while it was pending", async (test) => {
    const office = await open(test);
    const { issue } = await ask(office, "ask_user_questions", FREE_TEXT);
    const dm = await office.dmOf(office.ann, "deadline");
    await office.proxy.down();
    await office.fill(office.ann, dm, "Answer…", { text1: "A long and careful answer" });
    await eventually(() => office.deliver().then(() => office.read(dm).includes("not confirmed")));
    await office.company.updateIssue(issue.id, { status: "cancelled" });
    await office.proxy.up();
    expect(office.read(await office.dmOf(office.ann, "did not go through"))).toMatch(
      /issue was closed.*A long and careful answer/s,
    );
    expect(office.writes()).toEqual([]);
  });

  it("whoever answered hears if no run began", async (test) => {
    const office = await open(test);
    const { agent } = await office.asking(asks.askConfirmation("Deploy?"));
    const dm = await office.dmOf(office.ann, "Deploy?");
    await agent.pause();
    await office.ann.click(dm, "Accept");
    await office.showing(dm, "Paperclip has it.");
    office.advance(11 * SECOND);
    await office.showing(dm, "No run began, because Backend is paused.");
    await office.dmOf(office.ann, "Paperclip has your answer. No run began");
    expect(office.writes()).toEqual(["accept"]);
  });
});

describe.concurrent("what is shown", () => {
  it("cannot ping, forge a link or leak a secret", async (test) => {
    const office = await open(test);
    const text = `<!channel> <@${office.mo.id}> <https://evil.test|Open in Paperclip> xoxb-1234567890-abcdefABCDEF`;
    const questions = [{ id: "q1", ...asks.question(text, [text, "No"], { helpText: text }) }];
    await ask(office, "ask_user_questions", { questions }, { title: text });
    const dm = await office.dmOf(office.ann, "has a question");
    await office.ann.click(dm, "Answer…");
    const form = await office.ann.modal();
    await office.ann.submit({ question1: /^1\./ });
    await office.showing(dm, "No run began");
    for (const surface of [form, ...office.ann.dms(), ...dm.edits]) {
      expect(JSON.stringify(surface)).not.toContain("abcdefABCDEF");
      expect(
        referencesOf(surface).filter((each) => /channel/.test(each) || each.includes(office.mo.id)),
      ).toEqual([]);
      expect(JSON.stringify(surface)).not.toMatch(/"mrkdwn","text":"[^"]*<https:\/\/evil/);
    }
  });

  it("is only linked where Slack may not or cannot answer it", async (test) => {
    const office = await open(test);
    const sql = postgres(inject("paperclip").databaseUrl ?? "");
    test.onTestFinished(() => sql.end());
    // Only Paperclip itself makes these, from a connected tool, a secret or an account.
    const recast = async (kind: string, payload: object) => {
      const { id } = await ask(office, "request_confirmation", { prompt: "May I?" });
      await sql`update issue_thread_interactions set kind = ${kind}, payload = ${sql.json({ version: 1, ...payload })} where id = ${id}`;
    };
    const expiresAt = new Date(Date.now() + 60 * MINUTE).toISOString();
    const [id, agent] = [randomUUID(), await office.company.createAgent()];
    const toolAction = {
      ...{
        version: 1,
        actionRequestId: id,
        invocationId: id,
        connectionId: null,
        applicationId: null,
        expiresAt,
      },
      ...{ toolName: "send", toolDisplayName: "Send email", appDisplayName: null, risk: "write" },
      ...{
        previewMarkdown: "To all customers",
        argumentsSummaryJson: '{"to":"unshown"}',
        argumentsHash: "1",
      },
    };
    const secretProposal = {
      ...{ version: 1, proposalId: id, sourceSecretLabel: "Stripe", configPath: "env.STRIPE", expiresAt },
      ...{ targetAgentId: agent.id, targetAgentName: agent.name, justification: "To issue refunds" },
    };
    await recast("request_confirmation", { prompt: "May I?", toolAction });
    await recast("request_confirmation", { prompt: "May I?", secretProposal });
    await recast("connection_intent", {
      serviceSlug: "notion",
      serviceName: "Notion",
      requestingAgentId: agent.id,
      requestingAgentName: agent.name,
      phase: "requested",
    });
    const questions = Array.from({ length: 21 }, (_, index) => ({
      id: `q${index}`,
      ...asks.question(`Question ${index}?`),
    }));
    await ask(office, "ask_user_questions", { questions });
    const reasons = [
      "Accepting runs the tool",
      "gives an agent a secret",
      "takes a sign-in",
      "more than a Slack form can hold",
    ];
    for (const reason of reasons)
      expect(buttonsOf(await office.dmOf(office.ann, reason))).toEqual(["Open in Paperclip", "I'm on it"]);
    expect(JSON.stringify(office.ann.dms())).toMatch(/^(?!.*unshown).*To all customers/);
  });

  it("leaves a question to Paperclip's own chat connector, until that has had no answer", async (test) => {
    const office = await open(test);
    const { company } = office;
    const { issue } = await ask(office, "ask_user_questions", FREE_TEXT);
    // A real binding takes an account with a chat provider.
    const body = {
      ...(await company.issue(issue.id)),
      externalChannelBinding: { provider: "slack", externalLabel: "#support" },
    };
    office.proxy.rule({ path: new RegExp(`/issues/${issue.id}$`), fault: { status: 200, body } });
    await office.turn();
    expect(office.ann.dms()).toEqual([]);
    office.advance(15 * MINUTE);
    expect(buttonsOf(await office.dmOf(office.ann, "Paperclip asked this in #support"))).not.toContain(
      "Answer…",
    );
  });
});

describe.concurrent("budgets", () => {
  it("a warning is one line, and a stop that is kept stays quiet", async (test) => {
    const office = await open(test);
    const { company, ann, channel } = office;
    const agent = await company.createAgent({ name: "Data" });
    await company.request(
      "POST",
      `/companies/${company.id}/budgets/policies`,
      asks.budgetOf("agent", agent.id, 50),
    );
    await company.spend(42, { agentId: agent.id });
    await office.turn();
    office.advance(MINUTE);
    await office.turn();
    expect(channel.messages().map(office.read)).toEqual([
      expect.stringContaining("Data has spent $42 of its $50 this month."),
    ]);

    await company.spend(10, { agentId: agent.id });
    const dm = await office.dmOf(ann, "Data has spent $52 of its $50");
    await ann.click(dm, "Keep paused");
    await office.showing(dm, "kept it paused");
    office.advance(MINUTE);
    await office.turn();
    expect([ann.dms().length, channel.messages().length, office.writes()]).toEqual([1, 1, ["resolve"]]);
    expect((await company.request("GET", `/agents/${agent.id}`)).status).toBe("paused");
  });

  it("a late click does not overwrite a company's budget that was raised in Paperclip", async (test) => {
    const office = await open(test);
    const { company, ann } = office;
    const setBudget = (usd: number) =>
      company.request(
        "POST",
        `/companies/${company.id}/budgets/policies`,
        asks.budgetOf("company", company.id, usd),
      );
    await setBudget(50);
    await company.spend(52, { agentId: (await company.createAgent()).id });
    const dm = await office.dmOf(ann, "has spent $52 of its $50");
    await setBudget(500);
    await office.fill(ann, dm, "Raise budget…", { amount: "60" });
    await office.toldInPrivate(ann, "The budget was set to $500 in Paperclip.");
    expect(office.writes()).toEqual([]);
  });
});

it("makes one list of fifty requests at a first start, and then asks Paperclip little", async (test) => {
  const office = await open(test);
  for (let count = 0; count < 50; count++) await ask(office, "ask_user_questions", FREE_TEXT);
  await office.dmOf(office.ann, "50 things need you");
  expect(office.ann.dms()).toHaveLength(1);
  await office.turn();
  const before = office.proxy.requests.length;
  await office.turn();
  const own = office.proxy.requests
    .slice(before)
    .filter(({ path }) => !/\/issues\?|companies\/[\w-]+$/.test(path));
  expect(own.map(({ status }) => status)).toEqual([304, 304]);
});

it("does not read each of many issues that ask nothing, and still finds the one that does", async (test) => {
  const office = await open(test);
  for (let count = 0; count < 55; count++)
    await office.company.createIssue({ assigneeUserId: "local-board" });
  await ask(office, "ask_user_questions", FREE_TEXT);
  await office.dmOf(office.ann, "deadline");
  const read = office.proxy.requests.filter(({ path }) => path.endsWith("/interactions"));
  expect(new Set(read.map(({ path }) => path)).size).toBe(1);
});

it(`loses only what Paperclip ${oldRelease} lacks`, {
  skip: Boolean(inject("postgresUrl")),
  timeout: 900_000,
}, async (test) => {
  const paperclip = await startPaperclip({ release: oldRelease });
  test.onTestFinished(() => paperclip.stop());
  const office = await openOffice(test, store, paperclip);
  const { ann, company } = office;
  const handed = await office.asking(asks.handToPerson("See the preview."), {}, { adapter: "process" });
  await office.fill(ann, await office.dmOf(ann, "See the preview."), "Send back…", {
    note: "There is a typo.",
  });
  await office.until(async () => (await company.issue(handed.issue.id)).status === "done");

  const planner = await office.asking(
    asks.askForApproval({ plan: "Sell more." }, "approve_ceo_strategy"),
    {},
    { adapter: "process", name: "CEO" },
  );
  const strategy = await office.dmOf(ann, "Sell more.");
  await ann.click(strategy, "Approve");
  await office.showing(strategy, "A run of CEO began.");
  await office.until(async () => (await company.issue(planner.issue.id)).status === "done");

  await office.asking(
    [{ do: "checkout" }, { do: "status", status: "blocked", comment: "No access." }],
    {},
    { adapter: "process", name: "Data" },
  );
  office.advance(MINUTE);
  await office.dmOf(ann, "No access.");
  const alone = await office.asking(
    [{ do: "checkout" }, { do: "status", status: "in_review", comment: "Have a look." }],
    {},
    { adapter: "process", name: "Web" },
  );
  office.advance(MINUTE);
  await ann.click(await office.dmOf(ann, "Have a look."), "Approve");
  await office.until(async () => (await company.issue(alone.issue.id)).status === "done");
});
