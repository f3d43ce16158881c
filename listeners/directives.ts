import type { Router } from "./router.ts";

export function listenForDirectives(_on: Router): void {}
