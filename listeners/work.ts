import { checkReply } from "../src/steering/forms.ts";
import { readComments } from "../src/work/agent-words.ts";
import { postFile, readText } from "../src/work/contents.ts";
import * as controls from "../src/work/controls.ts";
import { acceptDoubt } from "../src/work/doubt-notice.ts";
import { follow, unfollow } from "../src/work/follow.ts";
import { askOnCard, openAskForm, openCardReplyForm, replyOnCard } from "../src/work/reply.ts";
import * as steer from "../src/work/steer.ts";
import type { Router } from "./router.ts";

export function listenForWork(on: Router): void {
  on.control(controls.startButton, steer.openStartForm);
  on.control(controls.startForm, steer.startIssue);
  on.control(controls.replyButton, openCardReplyForm);
  on.control(controls.replyForm, replyOnCard, checkReply);
  on.control(controls.askButton, openAskForm);
  on.control(controls.askForm, askOnCard);
  on.control(controls.reassignButton, steer.openReassign);
  on.control(controls.priorityButton, steer.openPriorityForm);
  on.control(controls.priorityForm, steer.setPriority);
  on.control(controls.cancelButton, steer.openCancelForm);
  on.control(controls.cancelForm, steer.cancelIssue);
  on.control(controls.reopenButton, steer.openReopenForm);
  on.control(controls.reopenForm, steer.reopenIssue, checkReply);
  on.control(controls.followButton, follow);
  on.control(controls.unfollowButton, unfollow);
  on.control(controls.documentButton, readText);
  on.control(controls.fileButton, postFile);
  on.control(controls.readCommentsButton, readComments);
  on.control(controls.acceptDoubtButton, acceptDoubt);
}
