import { existsSync } from "node:fs";
import type * as DirectiveOperations from "./directive-operations.ts";
import type { Operation } from "./operation.ts";

/** Loads the database and Slack code only now, so that `kiki --help` and MCP's `initialize` wait for neither. */
export async function performLazily<Input, Output>(
  pick: (operations: typeof DirectiveOperations) => Operation<Input, Output>,
  input: NoInfer<Input>,
): Promise<Output> {
  const [operations, { perform }, { loadEnvironment }, { loadSettings }] = await Promise.all([
    import("./directive-operations.ts"),
    import("./perform.ts"),
    import("../../config/environment.ts"),
    import("../../config/load-settings.ts"),
  ]);
  const env = loadEnvironment();
  // An MCP client starts its servers in any folder. Say that it is the wrong one before a database is made there.
  if (!existsSync(env.KIKI_DATA_DIR)) loadSettings(env);
  return perform(env, pick(operations), input);
}
