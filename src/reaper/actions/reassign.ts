import type * as types from "@slack/types";
import { findWatch } from "../../../db/reaper/watches.ts";
import { UserError } from "../../base/errors.ts";
import { listAgents, unavailability } from "../../paperclip/agents.ts";
import { type Block, input, option, section } from "../../slack/blocks.ts";
import { type Press, type Reply, select } from "../../slack/controls.ts";
import { issueLink } from "../../slack/issue-link.ts";
import { inline } from "../../slack/text.ts";
import { type IssueValue, reassignForm } from "../controls.ts";
import { makeAttempt } from "../ladder/attempt.ts";
import { issueHeading } from "../messages/issue.ts";
import { tend } from "../tend.ts";
import { act, creditLead, describeResult, requireIssue } from "./act.ts";

export async function openReassignForm({
  ctx,
  value,
  openForm,
}: Press<IssueValue>): Promise<Reply | undefined> {
  const watch = await findWatch(ctx, value.issueId);
  if (!watch) return "Kiki no longer watches that issue, so there is nothing to reassign.";
  const { agentId: from, identifier } = watch;
  const form = (...blocks: Block[]): types.ModalView =>
    reassignForm.form(ctx.company.id, { ...value, from }, { title: "Reassign", submit: "Reassign", blocks });
  // Slack gives a form 3 s to open, which a slow Paperclip would use up.
  const replace = await openForm(form(section("Looking up the agents that can run…")));
  const agents = (await listAgents(ctx.paperclip, ctx.company.id)).filter(
    (agent) => agent.id !== from && !unavailability(agent),
  );
  const options = agents
    .toSorted((a, b) => a.name.localeCompare(b.name))
    .map(({ id, name }) => option(name, id));
  const about = section(`Reassigning ${issueLink(ctx, identifier)} stops any live run on it.`);
  await replace(
    options.length > 0
      ? form(about, input("agent", "New assignee", select("Choose an agent", options)))
      : form(section("No other agent can run now.")),
  );
  return undefined;
}

export async function reassignIssue({
  ctx,
  userId,
  value,
  answers,
}: Press<IssueValue & { from: string }>): Promise<Reply> {
  if (!answers.agent) throw new UserError("No agent was chosen, so nothing was changed.");
  return act(ctx, async (board) => {
    const assessment = await requireIssue(ctx, board, value.issueId);
    const { facts, finding, diagnosis } = assessment;
    const refuse = async (why: string): Promise<Reply> => {
      await tend(ctx, board, value.issueId);
      return `${issueHeading(ctx, finding)}\nNot reassigned. ${inline(why, 700)}`;
    };
    const agent = board.agents.find(({ id }) => id === answers.agent);
    if (!agent || unavailability(agent)) return refuse("That agent cannot run any more.");
    // The comment would expire a question, or lift someone's block.
    const staysBlocked =
      facts.issue.status === "blocked" && (diagnosis.kind === "excused" || diagnosis.kind === "resting");
    if (diagnosis.kind === "unwatched" || diagnosis.kind === "waiting" || staysBlocked)
      return refuse(diagnosis.evidence);
    if (facts.issue.assigneeAgentId !== value.from)
      return refuse(`It has gone to ${finding.agentName} meanwhile.`);
    if (diagnosis.kind === "stall" && diagnosis.cause === "held") return refuse(diagnosis.evidence);

    const result = await makeAttempt(ctx, assessment, { kind: "reassign", to: agent, by: userId });
    const after = await requireIssue(ctx, board, value.issueId);
    const moved = after.facts.issue.assigneeAgentId === agent.id;
    if (moved) await creditLead(ctx, userId, facts.issue, `reassigned it to ${agent.name}`);
    await tend(ctx, board, value.issueId);
    return `${issueHeading(ctx, finding)}\n${moved ? `It is now with ${inline(agent.name)}.` : "Not reassigned."} ${describeResult(result, agent.name)}`;
  });
}
