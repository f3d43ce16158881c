import type * as DirectiveOperations from "./directive-operations.ts";
import type { Operation } from "./operation.ts";

/** Loads the database and Slack code only now, so that `kiki --help` and MCP's `initialize` wait for neither. */
export async function performLazily<Input, Output>(
  pick: (operations: typeof DirectiveOperations) => Operation<Input, Output>,
  input: NoInfer<Input>,
): Promise<Output> {
  const [operations, { perform }, { loadEnvironment }] = await Promise.all([
    import("./directive-operations.ts"),
    import("./perform.ts"),
    import("../config/environment.ts"),
  ]);
  return perform(loadEnvironment(), pick(operations), input);
}
