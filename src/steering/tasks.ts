import { findOrder } from "../../db/orders.ts";
import type { Task } from "../../db/schema/orders.ts";
import type { CompanyContext } from "../context.ts";
import { giveOrder, pursue } from "./carry-out.ts";
import { outcomeOf } from "./order.ts";

/** `reason` is a sentence of plain text. */
export type Given =
  | { kind: "given"; issue: { id: string; identifier: string } }
  | { kind: "pending" }
  | { kind: "refused"; reason: string };

/**
 * Creates an issue for an agent, once for each key, as that starts a paid run. Call it again until it is no
 * longer pending. `describe` says what to create, or why that is no longer wanted.
 */
export async function orderTask(
  ctx: CompanyContext,
  key: string,
  describe: () => Promise<Task | string>,
): Promise<Given> {
  let order = await findOrder(ctx, key);
  if (order) order = await pursue(ctx, order);
  else {
    const task = await describe();
    if (typeof task === "string") return { kind: "refused", reason: task };
    order = await giveOrder(ctx, { key, kind: "task", action: { do: "create", task } });
  }
  const outcome = order && outcomeOf(order);
  if (!outcome) return { kind: "pending" };
  return outcome.is === "created"
    ? { kind: "given", issue: outcome.issue }
    : { kind: "refused", reason: outcome.words };
}
