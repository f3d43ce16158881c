import { inject, type TestContext } from "vitest";
import { listAudit } from "../../db/audit.ts";
import type { Store } from "../../db/database.ts";
import { maintainProjects } from "../../src/maintenance/maintain.ts";
import { findMissedReactions } from "../../src/proposals/missed-reactions.ts";
import { pollProposals } from "../../src/proposals/poll.ts";
import { redrawProposal } from "../../src/proposals/questions.ts";
import { onReaction } from "../../src/proposals/reactions.ts";
import { adoptMessages } from "../../src/slack/adopt-messages.ts";
import type { Press } from "../../src/slack/controls.ts";
import { followWork } from "../../src/work/poll.ts";
import { eventually, eventuallyPasses } from "../sandbox/eventually.ts";
import type { AgentOptions } from "../sandbox/paperclip/agent.ts";
import { createCompany } from "../sandbox/paperclip/company.ts";
import { startProxy } from "../sandbox/proxy.ts";
import { findControl } from "../sandbox/slack/controls.ts";
import { type Message, type Person, shownText, startSlack } from "../sandbox/slack/index.ts";
import { testContext } from "../support/context.ts";
import { press } from "../support/press.ts";

interface Issue {
  id: string;
  identifier: string;
}

/** For what takes an agent's run, or many calls, on a loaded machine. */
export const PATIENTLY = { timeout: 180_000, interval: 500 };

export interface BoardOptions {
  po?: AgentOptions;
  proposals?: Record<string, unknown>;
  /** Puts the project under maintenance, with these settings. */
  maintenance?: Record<string, unknown>;
}

/** A company on the real Paperclip with a PO and a project, behind a proxy, and a Slack with its people. */
export async function openBoard({ onTestFinished }: TestContext, options: BoardOptions = {}) {
  const paperclip = inject("paperclip");
  const [company, slack, proxy] = await Promise.all([
    createCompany(paperclip),
    startSlack({ triggerMs: 60_000 }),
    startProxy(paperclip.url),
  ]);
  onTestFinished(async () => void (await Promise.all([company.dispose(), slack.stop(), proxy.stop()])));
  const files = { "src/cart.ts": "export {};\n", "src/legacy.ts": "export {};\n", ".env": "A=1\n" };
  const project = await company.createProject({ name: "Website", files });
  const po = await company.createAgent({ name: "Product Owner", ...options.po });
  const [lead, approver, member] = [
    slack.addUser({ name: "Lead" }),
    slack.addUser({ name: "Approver" }),
    slack.addUser(),
  ];
  const channel = slack.addChannel({ name: "agent-ops", members: [lead, approver, member] });
  const review = { project: "Website", agent: po.name, schedule: "0 9 29 2 *", ...options.maintenance };
  const settings = {
    company: company.id,
    channel: "#agent-ops",
    leads: [lead.id],
    approvers: [lead.id, approver.id],
    timezone: "UTC",
    digest: false,
    signals: false,
    proposals: { from: [po.name], ...options.proposals },
    maintenance: options.maintenance ? [review] : [],
  };
  const cardsOf = (issue: Issue) =>
    channel.messages().filter(({ metadata }) => metadata?.event_payload.kiki_key === `card:${issue.id}`);
  return {
    ...{ company, slack, proxy, project, po, lead, approver, member, channel, settings, cardsOf },
    propose: (title: string, fields = {}) =>
      po.propose({ title, projectId: project.id, ...fields }) as Promise<Issue>,
    cardOf: (issue: Issue) =>
      eventually(() => cardsOf(issue)[0], { what: `the card of ${issue.identifier}` }),
    statusOf: async (issue: Issue) => (await company.issue(issue.id)).status,
    threadOf: (card: Message) => slack.thread(card).map((message) => shownText(message)),
  };
}

export type Board = Awaited<ReturnType<typeof openBoard>>;

/** Kiki's use cases in this process, one turn at a time. */
export async function kikiOn({ slack, settings, proxy }: Board, store: Store) {
  const kiki = await testContext({ store, slack, settings, paperclipUrl: proxy.url });
  const { ctx, deliver } = kiki;
  await adoptMessages(ctx);
  async function findReactions() {
    await findMissedReactions(ctx);
    await deliver();
  }
  return {
    ...kiki,
    findReactions,
    async poll() {
      await pollProposals(ctx);
      await deliver();
      await followWork(ctx, { redrawProposal });
      await deliver();
      await findReactions();
    },
    async maintain() {
      await maintainProjects(ctx);
      await deliver();
    },
    /** Adds the reaction, and hands Kiki its event. */
    async react(
      person: Person,
      card: Message,
      name: string,
      { isRedelivery = false, isTakenBack = false } = {},
    ) {
      await person.react(card, name, { deliveries: 0 });
      if (isTakenBack) person.unreact(card, name);
      await onReaction(ctx, {
        userId: person.id,
        name,
        channelId: card.channel,
        ts: card.ts,
        addedAt: new Date(),
        isRedelivery,
      });
      await deliver();
    },
    /** What the listener would pass on for this button or menu of the message. */
    pressOn(message: Message, label: string, person: Person, rest: Partial<Press<never>> = {}): Press<never> {
      const { block, control } = findControl(message, label);
      return press(ctx, person, JSON.parse(control.value ?? block.block_id ?? "").value as never, rest);
    },
    /** Oldest first, as "actor action". */
    async auditOf({ identifier }: Issue) {
      const entries = await listAudit(ctx.db, { companyId: ctx.company.id, issue: identifier });
      return entries.reverse().map(({ actor, action }) => `${actor} ${action}`);
    },
  };
}

/** A board on which Kiki has polled once. */
export async function watchedBoard(t: TestContext, store: Store, options?: BoardOptions) {
  const board = await openBoard(t, options);
  const kiki = await kikiOn(board, store);
  await kiki.poll();
  return {
    ...board,
    kiki,
    pollUntil: (check: () => unknown) => eventuallyPasses(() => kiki.poll().then(check), PATIENTLY),
    async carded(title: string, fields = {}) {
      const issue = await board.propose(title, fields);
      await kiki.poll();
      return { issue, card: await board.cardOf(issue) };
    },
  };
}
