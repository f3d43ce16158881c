import { setTimeout as sleep } from "node:timers/promises";
import { findMessageAt } from "../../../db/messages.ts";
import { issueOfCard } from "../../../db/proposal-lists.ts";
import { SECOND } from "../../base/time.ts";
import type { CompanyContext } from "../../context.ts";
import { memoryIn } from "../cards/memory.ts";
import { choiceOf } from "./emoji.ts";
import { readAllReactions, votesIn } from "./read-reactions.ts";
import { countVotes } from "./votes.ts";

const LATE = 10 * SECOND;
const WAIT_FOR_TS = SECOND;

export interface ReactionEvent {
  userId: string;
  name: string;
  channelId: string;
  ts: string;
  /** Who wrote the message. */
  authorId?: string;
  addedAt: Date;
  isRedelivery: boolean;
}

/** Makes a decision happen sooner. Whatever this misses, `findMissedReactions` finds. */
export async function onReaction(
  ctx: CompanyContext,
  event: ReactionEvent,
  isSecondLook = false,
): Promise<void> {
  const { userId, channelId, ts, authorId = ctx.slack.self.userId } = event;
  const choice = choiceOf(event.name);
  if (!choice || authorId !== ctx.slack.self.userId) return;
  const message = await findMessageAt(ctx, channelId, ts);
  if (!message && !isSecondLook && channelId === ctx.company.channelId) {
    // Slack shows a card before Kiki has heard where it is.
    await sleep(WAIT_FOR_TS);
    return onReaction(ctx, event, true);
  }
  const issueId = message && issueOfCard(message.key);
  const shown = memoryIn(message?.content.payload);
  if (!issueId || !shown || shown.verdict) return;

  // By now the reaction may have been taken back, or answered by an opposite one.
  const isLate = event.isRedelivery || ctx.now().getTime() - event.addedAt.getTime() > LATE;
  const votes = isLate ? votesIn(await readAllReactions(ctx, channelId, ts)) : [{ userId, choice }];
  const card = {
    issueId,
    channelId,
    identifier: shown.identifier,
    round: shown.round,
    textHash: shown.text_hash,
  };
  await countVotes(ctx, card, votes);
}
