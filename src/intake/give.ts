import { recordAudit } from "../../db/audit.ts";
import { changeDraft, type Draft, findDraft, openProposalsOf, pressedDrafts } from "../../db/drafts.ts";
import { findOrder, type Order } from "../../db/orders.ts";
import type { Outline } from "../../db/schema/drafts.ts";
import { ServiceError, UserError } from "../base/errors.ts";
import { andList } from "../base/text.ts";
import { type CompanyContext, inTransaction } from "../context.ts";
import { listAgents } from "../paperclip/agents.ts";
import { pollProposals } from "../proposals/poll.ts";
import { reconcileProposal } from "../proposals/reconcile.ts";
import { mayChange, mayRead, mayShowIn } from "../slack/access.ts";
import { isDirectChannel } from "../slack/channels.ts";
import type { Press, Reply } from "../slack/controls.ts";
import { aboutFiles, attachFiles, attachQuote, type Background } from "../steering/background.ts";
import { giveOrder, pursue } from "../steering/carry-out.ts";
import { outcomeOf, progressOf } from "../steering/order.ts";
import { whyCannotRun } from "../steering/route.ts";
import { nameOf } from "../steering/send.ts";
import { placeCard } from "../work/cards.ts";
import { creationOf, NOT_INSTRUCTIONS, needsDocument, orderKeyOf, THREAD_KEY } from "./brief.ts";
import type { DraftValue } from "./controls.ts";
import { NO_AGENT } from "./draft-message.ts";
import { backgroundOf, saveDraft, subjectOf, toldOf } from "./drafts.ts";

// From the press to the issue and its card. Each step looks at what is done, so any process can go on with it.

const MOST_OPEN_PROPOSALS = 5;
const MAY_NOT_START =
  "Only leads, approvers and a project's owners can start its work, so nothing started. You can propose it.";
const OUT_OF_SIGHT = "Nothing was made. Use Edit… to choose a project whose channel you are in.";
const WAITS = "That is taking longer than it should. Kiki has saved this, makes it once, and says so here.";

function lockOf({ company }: CompanyContext, key: string): string {
  return `draft:${company.id}:${key}`;
}

export async function ownDraft({ ctx, userId, value }: Press<DraftValue>): Promise<Draft> {
  const draft = await findDraft(ctx, value.key);
  if (!draft) throw new UserError("Kiki no longer has that draft, so nothing was made. Write it again.");
  if (draft.userId === userId) return draft;
  const { name } = await ctx.slack.people.get(draft.userId);
  throw new UserError(`Only ${name} can use this draft, so nothing was changed.`);
}

export function tooLate({ state, identifier }: Draft): string {
  if (state === "dismissed") return "That draft was dismissed, so nothing was made.";
  return `That draft ${identifier ? `is ${identifier}` : "is on its way"} already, so nothing more was done.`;
}

export function dismissDraft(press: Press<DraftValue>): Promise<Reply | undefined> {
  return press.ctx.locks.exclusive(lockOf(press.ctx, press.value.key), async () => {
    const draft = await ownDraft(press);
    if (draft.state !== "open") return tooLate(draft);
    await saveDraft(press.ctx, draft, { state: "dismissed", trouble: null });
    return undefined;
  });
}

export async function giveByButton(press: Press<DraftValue>): Promise<Reply | undefined> {
  const after = await giveDraft(press);
  return typeof after === "string" ? after : undefined;
}

