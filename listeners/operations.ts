import { auditCommand } from "../src/operations/audit.ts";
import type { Router } from "./router.ts";

export function listenForOperations(on: Router): void {
  on.command(auditCommand);
}
