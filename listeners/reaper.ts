import type { Router } from "./router.ts";

export function listenForReaper(_on: Router): void {}
