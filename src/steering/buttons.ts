import { changeOrder, findOrder, laneOf, type Order, ordersOfPress } from "../../db/orders.ts";
import type { CompanyContext } from "../context.ts";
import type { Press, Reply } from "../slack/controls.ts";
import { carryOut, giveOrders, withLane } from "./carry-out.ts";
import type { PressValue } from "./controls.ts";
import { outcomeOf, reopening } from "./order.ts";
import { canBeTakenBack, replyAbout, standingOf } from "./receipts.ts";
import { ended, saveOrder } from "./save.ts";

// What a person can do about words that wait, or that came too late. The order's own DM shows the effect.

async function ownOrders({ ctx, userId, value }: Press<PressValue>): Promise<Order[]> {
  return (await ordersOfPress(ctx, value.pressId)).filter(({ by }) => by === userId);
}

/** `changeOf` gets each order as it is once nothing else works on its issue. */
async function changeEach(
  press: Press<PressValue>,
  changeOf: (order: Order, ctx: CompanyContext) => Partial<Order> | undefined,
): Promise<Reply | undefined> {
  const { ctx } = press;
  let unchanged: Order | undefined;
  let changed = 0;
  for (const saved of await ownOrders(press)) {
    await withLane(ctx, laneOf(saved), async () => {
      const order = (await findOrder(ctx, saved.key)) ?? saved;
      const change = changeOf(order, ctx);
      if (!change || !(await saveOrder(ctx, order, change))) unchanged = order;
      else changed++;
      await carryOut(ctx, laneOf(saved));
    });
  }
  ctx.wakeCourier();
  if (changed > 0) return undefined;
  return unchanged ? `That came too late. ${standingOf(unchanged)}` : "Kiki no longer knows of those words.";
}

export function interruptRun(press: Press<PressValue>): Promise<Reply | undefined> {
  return changeEach(press, ({ state }, { now }) =>
    state.is === "behind_run" && state.canInterrupt
      ? { state: { is: "interrupting", seenAt: Number(now()) }, dueAt: now() }
      : undefined,
  );
}

export function takeBack(press: Press<PressValue>): Promise<Reply | undefined> {
  const outcome = { is: "taken_back", words: "You took this back, so nothing was sent." } as const;
  return changeEach(press, (order) => (canBeTakenBack(order) ? ended(outcome) : undefined));
}

export async function reopenWithWords(press: Press<PressValue>): Promise<Reply | undefined> {
  const { id, ctx, userId } = press;
  const late = (await ownOrders(press)).filter(
    (order) => outcomeOf(order)?.is === "closed_first" && order.words,
  );
  if (late.length === 0)
    return "Those words have been sent already, or are over a week old. Nothing was changed.";
  const orders = await giveOrders(
    ctx,
    late.map(({ key, issueId, words, receipt }) => ({
      ...{ key: `${key}:reopen`, kind: "reply", issueId, by: userId, words, did: "reopened it", pressId: id },
      receipt: { heading: "", ...receipt, done: "It is open again." },
      action: reopening(),
    })),
  );
  for (const order of late) await changeOrder(ctx, order, { words: null });
  return replyAbout(orders);
}
