import { cardsOf, changeWorkIssue, findWorkIssue, putCard } from "../../db/work.ts";
import { type CompanyContext, inTransaction } from "../context.ts";
import { isClosed } from "../paperclip/issues.ts";
import type { Press, Reply } from "../slack/controls.ts";
import { inline } from "../slack/text.ts";
import { type Glimpse, placeCard, redraw } from "./cards.ts";
import type { CardTarget } from "./controls.ts";
import { issueOfPress } from "./press.ts";
import { readIssue } from "./snapshot.ts";

/** Makes a person follow the card that they pressed, unless they follow one. With none, they get it by DM. */
export async function followCard(
  { ctx, userId, value }: Press<CardTarget>,
  issue: Glimpse,
): Promise<"thread" | "dm" | "already"> {
  const cards = await cardsOf(ctx, issue.id);
  if (cards.some(({ followerIds }) => followerIds.includes(userId))) return "already";
  if (!cards.some(({ key }) => key === value.card)) {
    await placeCard(ctx, issue, { userId, place: "dm" });
    return "dm";
  }
  await changeFollowers(ctx, issue.id, (ids, key) =>
    key === value.card ? [...new Set([...ids, userId])] : ids,
  );
  return "thread";
}

export async function follow(press: Press<CardTarget>): Promise<Reply> {
  const known = await issueOfPress(press, "read");
  const issue = press.value.card ? known : ((await readIssue(press.ctx, known.id))?.snapshot ?? known);
  const name = inline(issue.identifier);
  const where = await followCard(press, issue);
  const { snapshot, toldUntil } = (await findWorkIssue(press.ctx, issue.id)) ?? {};
  if (snapshot && isClosed(snapshot.status) && Number(toldUntil) >= (snapshot.closedAt ?? 1))
    return `You follow ${name}. It is closed, so you hear of it only if it is reopened and finished again.`;
  return {
    thread: `You follow ${name}. Kiki mentions you in this card's thread when it has a result.`,
    dm: `You follow ${name}. Its card is in your DM with Kiki, and its result will come there.`,
    already: `You follow ${name} already.`,
  }[where];
}

export async function unfollow(press: Press<CardTarget>): Promise<Reply> {
  const { id, identifier } = await issueOfPress(press, "read");
  await changeFollowers(press.ctx, id, (ids) => ids.filter((one) => one !== press.userId));
  return `You do not follow ${inline(identifier)}, so Kiki will not mention you for its result.`;
}

function changeFollowers(
  ctx: CompanyContext,
  issueId: string,
  change: (followerIds: string[], cardKey: string) => string[],
): Promise<void> {
  return inTransaction(ctx, async (tx) => {
    await changeWorkIssue(tx, issueId);
    for (const card of await cardsOf(tx, issueId))
      await putCard(tx, { ...card, followerIds: change(card.followerIds, card.key) });
    await redraw(tx, issueId);
  });
}
