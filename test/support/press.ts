import { randomUUID } from "node:crypto";
import type { CompanyContext } from "../../src/context.ts";
import type { Press } from "../../src/slack/controls.ts";

/** A use of a control, as its use case receives it. */
export function press<Value>(
  ctx: CompanyContext,
  person: { id: string },
  value: Value,
  rest: Partial<Press<Value>> = {},
): Press<Value> {
  const openForm = async () => async () => {};
  return { id: randomUUID(), ctx, userId: person.id, value, answers: {}, selections: {}, openForm, ...rest };
}
