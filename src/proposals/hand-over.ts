import { addAwaited } from "../../db/awaited-words.ts";
import { cardKey } from "../../db/proposal-lists.ts";
import type { Proposal } from "../../db/proposals.ts";
import { changeWorkIssue, dropCard } from "../../db/work.ts";
import type { CompanyContext } from "../context.ts";
import { isClosed } from "../paperclip/issues.ts";
import { show } from "../slack/outbox.ts";
import { frameCard } from "../work/cards.ts";
import { cardOf, frameOf } from "./card.ts";
import { isWork } from "./stage.ts";

// Once a proposal is assigned, it is work like any other, and its message becomes that issue's card.

/** Call it in the transaction that saves the proposal. */
export async function showCard(tx: CompanyContext, proposal: Proposal, isNewVerdict: boolean): Promise<void> {
  const { issueId: id, identifier, title, status, priority, projectId, assigneeName: name } = proposal;
  const key = cardKey(id);
  // A member who proposed it has a card of their own, which must show the verdict too.
  if (isNewVerdict) await changeWorkIssue(tx, id, { staleSince: tx.now() });
  if (!isWork(proposal)) {
    await dropCard(tx, key);
    return show(tx, key, await cardOf(tx, proposal), { about: { issueId: id } });
  }
  const holder = name ? { name, agentId: proposal.assigneeAgentId ?? undefined } : undefined;
  const isTold = isClosed(status) && !proposal.resultDue;
  const issue = { id, identifier, title, status, priority, projectId, holder };
  await frameCard(tx, issue, { key, frame: frameOf(tx, proposal), isTold });
}

/** Those that an earlier release stored on the proposal, or that its card's metadata has brought back. */
export async function handOverQuestions(tx: CompanyContext, proposal: Proposal): Promise<void> {
  const { issueId, identifier: about, questions } = proposal;
  for (const { key, userId, text, askedAt, task, relayedUntil } of questions) {
    await addAwaited(tx, {
      ...{ key, issueId, userId, place: { threadOf: cardKey(issueId) }, since: new Date(askedAt) },
      question: { text, about, subject: "proposal", task },
      ...{ sourceId: task?.id, toldUntil: relayedUntil ? new Date(relayedUntil) : null, lookAt: tx.now() },
    });
  }
}
