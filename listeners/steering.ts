import { interruptRun, reopenWithWords, takeBack } from "../src/steering/buttons.ts";
import * as controls from "../src/steering/controls.ts";
import { checkReply, openReassignForm, openReplyForm, reassignIssues } from "../src/steering/forms.ts";
import { sendReply } from "../src/work/reply.ts";
import type { Router } from "./router.ts";

export function listenForSteering(on: Router): void {
  on.control(controls.replyButton, openReplyForm);
  on.control(controls.replyForm, sendReply, checkReply);
  on.control(controls.reassignButton, openReassignForm);
  on.control(controls.reassignForm, reassignIssues);
  on.control(controls.interruptButton, interruptRun);
  on.control(controls.takeBackButton, takeBack);
  on.control(controls.reopenWithWordsButton, reopenWithWords);
}
