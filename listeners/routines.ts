import * as controls from "../src/routines/controls.ts";
import { followRoutine, unfollowRoutine } from "../src/routines/follow.ts";
import { routinesCommand } from "../src/routines/list.ts";
import * as remedies from "../src/routines/remedies.ts";
import { cancelOlderButton } from "../src/steering/controls.ts";
import type { Router } from "./router.ts";

export function listenForRoutines(on: Router): void {
  on.command(routinesCommand);
  on.control(controls.runNowButton, remedies.runNow);
  on.control(controls.pauseButton, remedies.pauseRoutines);
  on.control(controls.resumeButton, remedies.resumeRoutine);
  on.control(controls.reassignButton, remedies.openReassignRoutineForm);
  on.control(controls.reassignForm, remedies.reassignRoutines);
  on.control(controls.resumeAgentButton, remedies.resumeAgentOfRoutine);
  on.control(cancelOlderButton, remedies.cancelOlderFirings);
  on.control(controls.retryTimersButton, remedies.retryTimers);
  on.control(controls.tryAgainButton, remedies.tryAgain);
  on.control(controls.followButton, followRoutine);
  on.control(controls.unfollowButton, unfollowRoutine);
}
