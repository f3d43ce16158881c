import { z } from "zod";
import type { CompanyContext } from "../../context.ts";
import { reactionSchema } from "../../slack/own-messages.ts";
import { choiceOf } from "./emoji.ts";
import type { Vote } from "./votes.ts";

export const reactionsSchema = z.array(reactionSchema).default([]);

export type Reactions = z.output<typeof reactionsSchema>;

export function votesIn(reactions: Reactions): Vote[] {
  return reactions.flatMap(({ name, users }) => {
    const choice = choiceOf(name);
    return choice ? users.map((userId) => ({ userId, choice })) : [];
  });
}

/** With every person, where history names only the first few. */
export async function readAllReactions(
  { slack }: CompanyContext,
  channel: string,
  ts: string,
): Promise<Reactions> {
  const reply = z.object({ message: z.object({ reactions: reactionsSchema }) });
  return (await slack.api.call("reactions.get", { channel, timestamp: ts, full: true }, reply)).message
    .reactions;
}
