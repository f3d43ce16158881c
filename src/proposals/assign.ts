import { setTimeout as sleep } from "node:timers/promises";
import { UserError } from "../base/errors.ts";
import { oneLine, plural } from "../base/text.ts";
import { SECOND } from "../base/time.ts";
import type { CompanyContext } from "../context.ts";
import { listAgents, unavailability } from "../paperclip/agents.ts";
import { countOpenIssues } from "../paperclip/issue-lists.ts";
import { type Block, context, input, option, section } from "../slack/blocks.ts";
import { type Press, type Reply, select } from "../slack/controls.ts";
import { inline } from "../slack/text.ts";
import { assignForm, type Target } from "./controls.ts";
import { whereItIs } from "./intents.ts";
import { reconcileProposal, submitIntent } from "./reconcile.ts";

/** A run usually begins by then. If not, a poll sees it. */
const WAIT_FOR_RUN = SECOND;

/** The picker is a form, not part of the card, so that the load it shows is that of this moment. */
export async function offerAgents({ ctx, value, openForm }: Press<Target>): Promise<undefined> {
  const form = (blocks: Block[]): ReturnType<typeof assignForm.form> =>
    assignForm.form(ctx.company.id, value, { title: `Assign ${value.identifier}`, submit: "Assign", blocks });
  const replace = await openForm(form([section("Asking Paperclip which agents can run…")]));
  const blocks = await picker(ctx).catch((err) => {
    ctx.log.warn({ err }, "Could not list the agents");
    return [section("Paperclip did not answer, so there is nobody to choose from. Try again in a moment.")];
  });
  await replace(form(blocks));
}

async function picker({ paperclip, company }: CompanyContext): Promise<Block[]> {
  const [agents, loads] = await Promise.all([
    listAgents(paperclip, company.id),
    countOpenIssues(paperclip, company.id),
  ]);
  const options = agents
    .filter((agent) => !unavailability(agent))
    .map((agent) => ({ ...agent, load: loads.get(agent.id) ?? 0 }))
    .sort((a, b) => a.load - b.load || a.name.localeCompare(b.name, "en", { numeric: true }))
    .map(({ id, name, load, status }) => {
      const state = { running: ", running now", error: ", last run failed" }[status] ?? "";
      return option(`${oneLine(name, 35)} · ${plural(load, "open issue")}${state}`, id);
    });
  if (options.length === 0)
    return [section("No agent can run now. Resume or hire one in Paperclip, then try again.")];
  return [
    input("agent", "Agent", select("Choose an agent", options)),
    context("Least busy first. Assigning starts a run, and the card says when it has begun."),
  ];
}

export async function assignAgent({
  ctx,
  userId,
  value,
  answers,
}: Press<Target>): Promise<Reply | undefined> {
  const { issueId, round, textHash } = value;
  const agentId = answers.agent;
  if (!agentId) throw new UserError("No agent was chosen, so nothing was changed.");
  const intent = { kind: "assign", round, textHash, agentId, userId } as const;
  const { wasSaved, proposal } = await submitIntent(ctx, issueId, intent, {
    verdict: "approved",
    assigneeName: null,
    textHash,
  });
  if (proposal.assigneeAgentId === agentId) {
    if (proposal.startedAt) return undefined;
    await sleep(WAIT_FOR_RUN);
    await reconcileProposal(ctx, issueId).catch((err) =>
      ctx.log.warn({ err }, "Could not look for the run yet"),
    );
    return undefined;
  }
  const issue = inline(value.identifier);
  if (proposal.intent) {
    return wasSaved
      ? `Your choice for ${issue} is saved. Kiki assigns it as soon as Paperclip answers.`
      : `Someone has just chosen an agent for ${issue}, so nothing was changed.`;
  }
  if (proposal.textHash !== textHash)
    return `${issue} was not assigned, because its text has changed. Read the card again.`;
  return `${issue} was not assigned. ${wasSaved ? "The card's thread says why." : whereItIs(proposal)}`;
}
