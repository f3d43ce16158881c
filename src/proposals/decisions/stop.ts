import type { Press, Reply } from "../../slack/controls.ts";
import { inline } from "../../slack/text.ts";
import type { Target } from "../controls.ts";
import { whereItIs } from "../following/settle-intent.ts";
import { request } from "./request.ts";

/** Ends the run of an issue that skipped approval, and returns the issue to the backlog. */
export async function stopSkipped({ ctx, userId, value }: Press<Target>): Promise<Reply | undefined> {
  const { issueId, round } = value;
  const { proposal } = await request(ctx, issueId, { kind: "return", round, userId }, { verdict: "skipped" });
  const issue = inline(value.identifier);
  if (proposal.intent)
    return `The stop of ${issue} is saved. Kiki carries it out as soon as Paperclip answers.`;
  if (proposal.verdict || proposal.gone) return `${issue} was not stopped. ${whereItIs(proposal)}`;
  return proposal.skip?.returnedBy === userId ? undefined : `${issue} is back in the backlog already.`;
}
