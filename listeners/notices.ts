import { awayCommand, awayForm, backButton, checkAway, comeBack, goAway } from "../src/notices/away.ts";
import { openFromList, showMoreOfList, takeByButton } from "../src/notices/buttons.ts";
import { moreButton, openButton, takeButton } from "../src/notices/controls.ts";
import type { Router } from "./router.ts";

export function listenForNotices(on: Router): void {
  on.control(takeButton, takeByButton);
  on.control(openButton, openFromList);
  on.control(moreButton, showMoreOfList);

  const { companies } = on.kiki;
  on.command({
    name: "away",
    takes: "[off]",
    summary: "Hand your notices and rights to a colleague for a time. `off` ends it early.",
    access: "read",
    shows: "in sight",
    isForAllCompanies: true,
    run: (request) => awayCommand(companies, request),
  });
  on.control(awayForm, (press) => goAway(companies, press), checkAway);
  on.control(backButton, ({ userId }) => comeBack(companies, userId));
}
