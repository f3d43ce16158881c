import { z } from "zod";
import {
  companySelect,
  pageButton,
  partSelect,
  publishHome,
  resumeKikiButton,
  turnTo,
} from "../src/overview/home.ts";
import { resumeReaper } from "../src/reaper/pause.ts";
import type { Router } from "./router.ts";

const shownSchema = z.object({ company: z.string().optional() });

export function listenForHome(on: Router): void {
  on.app.event("app_home_opened", async ({ event }) => {
    if (event.tab !== "home") return;
    const shownBefore = shownSchema.parse(JSON.parse(event.view?.private_metadata || "{}"));
    await publishHome(on.kiki, event.user, shownBefore.company);
  });

  on.control(pageButton, ({ ctx, userId, value }) => turnTo(ctx, userId, value));
  on.control(partSelect, ({ ctx, userId, choice = "" }) =>
    turnTo(ctx, userId, Number.parseInt(choice, 10) || 1),
  );
  on.control(companySelect, async () => undefined);
  on.control(resumeKikiButton, ({ ctx, userId }) => resumeReaper(ctx, userId));

  // Only a press in App Home, or in a form that was opened there, has no channel.
  on.presses.afterEach(async ({ controlId, userId, label, choice, stamp }, reply) => {
    if (stamp.channel) return;
    if (controlId === companySelect.id) return publishHome(on.kiki, userId, choice);
    await publishHome(on.kiki, userId, stamp.company, { label, reply, noticeKey: stamp.notice });
  });
}
