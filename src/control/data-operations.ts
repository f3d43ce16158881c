import type { AnyOperation } from "./operation.ts";

export const dataOperations: AnyOperation[] = [];
