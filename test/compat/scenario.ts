import assert from "node:assert/strict";
import postgres from "postgres";
import { eventually } from "../sandbox/eventually.ts";
import { type RunningKiki, runKiki, startKiki } from "../sandbox/kiki-process.ts";
import * as asks from "../sandbox/paperclip/asks.ts";
import { type Company, createCompany } from "../sandbox/paperclip/company.ts";
import { startPaperclip } from "../sandbox/paperclip/server.ts";
import { type Channel, type Person, shownText, startSlack } from "../sandbox/slack/index.ts";

/** More than fit on a page of Paperclip's list. */
const RESTING_ISSUES = 1100;
const PATIENTLY = { timeout: 150_000, interval: 400 };

export const PARTS = ["doctor", "proposal", "stall", "question", "directive"] as const;

export interface Played {
  /** By part, why it failed. */
  failures: Partial<Record<(typeof PARTS)[number] | "log", string>>;
  /** As `kiki doctor` names it. */
  lacks: string;
}

interface Office {
  company: Company;
  lead: Person;
  channel: Channel;
}

/** Plays one short day on a release. The parts run side by side, and each is judged by what Paperclip holds. */
export async function playOn(release: string, entry?: string): Promise<Played> {
  const [paperclip, slack] = await Promise.all([
    startPaperclip({ release }),
    startSlack({ triggerMs: 60_000 }),
  ]);
  let kiki: RunningKiki | undefined;
  try {
    const company = await createCompany(paperclip);
    const lead = slack.addUser();
    const channel = slack.addChannel({ members: [lead] });
    const office = { company, lead, channel };
    const owner = await company.createAgent({ name: "Product Owner" });
    await addRestingIssues(paperclip.databaseUrl, company);
    const settings = {
      ...{ company: company.name, channel: channel.id, leads: [lead.id], digest: false },
      proposals: { from: [owner.name], every: "2s" },
      requests: { every: "2s" },
      reaper: { every: "2s", silentAfter: "5s", hungAfter: "20s", limit: 1 },
    };
    const options = {
      config: { companies: [settings] },
      env: { PAPERCLIP_URL: paperclip.url, ...slack.env },
      entry,
    };

    const played: Played = { failures: {}, lacks: "" };
    const play = (part: keyof Played["failures"], run: () => Promise<unknown>): Promise<unknown> =>
      run().catch((error) => {
        played.failures[part] = error.message;
      });
    await play("doctor", async () => {
      const { code, stdout } = await runKiki(["doctor"], options);
      played.lacks = stdout.match(/this Paperclip lacks (.*)\. Kiki/)?.[1] ?? "";
      assert.ok(
        code === 0 && stdout.includes(`sees ${RESTING_ISSUES.toLocaleString("en")} open issues`),
        stdout,
      );
    });
    kiki = await startKiki(options);
    await Promise.all([
      play("proposal", async () => approve(office, await owner.propose({ title: "Fix checkout rounding" }))),
      play("stall", () => stall(office)),
      // One person can have only one form open.
      play("directive", () => giveRule(office)).then(() =>
        play("question", () => answer(office, played.lacks)),
      ),
    ]);
    // Paperclip refused a call, or sent what Kiki cannot read.
    const complaints = kiki.logs.filter(({ level }) => /^(warn|error|fatal|[456]0)$/.test(String(level)));
    if (complaints.length > 0) played.failures.log = JSON.stringify(complaints.slice(0, 3));
    return played;
  } finally {
    await kiki?.kill();
    await Promise.all([paperclip.stop(), slack.stop()]);
  }
}

async function addRestingIssues(databaseUrl: string, { id, issuePrefix }: Company): Promise<void> {
  const sql = postgres(databaseUrl, { max: 1 });
  await sql`
    insert into issues (company_id, title, status, issue_number, identifier, created_at, updated_at)
    select ${id}, 'Some day ' || n, 'todo', n, ${issuePrefix}::text || '-' || n, now() - interval '1 hour', now() - interval '1 hour'
    from generate_series(1, ${RESTING_ISSUES}::int) n`;
  await sql`update companies set issue_counter = ${RESTING_ISSUES} where id = ${id}`;
  await sql`analyze`.finally(() => sql.end());
}

