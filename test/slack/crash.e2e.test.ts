import { expect, it } from "vitest";
import { installation } from "../operations/installation.ts";
import { eventually, eventuallyPasses } from "../sandbox/eventually.ts";
import { startKiki } from "../sandbox/kiki-process.ts";
import { shownText } from "../sandbox/slack/index.ts";

it("finishes a form once after being killed in the middle of it", { timeout: 300_000 }, async (t) => {
  const { slack, proxy, lead, options, card } = await installation(t);
  const first = await startKiki(options);
  t.onTestFinished(() => first.kill());
  const shown = await card();
  const creation = { method: "POST", path: /\/companies\/[^/]+\/issues$/ };
  let creations = 0;
  proxy.rule({
    ...creation,
    async after() {
      if (++creations === 1) await first.kill();
    },
  });
  await lead.click(shown, "Ask the PO…");
  await lead.submit({ question: "Why now?" });
  await eventually(() => creations > 0 && !first.alive && slack.sockets.connections === 0);

  const second = await startKiki(options);
  t.onTestFinished(() => second.kill());
  const dm = await eventually(() =>
    lead.dms().find((message) => shownText(message).includes("you pressed *Ask*")),
  );
  expect(shownText(dm)).toContain("It has now dealt with that.");
  await eventuallyPasses(() =>
    expect(slack.thread(shown).filter((reply) => shownText(reply).includes("Why now?"))).toHaveLength(1),
  );
  expect(creations).toBe(1);
});
