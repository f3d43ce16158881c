import { setTimeout as sleep } from "node:timers/promises";
import { expect, type TestContext } from "vitest";
import type { Store } from "../../db/database.ts";
import { readMirrorState, writeMirrorState } from "../../src/board/mirror.ts";
import type { CompanyContext } from "../../src/context.ts";
import { sweep } from "../../src/reaper/sweep.ts";
import { createSteering } from "../../src/steering/loop.ts";
import { openOffice } from "../requests/office.ts";
import { eventually } from "../sandbox/eventually.ts";
import type { AgentOptions } from "../sandbox/paperclip/agent.ts";
import type { Company } from "../sandbox/paperclip/company.ts";
import type { Json } from "../sandbox/paperclip/request.ts";
import type { PaperclipAddress } from "../sandbox/paperclip/server.ts";
import type { Message, Person } from "../sandbox/slack/index.ts";

const CLEARING_UP_MS = 6000;
const SHORT_RUN_MS = 15_000;
const PATIENTLY = { timeout: 240_000, interval: 1000 };

/** A sweep can read an issue just before its agent closes it, and its history just after. */
export const ENDED_WELL = /It (?:is done|has made progress).*Was:/s;

export async function kikiComments(company: Company, issue: { id: string }) {
  return (await company.comments(issue.id)).filter(({ body }) => body.startsWith("Kiki"));
}

/** For a clock that has jumped: Kiki is to take the time between as watched, which it otherwise would not. */
export async function watchedAllAlong(ctx: CompanyContext): Promise<void> {
  const state = await readMirrorState(ctx);
  if (state.polledAt && !state.failure) await writeMirrorState(ctx, state, { polledAt: ctx.now() });
}

/** A real company, and a Kiki in this process that hears Slack's clicks and sweeps on the test's clock. */
export async function realBench(t: TestContext, paperclip: PaperclipAddress, store: Store, reaper = {}) {
  const office = await openOffice(t, store, paperclip, {
    // Once the clock has moved, every run of Paperclip's would look hung.
    reaper: { hungAfter: "3000d", cooldown: "300d", ...reaper },
    notices: { missingAfter: false, maxPerHour: 100, remindAfter: "300d" },
  });
  const { ctx, company, slack, lee: lead, read } = office;
  await office.deliver();
  // Paperclip works in real time, so an order cannot wait for the test's next turn.
  const steering = createSteering(ctx);
  ctx.wakeCourier = () => steering.wake();
  t.onTestFinished(() => steering.stop());

  async function turn(): Promise<void> {
    await watchedAllAlong(ctx);
    await sweep(ctx);
    await office.deliver();
    expect(slack.refusals).toEqual([]);
  }

  /** Paperclip takes some seconds to follow a run up. On a clock that jumps, they would look like a stall. */
  async function clearedUp(): Promise<void> {
    const latestRuns = () =>
      company.request<Json[]>("GET", `/companies/${company.id}/heartbeat-runs?limit=20`);
    // A young run may end in the middle of the sweep.
    const mayEndNow = ({ status, startedAt }: Json) =>
      status === "running" && Date.now() < Date.parse(startedAt) + SHORT_RUN_MS;
    const deadline = Date.now() + SHORT_RUN_MS;
    let runs = await latestRuns();
    while (runs.some(mayEndNow) && Date.now() < deadline) runs = await sleep(500).then(latestRuns);
    const lastEnd = Math.max(0, ...runs.map(({ finishedAt }) => Date.parse(finishedAt) || 0));
    await sleep(Math.max(0, lastEnd + CLEARING_UP_MS - Date.now()));
  }

  /** Sweeps, each `step` later than the last, until `reached`. */
  function until<T>(reached: () => T | Promise<T>, step = 0) {
    const check = async () => {
      if (step > 0) await clearedUp();
      office.advance(step);
      await turn();
      return reached();
    };
    return eventually(check, { ...PATIENTLY, what: String(reached) });
  }

  const waitFor = <T>(check: () => T | Promise<T>) =>
    eventually(check, { ...PATIENTLY, what: String(check) });

  /** Throws with the statuses, so that a wait which gives up says what they were. */
  async function allAre(wanted: string, issues: { id: string }[]): Promise<true> {
    const now = await Promise.all(issues.map(({ id }) => company.issue(id)));
    if (now.every(({ status }) => status === wanted)) return true;
    throw new Error(now.map(({ title, status }) => `${title} is ${status}`).join(", "));
  }

  /** Sweeps until one of the lead's DMs shows this. */
  function dmShowing(text: RegExp, step = 0): Promise<Message> {
    return until(() => {
      const dm = lead.dms().find((each) => text.test(read(each)));
      if (!dm) throw new Error(`no DM shows ${text}: ${JSON.stringify(lead.dms().map(read))}`);
      return dm;
    }, step);
  }

  /** Presses a button, fills in its form if there are `entries`, and returns what the lead is told in private. */
  async function press(message: Message, button: string, entries?: Parameters<Person["submit"]>[0]) {
    const [before, dmsBefore] = [lead.ephemerals().length, lead.dms().length];
    const answeredByDm = () =>
      lead
        .dms()
        .slice(dmsBefore)
        .find((dm) => /^order|^press/.test(String(dm.metadata?.event_payload.kiki_key)));
    await lead.click(message, button);
    if (entries) {
      await waitFor(async () => !/Looking up|Fetching/.test(read(await lead.modal())));
      await lead.submit(entries);
    }
    const reply = await waitFor(async () => lead.ephemerals()[before] ?? office.deliver().then(answeredByDm));
    return reply;
  }

  async function type(line: string, person = lead) {
    const before = person.ephemerals().length;
    await person.command(line, office.channel);
    const reply = await waitFor(() => person.ephemerals()[before]);
    return reply;
  }

  return {
    ...office,
    ...{ lead, turn, until, waitFor, dmShowing, press, type, pollRequests: office.turn },
    comments: (issue: { id: string }) => kikiComments(company, issue),
    untilDone: (...issues: { id: string }[]) => until(() => allAre("done", issues)),
    /**
     * Paperclip blocks the issues of an agent that cannot run, from a list that can be seconds old.
     * So it would also block one that was reassigned, and even finished, meanwhile.
     */
    blockedByPaperclip: (...issues: { id: string }[]) => waitFor(() => allAre("blocked", issues)),
    /** An agent with an issue on which its first run has ended, or with `midRun` has begun. */
    async assign({ midRun = false, ...options }: AgentOptions = {}, fields = {}) {
      const agent = await company.createAgent(options);
      const issue = await company.createIssue({ assigneeAgentId: agent.id, ...fields });
      await waitFor(async () =>
        midRun ? (await agent.recordedRuns())[0] : (await company.runs(issue.id))[0]?.finishedAt,
      );
      // On a clock that jumps, the moment in which Paperclip clears up after a run would look like a stall.
      await waitFor(async () => (await company.issue(issue.id)).executionBlocker?.recoveryActionId !== null);
      return { agent, issue };
    },
  };
}

/** Throws if there is none yet. */
export function firstDm(person: Person): Message {
  const [dm] = person.dms();
  if (!dm) throw new Error("No DM has come");
  return dm;
}
