import type { Router } from "./router.ts";

export function listenForMaintenance(_on: Router): void {}
