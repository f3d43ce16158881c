import { auditCommand } from "../src/operations/audit-command.ts";
import type { Router } from "./router.ts";

export function listenForOperations(on: Router): void {
  on.command(auditCommand);
}
