import { z } from "zod";
import { recordAudit } from "../../../db/audit.ts";
import { saveStop } from "../../../db/reaper/notes.ts";
import { makeDue, notableWatches } from "../../../db/reaper/watches.ts";
import { UserError } from "../../base/errors.ts";
import { withoutSecrets } from "../../base/secrets.ts";
import { plural, sentences } from "../../base/text.ts";
import { CANNOT_RUN, getAgent, switchAgent, unavailability } from "../../paperclip/agents.ts";
import { asLiteral } from "../../paperclip/comments.ts";
import { hasPendingStage } from "../../paperclip/issue-detail.ts";
import { liftExecutionBlocker, RUN_OUTCOMES, type RunStatement } from "../../paperclip/recovery.ts";
import { readLastLines } from "../../paperclip/run-output.ts";
import { type Block, input, option, plainSection, section, textArea } from "../../slack/blocks.ts";
import type { Press, Reply } from "../../slack/controls.ts";
import { issueHeading } from "../../slack/issue-link.ts";
import { inline } from "../../slack/text.ts";
import { orderByPress, type Wanted } from "../../steering/forms.ts";
import { recordRemedy } from "../../steering/timeline.ts";
import { type AgentValue, type RunValue, vouchForm } from "../controls.ts";
import { isWatched, readCompanyFacts } from "../facts.ts";
import { inSlack } from "../messages.ts";
import { announcePausedAgent, savePausedAgent } from "../pause.ts";
import { readingIn, wordsOf } from "../reading.ts";
import { reconcileIssue, requireIssue } from "../reconcile.ts";
import { betweenSweeps, issuesOfAgent } from "./between-sweeps.ts";
import { restartOf } from "./retry.ts";
import { pauseCaveat } from "./retry-all.ts";

// Stopping a run or an agent, and what it takes to let them go on.

export async function stopAndRetry(press: Press<RunValue>): Promise<Reply | undefined> {
  const { ctx, userId } = press;
  const { issueId, runId } = press.value;
  const company = await readCompanyFacts(ctx.paperclip, ctx.company.id);
  const { facts, reading } = await requireIssue(ctx, company, issueId);
  const { issue } = facts;
  const stall = reading.move.whose === "nobody" ? reading.move.stall : undefined;
  if (stall?.runId !== runId || stall.cause === "held") {
    await makeDue(ctx, [issueId], ctx.now(), 0);
    return `${issueHeading(ctx, issue)}\nThings have changed since that message, so nothing was stopped. ${inSlack(wordsOf(reading.move))}`;
  }
  const others = (await notableWatches(ctx)).filter(
    (watch) => watch.issueId !== issueId && readingIn(watch)?.open?.stall.runId === runId,
  );
  for (const other of others) await saveStop(ctx, other.issueId, runId, ctx.now());
  const isAhead = stall.cause === "queued";
  const done = isAhead ? "The run ahead of it is stopped, so its own can start." : "The run is stopped.";
  const stop: Wanted = {
    issue,
    kind: "stop",
    did: "stopped the hung run",
    done,
    action: { do: "stop", runId },
  };
  const reply = await orderByPress(press, isAhead ? [stop] : [stop, restartOf(issue)]);
  for (const { issueId: id, identifier } of reply?.includes(done) ? others : [])
    await recordRemedy(ctx, userId, { id, identifier }, "stopped the hung run");
  await makeDue(
    ctx,
    others.map((other) => other.issueId),
    ctx.now(),
    0,
  );
  return reply;
}

const OUTCOME_WORDS: Record<RunStatement["outcome"], string> = {
  not_performed: "Nothing took effect",
  mixed: "Some of it took effect",
  completed: "All of it took effect",
};

const LOG_LINES = 25;
const statementSchema = z.object({ outcome: z.enum(RUN_OUTCOMES), evidence: z.string().trim().min(1) });

export async function openVouchForm({ ctx, value, openForm }: Press<RunValue>): Promise<undefined> {
  const options = RUN_OUTCOMES.map((outcome) => option(OUTCOME_WORDS[outcome], outcome));
  const form = (log: Block[]): Parameters<typeof openForm>[0] =>
    vouchForm.form(ctx.company.id, value, {
      title: "Say what the run did",
      submit: "Confirm and retry",
      blocks: [
        section(
          "Paperclip will not repeat work that may already have taken effect, such as a push or a deployment. By submitting, you also confirm that the run has stopped.",
        ),
        ...log,
        input("outcome", "What did the run do?", { type: "radio_buttons", options }),
        input("evidence", "How do you know?", textArea(2000)),
      ],
    });
  const replace = await openForm(form([section("Fetching the run's last output…")]));
  const log = await readLastLines(ctx.paperclip, value.runId, LOG_LINES).then(
    (lines) =>
      lines
        ? [section("*Its last output*"), plainSection(withoutSecrets(lines).slice(-2500))]
        : [section("The run printed nothing.")],
    () => [section("Paperclip did not send the run's output. Look at it there first.")],
  );
  await replace(form(log));
}

