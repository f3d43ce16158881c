import { z } from "zod";
import { UserError } from "../../base/errors.ts";
import { asLiteral } from "../../paperclip/comments.ts";
import { RUN_OUTCOMES, type RunStatement, releaseHeldIssue } from "../../paperclip/recovery.ts";
import { input, option, section } from "../../slack/blocks.ts";
import type { Press, Reply } from "../../slack/controls.ts";
import { inline } from "../../slack/text.ts";
import { type RunValue, vouchForm } from "../controls.ts";
import { ownRuns } from "../facts.ts";
import { issueHeading } from "../messages/issue.ts";
import { tend } from "../tend.ts";
import { act, creditLead, requireIssue } from "./act.ts";

const OUTCOME_WORDS: Record<RunStatement["outcome"], string> = {
  not_performed: "Nothing took effect",
  mixed: "Some of it took effect",
  completed: "All of it took effect",
};

const answersSchema = z.object({ outcome: z.enum(RUN_OUTCOMES), evidence: z.string().trim().min(1) });

export async function openVouchForm({ ctx, value, openForm }: Press<RunValue>): Promise<undefined> {
  const options = RUN_OUTCOMES.map((outcome) => option(OUTCOME_WORDS[outcome], outcome));
  const blocks = [
    section(
      "Paperclip will not repeat work that may already have taken effect, such as a push or a deployment. " +
        "Look at the run's log and workspace first. By submitting, you also confirm that the run has stopped.",
    ),
    input("outcome", "What did the run do?", { type: "radio_buttons", options }),
    input("evidence", "How do you know?", { type: "plain_text_input", multiline: true, max_length: 2000 }),
  ];
  await openForm(
    vouchForm.form(ctx.company.id, value, { title: "Vouch for the run", submit: "Vouch and retry", blocks }),
  );
}

export async function vouchForRun({ ctx, userId, value, answers }: Press<RunValue>): Promise<Reply> {
  const said = answersSchema.safeParse(answers).data;
  if (!said) throw new UserError("Say what the run did and how you know. Nothing was changed.");
  const { name } = await ctx.slack.people.get(userId);
  return act(ctx, async (board) => {
    const { facts, finding, diagnosis } = await requireIssue(ctx, board, value.issueId);
    const heading = issueHeading(ctx, finding);
    const { recoveryActionId, runId } = facts.issue.executionBlocker ?? {};
    if (diagnosis.kind === "unwatched" || !recoveryActionId || runId !== value.runId) {
      await tend(ctx, board, value.issueId);
      return `${heading}\nIt is no longer held for that run, so nothing was changed. ${inline(diagnosis.evidence, 700)}`;
    }
    const evidence = `Stated in Slack by ${asLiteral(name)}: ${asLiteral(said.evidence, 2000)}`;
    await releaseHeldIssue(ctx.paperclip, value.issueId, {
      recoveryActionId,
      runId,
      outcome: said.outcome,
      evidence,
    });
    await creditLead(
      ctx,
      userId,
      facts.issue,
      `vouched for the run (${OUTCOME_WORDS[said.outcome].toLowerCase()})`,
    );
    const after = await tend(ctx, board, value.issueId);
    const restarted = after && after.history.runs.length > ownRuns(facts).length;
    return `${heading}\nPaperclip has lifted the hold. ${restarted ? "Restarted: Kiki saw a new run." : "It starts the next run by itself, and Kiki will nudge if none comes."}`;
  });
}
