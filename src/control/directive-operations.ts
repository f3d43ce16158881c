import type { AnyOperation } from "./operation.ts";

export const directiveOperations: AnyOperation[] = [];
