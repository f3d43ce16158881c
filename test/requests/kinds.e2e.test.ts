import { afterAll, beforeAll, describe, expect, inject, it } from "vitest";
import type { Store } from "../../db/database.ts";
import { DAY, MINUTE, SECOND } from "../../src/base/time.ts";
import { sweep } from "../../src/reaper/sweep.ts";
import { eventually } from "../sandbox/eventually.ts";
import * as asks from "../sandbox/paperclip/asks.ts";
import { type Paperclip, startPaperclip } from "../sandbox/paperclip/server.ts";
import { signUp } from "../sandbox/paperclip/user.ts";
import { buttonsOf } from "../sandbox/slack/index.ts";
import { openTestStore } from "../support/database.ts";
import { type Office, openOffice } from "./office.ts";

// Each kind of request, from the agent that asks to the run in which it has the answer.
// These say who woke the agent, so Paperclip's recovery, which may get there first at any time, is off.

let store: Store;
let authenticated: Paperclip;

beforeAll(async () => {
  [store, authenticated] = await Promise.all([
    openTestStore(),
    startPaperclip({ mode: "authenticated", scheduler: false }),
  ]);
});
afterAll(() => Promise.all([store.close(), authenticated.stop()]));

/** Kiki stores the same in both, so one is enough for the second database. */
const MODES = inject("postgresUrl") ? ["authenticated"] : ["local_trusted", "authenticated"];

const keyOwnerOf = async ({ company }: Office) => (await company.request("GET", "/cli-auth/me")).user;

/** Lets the time pass in which Paperclip may wake the agent by itself, once it has the answer. */
async function waitOutPaperclip({ audit, advance }: Office) {
  await eventually(async () => (await audit()).some(({ action }) => action === "request.answered"));
  advance(11 * SECOND);
}

