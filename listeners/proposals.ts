import type { Router } from "./router.ts";

export function listenForProposals(_on: Router): void {}
