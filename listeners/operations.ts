import type { Router } from "./router.ts";

export function listenForOperations(_on: Router): void {}
