import type { TestContext } from "vitest";
import type { Store } from "../../db/database.ts";
import { readMirrorState, writeMirrorState } from "../../src/board/mirror.ts";
import type { CompanyContext } from "../../src/context.ts";
import { sweep } from "../../src/reaper/sweep.ts";
import { eventually } from "../sandbox/eventually.ts";
import type { AgentOptions } from "../sandbox/paperclip/agent.ts";
import { type Company, createCompany } from "../sandbox/paperclip/company.ts";
import type { PaperclipAddress } from "../sandbox/paperclip/server.ts";
import { startProxy } from "../sandbox/proxy.ts";
import { type Message, type Person, startSlack } from "../sandbox/slack/index.ts";
import { testContext } from "../support/context.ts";

export async function kikiComments(company: Company, issue: { id: string }) {
  return (await company.comments(issue.id)).filter(({ body }) => body.startsWith("Kiki"));
}

/** For a clock that has jumped: Kiki is to take the time between as watched, which it otherwise would not. */
export async function watchedAllAlong(ctx: CompanyContext): Promise<void> {
  const state = await readMirrorState(ctx);
  if (state.polledAt && !state.failure) await writeMirrorState(ctx, state, { polledAt: ctx.now() });
}

/** A real company, and a reaper in this process whose clock the test moves. */
export async function realBench(t: TestContext, paperclip: PaperclipAddress, store: Store, reaper = {}) {
  const [company, slack, proxy] = await Promise.all([
    createCompany(paperclip),
    startSlack(),
    startProxy(paperclip.url),
  ]);
  t.onTestFinished(async () => void (await Promise.all([company.dispose(), slack.stop(), proxy.stop()])));
  const lead = slack.addUser();
  const channel = slack.addChannel({ name: "agent-ops", members: [lead] });
  // Once the clock has moved, every run of Paperclip's would look hung.
  const settings = {
    company: company.name,
    channel: channel.id,
    leads: [lead.id],
    reaper: { hungAfter: "3000d", ...reaper },
  };
  const kiki = await testContext({ store, slack, settings, paperclipUrl: proxy.url });

  async function turn(): Promise<void> {
    await watchedAllAlong(kiki.ctx);
    await sweep(kiki.ctx);
    await kiki.deliver();
  }
  return {
    ...kiki,
    company,
    slack,
    proxy,
    lead,
    channel,
    turn,
    comments: (issue: { id: string }) => kikiComments(company, issue),
    /** Sweeps, each `step` later than the last, until `reached`. */
    until<T>(reached: () => T | Promise<T>, step = 0) {
      const check = async () => {
        kiki.advance(step);
        await turn();
        return reached();
      };
      return eventually(check, { timeout: 500_000, interval: 1500, what: String(reached) });
    },
    /** An agent with an issue on which its first run has ended. */
    async assign(options: AgentOptions = {}, fields = {}) {
      const agent = await company.createAgent(options);
      const issue = await company.createIssue({ assigneeAgentId: agent.id, ...fields });
      await eventually(
        async () => {
          const runs = await company.runs(issue.id);
          return runs.length > 0 && runs.every(({ finishedAt }) => finishedAt);
        },
        { timeout: 150_000, interval: 500 },
      );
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