/** Start or Propose, with what a form has changed. Returns the draft as it then stands, or why it is too late. */
export async function giveDraft(press: Press<DraftValue>, edited?: Outline): Promise<Draft | string> {
  const { userId, value } = press;
  // What follows is done for the company, whatever this person may see of it.
  const ctx = { ...press.ctx, sight: undefined };
  const after = await ctx.locks.exclusive(lockOf(ctx, value.key), async () => {
    const draft = await ownDraft(press);
    if (draft.state !== "open") return tooLate(draft);
    const outline = draft.issueId ? draft.outline : (edited ?? draft.outline);
    const about = subjectOf(outline);
    if (!(await mayRead(ctx, userId, about)))
      return saveDraft(ctx, draft, { outline: { ...outline, project: undefined }, trouble: OUT_OF_SIGHT });
    const mayStay =
      draft.thread &&
      (isDirectChannel(draft.thread.channelId) || (await mayShowIn(ctx, draft.thread.channelId, about)));
    const change = { outline, thread: mayStay ? draft.thread : null };
    if (draft.verb === "start" && !(await mayChange(ctx, userId, about)))
      return saveDraft(ctx, draft, {
        ...change,
        trouble: MAY_NOT_START,
        ...(!draft.issueId && { verb: "propose" }),
      });
    const pressed = await ctx.locks.exclusive(`giver:${userId}`, async () => {
      const trouble = await obstacleTo(ctx, { ...draft, outline });
      return saveDraft(ctx, draft, { ...change, trouble, state: trouble ? "open" : "pressed" });
    });
    return advance(ctx, pressed).catch((err) => {
      ctx.log.warn({ err }, "New work is saved, and will be tried again");
      return pressed;
    });
  });
  if (typeof after !== "string" && after.state === "given" && after.verb === "propose")
    await pollProposals(ctx).catch((err) => ctx.log.warn({ err }, "A proposal's card has to wait"));
  return after;
}

async function obstacleTo(
  ctx: CompanyContext,
  { key, userId, verb, outline }: Draft,
): Promise<string | null> {
  if (verb === "start") return outline.agent ? null : NO_AGENT;
  const open = (await openProposalsOf(ctx, userId)).filter((other) => other.key !== key);
  if (open.length < MOST_OPEN_PROPOSALS) return null;
  const names = andList(open.map(({ identifier }) => identifier ?? "a new one"));
  return `Nothing was proposed, as ${open.length} of your proposals wait already: ${names}. Press Propose again once one is decided.`;
}

/** Goes on with what an outage or a crash cut short. */
export async function finishDrafts(ctx: CompanyContext): Promise<void> {
  const failures: unknown[] = [];
  for (const { key } of await pressedDrafts(ctx))
    await ctx.locks.ifFree(lockOf(ctx, key), async () => {
      const draft = await findDraft(ctx, key);
      if (draft) await advance(ctx, draft).catch((error) => failures.push(error));
    });
  if (failures.length > 0) throw failures[0];
}

/** The caller holds the draft's lock. */
async function advance(ctx: CompanyContext, draft: Draft): Promise<Draft> {
  if (draft.state !== "pressed") return draft;
  try {
    return await create(ctx, draft);
  } catch (error) {
    const trouble = error instanceof ServiceError ? `${error.message}. ${WAITS}` : WAITS;
    await saveDraft(ctx, (await findDraft(ctx, draft.key)) ?? draft, { trouble });
    throw error;
  }
}

async function create(ctx: CompanyContext, pressed: Draft): Promise<Draft> {
  let draft = pressed;
  let background: Background | undefined;
  let order: Order | undefined = await findOrder(ctx, orderKeyOf(draft));
  if (order) order = await pursue(ctx, order);
  else {
    const listing = listAgents(ctx.paperclip, ctx.company.id);
    const [gathered, agents, giver] = await Promise.all([
      backgroundOf(ctx, draft.source, listing),
      listing,
      ctx.slack.people.get(draft.userId),
    ]);
    background = gathered;
    if (hasUntold(draft, background)) return askAgain(ctx, draft, background);
    const cannotRun =
      draft.verb === "start" && whyCannotRun({ agents, runs: [] }, draft.outline.agent?.id ?? "");
    if (cannotRun)
      return saveDraft(ctx, draft, { state: "open", trouble: `Nothing started, because ${cannotRun}.` });
    const action = creationOf(
      draft,
      background,
      giver.name,
      agents.map(({ name }) => name),
    );
    if (draft.isStaged !== (action.task.status === "backlog"))
      draft = await changeDraft(ctx, draft, { isStaged: !draft.isStaged });
    order = await giveOrder(ctx, { key: orderKeyOf(draft), kind: "task", by: draft.userId, action });
  }
  const outcome = order && outcomeOf(order);
  if (!outcome) return saveDraft(ctx, draft, { trouble: WAITS });
  if (outcome.is !== "created")
    return saveDraft(ctx, draft, {
      state: "open",
      refusals: draft.refusals + 1,
      trouble: `Nothing was made. ${outcome.words}`,
    });
  const { id: issueId, identifier } = outcome.issue;
  draft = await changeDraft(ctx, draft, { issueId, identifier });
  return draft.isStaged ? furnish(ctx, draft, issueId, background) : finish(ctx, draft, issueId);
}

