import { maintainNow, projectNamed, retryReview, showPrompt } from "../src/maintenance/commands.ts";
import { retryReviewButton } from "../src/maintenance/refusal.ts";
import type { Router } from "./router.ts";

export function listenForMaintenance(on: Router): void {
  on.control(retryReviewButton, retryReview);
  on.command({
    name: "prompt",
    takes: "PROJECT",
    summary: "The exact prompt that the project's next review would get.",
    access: "read",
    about: projectNamed,
    run: showPrompt,
  });
  on.command({
    name: "maintain",
    takes: "PROJECT",
    summary: "Have the PO review the project now.",
    access: "change",
    about: projectNamed,
    run: maintainNow,
  });
}
