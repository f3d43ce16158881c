import { dataOperations } from "./data-operations.ts";
import { directiveOperations } from "./directive-operations.ts";
import type { AnyOperation } from "./operation.ts";

export const OPERATIONS: readonly AnyOperation[] = [...dataOperations, ...directiveOperations];
