import { openFromList, showMoreOfList, takeByButton } from "../src/notices/buttons.ts";
import { moreButton, openButton, takeButton } from "../src/notices/controls.ts";
import type { Router } from "./router.ts";

export function listenForNotices(on: Router): void {
  on.control(takeButton, takeByButton);
  on.control(openButton, openFromList);
  on.control(moreButton, showMoreOfList);
}
