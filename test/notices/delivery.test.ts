import { afterAll, expect, it } from "vitest";
import { HOUR } from "../../src/base/time.ts";
import { startSlack } from "../sandbox/slack/index.ts";
import { openTestStore } from "../support/database.ts";
import { openDesk } from "./desk.ts";

const [store, slack] = await Promise.all([openTestStore(), startSlack()]);
afterAll(() => Promise.all([store.close(), slack.stop()]));

it("sends a notice to each lead, reminds them, and ends it in place", async () => {
  const { ana, ben, raise, resolve, deliver, after } = await openDesk(store, slack);
  await raise("ACM-1");
  await deliver();
  await after(4 * HOUR);
  await resolve("ACM-1");
  await deliver();
  for (const lead of [ana, ben]) {
    expect(lead.dms()).toMatchObject([{ text: "Backend is working on it again." }]);
    expect(lead.notifications()).toHaveLength(2);
  }
});