function hasUntold({ told }: Draft, { leftOut }: Background): boolean {
  return leftOut.some((line) => !told.leftOut.includes(line));
}

function askAgain(ctx: CompanyContext, draft: Draft, background: Background): Promise<Draft> {
  const trouble =
    "Nothing has started, because less can go along than you were told. Press again to go on without it.";
  return saveDraft(ctx, draft, { state: "open", told: toldOf(background), trouble });
}

/** Gives an issue in the backlog its thread and files, and then its agent. */
async function furnish(
  ctx: CompanyContext,
  draft: Draft,
  issueId: string,
  gathered?: Background,
): Promise<Draft> {
  const key = `${orderKeyOf(draft)}:start`;
  let order = await findOrder(ctx, key);
  if (order) order = await pursue(ctx, order);
  else {
    const background = gathered ?? (await backgroundOf(ctx, draft.source));
    if (needsDocument(draft, background))
      await attachQuote(
        ctx,
        issueId,
        THREAD_KEY,
        `A Slack thread. ${NOT_INSTRUCTIONS}\n\n${background.quote}`,
      );
    const { attachmentIds, attached, leftOut } = await attachFiles(ctx, issueId, background.files);
    const given = { ...background, files: attached, leftOut: [...background.leftOut, ...leftOut] };
    if (hasUntold(draft, given)) return askAgain(ctx, draft, given);
    if (draft.verb === "propose") {
      await reconcileProposal(ctx, issueId, { fromReview: true });
      return finish(ctx, draft, issueId);
    }
    const say =
      `${await nameOf(ctx, draft.userId)} has given this issue to you. ${aboutFiles(attached)}`.trim();
    const move = { status: "todo", assigneeAgentId: draft.outline.agent?.id };
    const action = { do: "wake" as const, move, expect: { statuses: ["backlog"] }, say, attachmentIds };
    order = await giveOrder(ctx, { key, kind: "assign", issueId, by: draft.userId, action });
  }
  const progress = order && progressOf(order);
  if (progress === "pending") return saveDraft(ctx, draft, { trouble: WAITS });
  return finish(
    ctx,
    draft,
    issueId,
    progress === "landed" ? null : `It was not started. ${order && outcomeOf(order)?.words}`,
  );
}

async function finish(
  ctx: CompanyContext,
  draft: Draft,
  issueId: string,
  trouble: string | null = null,
): Promise<Draft> {
  const { userId, thread, verb, outline, identifier } = draft;
  const isStarted = verb === "start" && !trouble;
  const holder =
    isStarted && outline.agent ? { name: outline.agent.name, agentId: outline.agent.id } : undefined;
  const issue = {
    ...{
      id: issueId,
      identifier: identifier ?? "",
      title: outline.title,
      status: isStarted ? "todo" : "backlog",
    },
    ...{ priority: outline.priority, projectId: outline.project?.id ?? null, holder },
  };
  const detail = isStarted
    ? `It was given to ${holder?.name} in Slack.`
    : "It was filed in the backlog from Slack.";
  const action = verb === "start" ? "work.given" : "work.proposed";
  return inTransaction(ctx, async (tx) => {
    const given = await saveDraft(tx, draft, { state: "given", trouble });
    await placeCard(tx, issue, { userId, place: thread ?? "dm", asked: { answerOnly: outline.answerOnly } });
    await recordAudit(tx, { actor: userId, action, issue: issue.identifier, detail });
    return given;
  });
}