describe.concurrent.each(MODES)("in %s mode", (mode) => {
  let server: Paperclip;
  beforeAll(async () => {
    server = mode === "authenticated" ? authenticated : await startPaperclip({ scheduler: false });
    return server === authenticated ? undefined : server.stop;
  });
  const paperclip = () => server;

  it("a short question has a button for each option, which a lead may press too", async (test) => {
    const office = await openOffice(test, store, paperclip());
    const { ann, bob, lee, company, ctx } = office;
    const steps = asks.askQuestions([asks.question("Refund or credit?", ["Refund", "Credit"])]);
    const { agent, issue } = await office.asking(steps, { priority: "critical" });
    const waiter = await company.createIssue({ status: "blocked", blockedByIssueIds: [issue.id] });
    const dm = await office.dmOf(ann, `${waiter.identifier} waits for this.`);
    expect(dm.text).toMatch(/Critical.*Fix checkout · Backend has a question/);
    expect(buttonsOf(dm)).toEqual(expect.arrayContaining(["Refund", "Credit"]));
    expect(lee.dms()).toEqual([]);

    await lee.click(dm, "Credit");
    expect(await office.nextPrompt(agent)).toMatch(
      /`Lee`, in Slack, answered[^{]*Refund or credit\?[^{]*Credit/,
    );
    await office.showing(await office.dmOf(bob, "Refund or credit? → Credit"), "A run of Backend began.");
    expect(office.writes()).toEqual(["respond"]);
    expect(await office.audit()).toMatchObject([
      { actor: lee.id, issue: issue.identifier, companyId: ctx.company.id },
    ]);
  });

  it("a request names its project, and its company where Kiki serves several", async (test) => {
    const { ann, company, ctx, asking, dmOf } = await openOffice(test, store, paperclip());
    ctx.company.isOnlyOne = false;
    const project = await company.createProject({ name: "Billing", files: null });
    await asking(asks.askQuestions([asks.question("Refund or credit?")]), { projectId: project.id });
    const approval = { type: "request_board_approval", payload: { title: "Buy a domain" } };
    await company.request("POST", `/companies/${company.id}/approvals`, approval);
    expect((await dmOf(ann, "Refund or credit?")).text).toMatch(
      /^\S+ \w+ · Acme · <.* has a question · Billing$/,
    );
    expect((await dmOf(ann, "Buy a domain")).text).toBe(
      "🟡 Medium · Acme · Someone in Paperclip asks for an approval",
    );
  });

  it("several questions share a form, which insists on the required ones", async (test) => {
    const office = await openOffice(test, store, paperclip());
    const { agent, issue } = await office.asking(
      asks.askQuestions([
        asks.question("Which database?", ["Postgres", "MySQL"], { allowOther: true }),
        asks.question("Which regions?", ["EU", "US", "Asia"], { selectionMode: "multi" }),
        asks.question("What is the deadline?"),
        asks.question("Anything else?", undefined, { required: false }),
      ]),
    );
    const dm = await office.dmOf(office.ann, "Backend has 4 questions");
    expect(Object.keys((await office.fill(office.ann, dm, "Answer…", { text3: "Friday" })) ?? {})).toEqual([
      "question1",
      "question2",
    ]);
    await office.ann.submit({ text1: "SQLite will do", question2: ["EU", "Asia"], text3: "Friday" });
    expect(await office.nextPrompt(agent)).toMatch(/SQLite will do.*EU and Asia.*Friday/s);
    expect((await office.interactionOn(issue)).result.answers).toEqual([
      { questionId: "q1", optionIds: [], otherText: "SQLite will do" },
      { questionId: "q2", optionIds: ["id1", "id3"] },
      { questionId: "q3", optionIds: ["id1"], otherText: "Friday" },
    ]);
  });

  it("an accepted confirmation wakes nobody, so Kiki does, once", async (test) => {
    const office = await openOffice(test, store, paperclip());
    const { agent } = await office.asking(asks.askConfirmation("Deploy to production now?"));
    const dm = await office.dmOf(office.ann, "Deploy to production now?");
    await (await office.lee.click(dm, "Accept")).reply("nothing was changed");
    await office.ann.click(dm, "Accept");
    await waitOutPaperclip(office);
    expect(await office.nextPrompt(agent)).toMatch(/`Ann`, in Slack, accepted.*"status":"accepted"/s);
    await office.showing(dm, "A run of Backend began.");
    expect(office.writes()).toEqual(["accept", "wakeup"]);
  });

  it("a long plan is read in full, and sent back under the agent's own label", async (test) => {
    const office = await openOffice(test, store, paperclip());
    const { ann, read } = office;
    const plan = `# Plan\n\n${"Move one table, and check it.\n\n".repeat(400)}Last, drop the old database.`;
    const { agent } = await office.asking(asks.askToAcceptPlan(plan));
    const dm = await office.dmOf(ann, "This is only the beginning.");
    expect(buttonsOf(dm)).toEqual(expect.arrayContaining(["Accept plan", "Request changes…"]));
    await ann.click(dm, "Read all");
    await ann.click(
      await eventually(() => read(ann.openModal ?? {}).includes("Page 1 of 2") && ann.openModal),
      "Next",
    );
    await eventually(() => read(ann.openModal ?? {}).includes("Last, drop the old database."));
    await ann.closeModal();

    await office.fill(ann, dm, "Request changes…", { "What needs to change?": "Keep the old database." });
    expect(await office.nextPrompt(agent)).toContain("Ann, in Slack: Keep the old database.");
    await office.showing(dm, "A run of Backend began.");
  });

  it("checkboxes keep the agent's defaults and limits", async (test) => {
    const office = await openOffice(test, store, paperclip());
    const branches = Array.from({ length: 12 }, (_, index) => `branch-${index + 1}`);
    const { agent } = await office.asking(
      asks.askToTick("Delete which branches?", branches, {
        defaultSelectedOptionIds: ["id2"],
        maxSelected: 2,
      }),
    );
    const dm = await office.dmOf(office.ann, "Delete which branches?");
    expect(await office.fill(office.ann, dm, "Answer…", { options_2: ["branch-11", "branch-12"] })).toEqual({
      options: "Tick at most 2. You ticked 3.",
    });
    await office.ann.submit({ options_2: ["branch-12"] });
    expect(await office.nextPrompt(agent)).toContain('"selectedOptionIds":["id2","id12"]');
  });

  it("only the suggested tasks that were ticked start, and a hidden one is shown", async (test) => {
    const office = await openOffice(test, store, paperclip());
    const tasks = [
      "Add an index",
      { title: "Backfill it", parentClientKey: "task1" },
      { title: "Drop logs", hiddenInPreview: true },
    ];
    const { agent, issue } = await office.asking(asks.suggestTasks(tasks));
    const dm = await office.dmOf(office.ann, "Tasks that you accept start at once.");
    expect(office.read(dm)).toContain("Drop logs");
    expect(await office.fill(office.ann, dm, "Answer…", { tasks: ["2. Backfill it"] })).toEqual({
      tasks: "Task 2 is part of task 1, so tick that too.",
    });
    await office.ann.submit({ tasks: ["1. Add an index"] });
    expect(await office.nextPrompt(agent)).toContain("Add an index");
    expect((await office.company.issues({ parentId: issue.id })).map(({ title }) => title)).toEqual([
      "Add an index",
    ]);
    await office.showing(dm, "accepted 1 of 3 tasks");
  });

  it("verdicts go with their reasons, and those given in Paperclip are not asked again", async (test) => {
    const office = await openOffice(test, store, paperclip());
    const items = ["Logo", { label: "Banner", description: "For the spring sale" }, "Footer"];
    const { agent, issue } = await office.asking(asks.askForVerdicts("Which can go live?", items));
    await agent.setScript("idle");
    const dm = await office.dmOf(office.ann, "a verdict on 3 items");
    const { id } = await office.interactionOn(issue);
    await office.company.request("POST", `/issues/${issue.id}/interactions/${id}/verdicts`, {
      verdicts: [{ id: "id1", verdict: "approve" }],
    });
    await office.showing(dm, "a verdict on 2 items");
    const verdicts = { verdict1: "Reject", verdict2: "Approve" };
    expect(await office.fill(office.ann, dm, "Answer…", verdicts)).toEqual({
      reason1: "Say why you reject this one.",
    });
    await office.ann.submit({ ...verdicts, reason1: "Too loud" });
    await office.until(async () =>
      (await agent.recordedRuns()).some(({ prompt }) => prompt?.includes("Ann, in Slack: Too loud")),
    );
  });

  it("an approval is sent back for changes, comes again, and is approved", async (test) => {
    const office = await openOffice(test, store, paperclip());
    const { ann, company } = office;
    const payload = {
      title: "Pay for hosting",
      summary: "$42 a month.",
      risks: ["It may grow."],
      apiKey: "hunter2hunter2",
    };
    const { agent } = await office.asking(asks.askForApproval(payload));
    const [{ id }] = await company.request("GET", `/companies/${company.id}/approvals`);
    const dm = await office.dmOf(ann, "It may grow.");
    await agent.setScript([
      {
        do: "call",
        method: "POST",
        path: `/approvals/${id}/resubmit`,
        body: { payload: { title: "Pay $20" } },
      },
    ]);
    await office.fill(ann, dm, "Ask for changes…", { note: "Find a cheaper one." });
    await waitOutPaperclip(office);
    expect(await office.nextPrompt(agent)).toContain("Find a cheaper one.");
    await office.showing(dm, "A run of Backend began.");

    const again = await office.dmOf(ann, "Pay $20");
    await office.atRest();
    await agent.setScript(asks.asksThenFinishes([]));
    await ann.click(again, "Approve");
    await office.showing(again, "A run of Backend began.");
    await office.until(async () =>
      (await agent.recordedRuns()).some(({ wakeReason }) => wakeReason === "approval_approved"),
    );
    expect(await company.request("GET", `/approvals/${id}`)).toMatchObject({
      status: "approved",
      decisionNote: "`Ann`, in Slack, approved.",
    });
  });

  it.for(["Approve", "Reject…"])("a hire with no issue: %s", async (button, test) => {
    const office = await openOffice(test, store, paperclip());
    const { ann, company } = office;
    const ceo = await company.createAgent({ name: "CEO", role: "ceo", adapter: "claude_local" });
    await company.request("PATCH", `/companies/${company.id}`, { requireBoardApprovalForNewAgents: true });
    await ceo.setScript({
      firstRun: asks.askToHire("Analyst", {
        capabilities: "Market research",
        adapterConfig: { env: { LEDGER: "plain-value" } },
      }),
    });
    await company.createIssue({ assigneeAgentId: ceo.id });
    const dm = await office.dmOf(ann, "CEO wants to hire Analyst");
    expect(office.read(dm)).toMatch(/Market research.*Rejecting ends the agent Analyst/s);
    expect(JSON.stringify(dm)).not.toContain("plain-value");
    await office.atRest();
    await ceo.setScript("idle");

    if (button === "Approve") await ann.click(dm, button);
    else
      await office.fill(ann, dm, button, { note: "Not this quarter." }).then(() => waitOutPaperclip(office));
    await office.showing(dm, "A run of CEO began.");
    const { wakeReason } = await office.until(async () => (await ceo.recordedRuns())[1]);
    expect(wakeReason).toContain(button === "Approve" ? "approval_approved" : "Not this quarter.");
    const names = (await company.request("GET", `/companies/${company.id}/agents`)).map(
      ({ name }: { name: string }) => name,
    );
    expect(names.includes("Analyst")).toBe(button === "Approve");
  });

  it("work handed to a person is sent back, handed over again, and approved", async (test) => {
    const office = await openOffice(test, store, paperclip());
    const owner = await keyOwnerOf(office);
    const person =
      mode === "authenticated" ? office.slack.addUser({ name: "Ada", email: owner.email }) : office.ann;
    const { agent, issue } = await office.asking(asks.handToPerson("Ready: see the preview.", owner.id));
    const dm = await office.dmOf(person, "Ready: see the preview.");
    await agent.setScript(asks.handToPerson("Fixed the typo.", owner.id));
    await office.fill(person, dm, "Send back…", { note: "There is a typo, see https://example.com/a" });
    expect(await office.nextPrompt(agent)).toContain("There is a typo, see https://example.com/a");
    await office.showing(dm, "A run of Backend began.");

    const again = await office.dmOf(person, "Fixed the typo.");
    await office.atRest();
    await person.click(again, "Approve");
    await office.until(async () => (await office.company.issue(issue.id)).status === "done");
    expect((await office.company.comments(issue.id)).at(-1).body).toBe(
      `\`${person.name}\`, in Slack, approved.`,
    );
    expect(office.bob.dms().length > 0).toBe(mode === "local_trusted");
  });

  it("a review stage is decided as its participant's, one stage at a time", async (test) => {
    const office = await openOffice(test, store, paperclip());
    const { id } = await keyOwnerOf(office);
    const finish = [
      { do: "checkout" } as const,
      { do: "status", status: "done", comment: "All tests pass." } as const,
    ];
    const { agent, issue } = await office.asking(finish, { executionPolicy: asks.reviewedBy(id, id) });
    const first = await office.dmOf(office.ann, "All tests pass.");
    await office.fill(office.ann, first, "Send back…", { note: "Add a test." });
    expect(await office.nextPrompt(agent)).toContain("Add a test.");
    await office.showing(first, " began.");

    const second = await office.dmOf(office.ann, "Finished.");
    const bobs = await office.dmOf(office.bob, "Finished.");
    await office.atRest();
    await Promise.all([office.ann.click(second, "Approve"), office.bob.click(bobs, "Approve")]);
    await office.showing(second, "approved.");
    await office.dmOf(office.ann, "Finished.");
    const { status, executionState } = await office.company.issue(issue.id);
    expect([status, executionState.completedStageIds.length, executionState.lastDecisionOutcome]).toEqual([
      "in_review",
      1,
      "approved",
    ]);
  });

  it("a review that nobody was asked for goes to the approvers", async (test) => {
    const office = await openOffice(test, store, paperclip());
    const { company, ann } = office;
    const agent = await company.createAgent({ name: "Backend", adapter: "claude_local", script: "finish" });
    const issue = await company.createIssue({ status: "backlog", assigneeAgentId: agent.id });
    await agent.pause();
    await company.updateIssue(issue.id, { status: "in_review" });
    await agent.resume();
    await office.turn();
    office.advance(MINUTE);
    const dm = await office.dmOf(ann, "It is in review, and nobody was asked");
    await office.fill(ann, dm, "Send back…", { note: "Nothing was done yet." });
    await office.until(async () =>
      (await agent.recordedRuns()).some(({ prompt }) => prompt?.includes("Nothing was done yet.")),
    );
    expect(office.writes()).toEqual(["stalled-review-decision"]);
  });

  it("a person's own task is theirs until agents have waited a day for it", async (test) => {
    const office = await openOffice(test, store, paperclip());
    const { company, ann } = office;
    const agent = await company.createAgent({ adapter: "claude_local", script: "finish" });
    const task = await company.createIssue({
      title: "Sign the contract",
      assigneeUserId: (await keyOwnerOf(office)).id,
    });
    const waiter = await company.createIssue({
      status: "blocked",
      assigneeAgentId: agent.id,
      blockedByIssueIds: [task.id],
    });
    await office.turn();
    expect(ann.dms()).toEqual([]);
    office.advance(DAY + MINUTE);
    const dm = await office.dmOf(ann, `${waiter.identifier} waits for this.`);
    expect(buttonsOf(dm)).toContain("Reassign…");
    await ann.click(dm, "Done");
    await office.until(async () => (await company.issue(waiter.id)).status === "done");
  });

  it("an agent that is blocked says why, and gets the reply", async (test) => {
    const office = await openOffice(test, store, paperclip());
    const { agent } = await office.asking(asks.markBlocked("I have no access to the ledger."));
    const dm = await office.dmOf(office.ann, "I have no access to the ledger.");
    expect(buttonsOf(dm)).toEqual(expect.arrayContaining(["Reply…", "Reassign…"]));
    await office.ann.click(dm, "Reply…");
    await office.ann.submit({ note: "You have it now." });
    expect(await office.nextPrompt(agent)).toContain("You have it now.");
    await office.toldInPrivate(office.ann, "Your words are on the issue.");
    await office.showing(dm, "Ann answered:");
    expect(office.read(dm)).toContain("You have it now.");
    expect(buttonsOf(dm)).not.toContain("Reply…");
  });

  it("a decision with effects is only linked, and ends when it is made in Paperclip", async (test) => {
    const office = await openOffice(test, store, paperclip());
    const { company } = office;
    await office.asking(asks.askForDecision("Move the launch?", "The owner is away."));
    const dm = await office.dmOf(office.ann, "The owner is away.");
    expect(buttonsOf(dm)).toEqual(["Ask…", "Open in Paperclip", "I'm on it"]);
    const [{ id }] = await company.request("GET", `/companies/${company.id}/decisions`);
    await company.request("POST", `/decisions/${id}/decide`, { optionId: "leave" });
    await office.showing(dm, "decided it in Paperclip.");
  });

  it("a project past its budget is raised, restarted, and stopped again with no incident", async (test) => {
    const office = await openOffice(test, store, paperclip());
    const { company, ann, bob } = office;
    const project = await company.createProject({ name: "Website" });
    await company.request(
      "POST",
      `/companies/${company.id}/budgets/policies`,
      asks.budgetOf("project", project.id, 50),
    );
    const script = asks.asksThenFinishes([{ do: "hang" }]);
    const agent = await company.createAgent({ name: "Backend", adapter: "claude_local", script });
    const issue = await company.createIssue({ projectId: project.id, assigneeAgentId: agent.id });
    await office.until(async () => (await agent.recordedRuns()).length > 0);
    const spend = () => company.spend(52, { agentId: agent.id, projectId: project.id });
    await spend();
    await office.atRest();
    const dm = await office.dmOf(ann, "Project Website has spent $52 of its $50");
    expect(office.read(dm)).toContain(`${issue.identifier} waits for this.`);
    expect(ann.dms()).toHaveLength(1);

    await bob.click(await office.dmOf(bob, "$52"), "Raise budget…");
    await bob.modal();
    expect(await office.fill(ann, dm, "Raise budget…", { amount: "52" })).toEqual({
      amount: "It must be more than the $52 already spent.",
    });
    await sweep(office.ctx);
    await ann.submit({ amount: "$100" });
    await office.showing(dm, "Website can run again. Kiki looks at its 1 open issue");
    await bob.submit({ amount: "60" });
    await office.toldInPrivate(bob, "This was already settled");
    await office.until(() =>
      sweep(office.ctx).then(async () => (await company.issue(issue.id)).status === "done"),
    );
    await office.atRest();
    expect((await agent.recordedRuns()).length).toBe(2);

    await spend();
    office.advance(MINUTE);
    const second = await office.dmOf(ann, "has spent $104 of its $100");
    await office.fill(ann, second, "Raise budget…", { amount: "1,000" });
    await office.showing(second, "can run again");
    const { policies } = await company.request("GET", `/companies/${company.id}/budgets/overview`);
    expect(policies).toMatchObject([{ amount: 100_000, paused: false }]);
  });
});

describe.concurrent("what is addressed to one user", () => {
  it("is answered only by the Slack member with that email", async (test) => {
    const office = await openOffice(test, store, authenticated);
    const owner = await keyOwnerOf(office);
    const ada = office.slack.addUser({ name: "Ada", email: owner.email });
    const { agent } = await office.asking(
      asks.askQuestions([asks.question("Ship it?", ["Yes", "No"])], { addresseeUserId: owner.id }),
    );
    const dm = await office.dmOf(ada, "Ship it?");
    for (const other of [office.ann, office.lee])
      await (await other.click(dm, "No")).reply("nothing was changed");
    expect(office.ann.dms()).toEqual([]);
    office.advance(61 * MINUTE);
    const deputys = await office.dmOf(office.dee, "For *Yes* or *No*, ask @Ada.");
    expect(buttonsOf(deputys)).toEqual(["Open in Paperclip"]);
    await (await office.dee.click(dm, "No")).reply("nothing was changed");
    expect(office.writes()).toEqual([]);
    await ada.click(dm, "Yes");
    expect(await office.nextPrompt(agent)).toContain("`Ada`, in Slack, answered");
  });

  it("goes to the colleague who stands in for that member, and the audit trail says so", async (test) => {
    const office = await openOffice(test, store, authenticated);
    const { mo, channel } = office;
    const owner = await keyOwnerOf(office);
    const ada = office.slack.addUser({ name: "Ada", email: owner.email });
    channel.members.add(ada.id);
    await ada.command("/kiki away", channel);
    await ada.submit({ "Away until": new Date(Date.now() + DAY), "Who stands in?": mo.id });
    await office.dmOf(mo, "stand in for");
    const { agent } = await office.asking(
      asks.askQuestions([asks.question("Ship it?", ["Yes", "No"])], { addresseeUserId: owner.id }),
    );
    await mo.click(await office.dmOf(mo, "Ship it?"), "Yes");
    expect(await office.nextPrompt(agent)).toContain("`Mo`, in Slack, answered");
    const [entry] = await office.audit();
    expect(entry).toMatchObject({ actor: mo.id, detail: expect.stringMatching(/standing in for Ada/i) });
    expect(entry?.detail.match(/standing in for/gi)).toHaveLength(1);
  });

  it("goes to the approvers if that member has left Slack", async (test) => {
    const office = await openOffice(test, store, authenticated);
    const owner = await keyOwnerOf(office);
    const ada = office.slack.addUser({ name: "Ada", email: owner.email });
    const issue = await office.company.createIssue({ status: "in_review", assigneeUserId: owner.id });
    ada.account.deactivated = true;
    await office.ann.click(await office.dmOf(office.ann, "whom Kiki cannot find in Slack"), "Approve");
    await office.until(async () => (await office.company.issue(issue.id)).status === "done");
  });

  it("is only linked where Kiki's key is another user's", async (test) => {
    const office = await openOffice(test, store, authenticated);
    const { company } = office;
    const { user } = await (await signUp(authenticated.url, "Cara")).request("GET", "/cli-auth/me");
    await company.request("PUT", `/admin/users/${user.id}/company-access`, { companyIds: [company.id] });
    const cara = office.slack.addUser({ name: "Cara", email: user.email });
    await office.asking(
      asks.askQuestions([asks.question("Ship it?", ["Yes", "No"])], { addresseeUserId: user.id }),
    );
    const question = await office.dmOf(cara, "Ship it?");
    await office.asking(
      [{ do: "status", status: "done", comment: "Ready." }],
      { executionPolicy: asks.reviewedBy(user.id) },
      { name: "Frontend" },
    );
    for (const dm of [question, await office.dmOf(cara, "Ready.")]) {
      expect(office.read(dm)).toContain("Paperclip takes this answer only from Cara");
      expect(buttonsOf(dm)).toEqual(["Ask…", "Open in Paperclip", "I'm on it"]);
    }
  });
});
