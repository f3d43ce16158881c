import { z } from "zod";
import { companySelect, publishHome } from "../src/overview/home.ts";
import type { Router } from "./router.ts";

const placeSchema = z.object({ company: z.string().optional(), channel: z.string().optional() });
const viewSchema = z.object({
  private_metadata: z.string().transform((text) => placeSchema.parse(JSON.parse(text || "{}"))),
});
const actSchema = z.object({
  user: z.object({ id: z.string() }),
  view: viewSchema,
  actions: z.array(z.object({ action_id: z.string() })).default([]),
});

export function listenForHome(on: Router): void {
  on.app.event("app_home_opened", async ({ event }) => {
    const shownBefore = viewSchema.safeParse(event.view).data?.private_metadata.company;
    if (event.tab === "home") await publishHome(on.kiki, event.user, shownBefore);
  });

  on.control(companySelect, async ({ userId, choice }) => {
    await publishHome(on.kiki, userId, choice);
  });

  // After a button in App Home, or a form that was opened there and so has no channel, it shows the result.
  on.app.use(async ({ body, next }) => {
    await next();
    const act = actSchema.safeParse(body).data;
    if (!act || act.view.private_metadata.channel || act.actions[0]?.action_id === companySelect.id) return;
    await publishHome(on.kiki, act.user.id, act.view.private_metadata.company);
  });
}