export async function vouchForRun({ ctx, userId, value, answers }: Press<RunValue>): Promise<Reply> {
  const said = statementSchema.safeParse(answers).data;
  if (!said) throw new UserError("Say what the run did and how you know. Nothing was changed.");
  const { name } = await ctx.slack.people.get(userId);
  const company = await readCompanyFacts(ctx.paperclip, ctx.company.id);
  const { facts, reading } = await requireIssue(ctx, company, value.issueId);
  const { issue } = facts;
  const { recoveryActionId, runId } = issue.executionBlocker ?? {};
  if (!isWatched(issue) || !recoveryActionId || runId !== value.runId) {
    await makeDue(ctx, [issue.id], ctx.now(), 0);
    throw new UserError(
      `${issue.identifier} no longer waits for word of that run, so nothing was changed. ${wordsOf(reading.move)}`,
    );
  }
  const evidence = `Stated in Slack by ${asLiteral(name)}: ${asLiteral(said.evidence, 2000)}`;
  const statement = { recoveryActionId, runId, outcome: said.outcome, evidence };
  if (hasPendingStage(issue)) throw new UserError(`Nothing was changed. ${wordsOf(reading.move)}`);
  await liftExecutionBlocker(ctx.paperclip, issue.id, statement);
  await recordRemedy(
    ctx,
    userId,
    issue,
    `said what the run did (${OUTCOME_WORDS[said.outcome].toLowerCase()})`,
  );
  const after = await betweenSweeps(ctx, () => reconcileIssue(ctx, company, issue.id));
  if (after?.facts.issue.executionBlocker?.recoveryActionId)
    return `${issueHeading(ctx, issue)}\nPaperclip has your word, but still holds the work. ${inSlack(wordsOf(after.reading.move))}`;
  return `${issueHeading(ctx, issue)}\nPaperclip lets the work go on. It starts the next run by itself, and Kiki will nudge if none comes.`;
}

export async function pauseAgent({ ctx, userId, value }: Press<AgentValue>): Promise<Reply> {
  const agent = await getAgent(ctx.paperclip, value.agentId);
  const name = inline(agent.name);
  const why = unavailability(agent);
  if (why === "terminated" || why === "unapproved" || why === "over_budget")
    return `${name} ${CANNOT_RUN[why]}, so nothing was changed.`;
  await savePausedAgent(ctx, agent.id);
  if (why !== "paused" && (await switchAgent(ctx.paperclip, agent.id, "pause")) !== "paused")
    return `Paperclip does not show ${name} as paused.`;
  return betweenSweeps(ctx, async () => {
    // Again, as a sweep forgets an agent that it sees unpaused.
    await savePausedAgent(ctx, agent.id);
    await announcePausedAgent(ctx, userId, agent);
    await recordAudit(ctx, { actor: userId, action: "agent.paused", detail: `Paused ${agent.name}.` });
    const { all, stalled } = await issuesOfAgent(ctx, agent.id);
    for (const issue of stalled) await recordRemedy(ctx, userId, issue, `paused ${agent.name}`);
    await makeDue(ctx, [agent.id], ctx.now(), 0);
    // No button: a private reply cannot be changed, so it would stay on offer after the agent is resumed.
    return `${name} is paused, and its runs are stopped. ${all.length > 0 ? `Kiki leaves its ${plural(all.length, "issue")} alone` : "It does no work"} until you press *Resume agent* in Kiki's Home tab.`;
  });
}

/** Resuming restarts nothing. The sweep does, when it sees that the agent can run. */
export async function resumeAgent({ ctx, userId, value }: Press<AgentValue>): Promise<Reply> {
  const agent = await getAgent(ctx.paperclip, value.agentId);
  const name = inline(agent.name);
  const why = unavailability(agent);
  if (!why) return `${name} is not paused any more, so nothing was changed.`;
  if (why !== "paused") return `Not resumed. ${name} ${CANNOT_RUN[why]}.`;
  if ((await switchAgent(ctx.paperclip, agent.id, "resume")) === "paused")
    return `Paperclip still shows ${name} as paused.`;
  return betweenSweeps(ctx, async () => {
    await recordAudit(ctx, { actor: userId, action: "agent.resumed", detail: `Resumed ${agent.name}.` });
    const { all, stalled } = await issuesOfAgent(ctx, agent.id);
    for (const issue of stalled) await recordRemedy(ctx, userId, issue, `resumed ${agent.name}`);
    await makeDue(ctx, [agent.id], ctx.now(), 0);
    const restarts = all.length > 0 && "Kiki restarts its issues that stood still, one after the other.";
    return sentences(`${name} is resumed.`, restarts, restarts && (await pauseCaveat(ctx)));
  });
}
