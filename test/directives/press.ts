import type { CompanyContext } from "../../src/context.ts";
import type { Press } from "../../src/slack/controls.ts";

/** A use of a control, as its use case receives it. */
export function press<Value>(
  ctx: CompanyContext,
  person: { id: string },
  value: Value,
  rest: Partial<Press<Value>> = {},
): Press<Value> {
  return {
    id: "press",
    ctx,
    userId: person.id,
    value,
    answers: {},
    selections: {},
    openForm: async () => async () => {},
    ...rest,
  };
}