function until<T>(what: string, check: () => T | Promise<T>) {
  return eventually(check, { ...PATIENTLY, what });
}

function dmWith(lead: Person, text: string) {
  return until(`a DM with "${text}"`, () => {
    const found = lead.dms().find((dm) => shownText(dm).includes(text));
    return found ?? assert.fail(`the DMs are ${JSON.stringify(lead.dms().map((dm) => shownText(dm)))}`);
  });
}

function untilStatus(company: Company, issue: { id: string }, status: string) {
  return until(`the issue to be ${status}`, async () => (await company.issue(issue.id)).status === status);
}

async function approve({ company, lead, channel }: Office, proposal: { id: string; title: string }) {
  const card = await until("the card", () =>
    channel.messages().find((one) => shownText(one).includes(proposal.title)),
  );
  await lead.react(card, "white_check_mark");
  await untilStatus(company, proposal, "todo");
  await until("the card to say so", () => shownText(card).includes("Approved"));
}

/** A nudge cures one stall. Another does not yield, and reaches the lead, as does a run that hangs. */
async function stall({ company, lead }: Office) {
  const idler = await company.createAgent({ name: "Idler", script: "idle-until-nudged" });
  const sleeper = await company.createAgent({ name: "Sleeper", script: "idle" });
  const hanger = await company.createAgent({ name: "Hanger", script: "hang" });
  await company.createIssue({ assigneeAgentId: hanger.id });
  const cured = await company.createIssue({ assigneeAgentId: idler.id });
  const stuck = await company.createIssue({ assigneeAgentId: sleeper.id });
  await untilStatus(company, cured, "done");
  await dmWith(lead, stuck.identifier);
  await dmWith(lead, "Hanger's run");
  assert.ok(
    (await sleeper.recordedRuns()).some(({ nudged }) => nudged),
    "The lead was told before any nudge",
  );
}

/** Where agents have no questions, they hand the issue to a person and ask in a comment. */
async function answer({ company, lead }: Office, lacks: string) {
  const canAsk = !lacks.includes("questions");
  const words = "What is the deadline?";
  const steps = canAsk
    ? asks.askQuestions([asks.question(words, ["Friday", "Monday"])])
    : asks.handToPerson(words);
  const agent = await company.createAgent({ name: "Asker", script: asks.asksThenFinishes(steps) });
  const issue = await company.createIssue({ assigneeAgentId: agent.id });
  await lead.click(await dmWith(lead, words), canAsk ? "Monday" : "Send back…");
  if (!canAsk) {
    await lead.modal();
    await lead.submit({ note: "Monday" });
  }
  await untilStatus(company, issue, "done");
  if (!canAsk) return assert.match(JSON.stringify(await company.comments(issue.id)), /Monday/);
  const [{ result }] = await company.request("GET", `/issues/${issue.id}/interactions`);
  assert.deepEqual(result.answers[0].optionIds, ["id2"]);
}

async function giveRule({ company, lead }: Office) {
  const rule = "Name a branch after its issue.";
  const agent = await company.createAgent({ name: "Builder", adapter: "claude_local", script: "finish" });
  const asked = await lead.command("/kiki profile");
  await lead.click(await asked.reply(/./), "Add a rule…");
  await lead.modal();
  await lead.submit({ Rule: rule });
  const file = `/agents/${agent.id}/instructions-bundle/file?path=AGENTS.md`;
  await until("the rule to be written", async () =>
    (await company.request("GET", file)).content.includes(rule),
  );
  await company.createIssue({ assigneeAgentId: agent.id });
  const run = await until("Builder's run", async () => (await agent.recordedRuns())[0]);
  assert.ok(run.instructions?.includes(rule), "The run was not given the rule");
}
