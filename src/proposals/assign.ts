import { setTimeout as sleep } from "node:timers/promises";
import { UserError } from "../base/errors.ts";
import { SECOND } from "../base/time.ts";
import { pollBoard } from "../board/poll.ts";
import type { CompanyContext } from "../context.ts";
import { type Block, context, input, section } from "../slack/blocks.ts";
import { type Press, type Reply, select } from "../slack/controls.ts";
import { inline } from "../slack/text.ts";
import { agentOptions, rankAgents } from "./agent-menu.ts";
import { whilePending } from "./buttons.ts";
import { assignForm, type ProposalTarget } from "./controls.ts";
import { whereItIs } from "./intents.ts";
import { reconcileProposal, submitIntent } from "./reconcile.ts";

/** A run usually begins by then. If not, a poll sees it. */
const WAIT_FOR_RUN = SECOND;

/** Every agent, for lists and for companies with more agents than a card's menu holds. */
export async function openAssignForm({ ctx, value, openForm }: Press<ProposalTarget>): Promise<undefined> {
  const form = (blocks: Block[]): ReturnType<typeof assignForm.form> =>
    assignForm.form(ctx.company.id, value, { title: `Assign ${value.identifier}`, submit: "Assign", blocks });
  const replace = await openForm(form([section("Asking Paperclip which agents can run…")]));
  const blocks = await agentField(ctx).catch((err) => {
    ctx.log.warn({ err }, "Could not list the agents");
    return [section("Paperclip did not answer, so there is nobody to choose from. Try again in a moment.")];
  });
  await replace(form(blocks));
}

async function agentField(ctx: CompanyContext): Promise<Block[]> {
  await pollBoard(ctx);
  const options = agentOptions(await rankAgents(ctx));
  if (options.length === 0)
    return [section("No agent can run now. Resume or hire one in Paperclip, then try again.")];
  return [
    input("agent", "Agent", select("Choose an agent", options)),
    context("Assigning starts a run, and the card says when it has begun."),
  ];
}

/** Serves the card's menu and the form. */
export async function assignProposal({
  ctx,
  userId,
  value,
  choice,
  answers,
}: Press<ProposalTarget>): Promise<Reply | undefined> {
  const { issueId, round, textHash } = value;
  const agentId = choice ?? answers.agent;
  if (!agentId) throw new UserError("No agent was chosen, so nothing was changed.");
  const intent = { kind: "assign", round, textHash, agentId, userId } as const;
  const expected = { verdict: "approved", assigneeName: null, textHash } as const;
  const { wasSaved, proposal } = await submitIntent(ctx, issueId, intent, expected);
  if (proposal.assigneeAgentId === agentId) {
    if (proposal.startedAt) return undefined;
    await sleep(WAIT_FOR_RUN);
    await reconcileProposal(ctx, issueId).catch((err) =>
      ctx.log.warn({ err }, "Could not look for the run yet"),
    );
    return undefined;
  }
  const issue = inline(value.identifier);
  if (proposal.intent) return whilePending(proposal, userId, "assignment");
  if (proposal.textHash !== textHash)
    return `${issue} was not assigned, because its text has changed. Read the card again.`;
  return `${issue} was not assigned. ${wasSaved ? "The card's thread says why." : whereItIs(proposal)}`;
}
