import { spendCommand } from "../src/overview/spend.ts";
import * as controls from "../src/waste/controls.ts";
import * as remedies from "../src/waste/remedies.ts";
import type { Router } from "./router.ts";

export function listenForWaste(on: Router): void {
  on.command(spendCommand);
  on.control(controls.skipIdleButton, remedies.skipIdleRuns);
  on.control(controls.intendedButton, remedies.markIntended);
  on.control(controls.undoIntendedButton, remedies.undoIntended);
  on.control(controls.stopRunButton, remedies.stopRun);
  on.control(controls.letRunButton, remedies.letRun);
}
