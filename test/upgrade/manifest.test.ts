import { readFileSync } from "node:fs";
import { afterAll, expect, it } from "vitest";
import { listen } from "../../listeners/index.ts";
import { listRules } from "../../src/directives/rules/rule.ts";
import { oldManifestWarning, requireScopes } from "../../src/setup/requirements.ts";
import { eventually } from "../sandbox/eventually.ts";
import { connectBolt, slackForTest } from "../sandbox/slack/bolt-harness.ts";
import { shownText } from "../sandbox/slack/index.ts";
import { testContext } from "../support/context.ts";
import { openTestStore } from "../support/database.ts";

const store = await openTestStore();
afterAll(() => store.close());

const read = (path: string) => JSON.parse(readFileSync(new URL(path, import.meta.url), "utf8"));
const released = read("format-1/slack-manifest.json");

it("takes a rule on an app made from the released manifest, and says how to get the shortcut", async () => {
  const slack = await slackForTest();
  slack.scopes.clear();
  for (const scope of released.oauth_config.scopes.bot) slack.scopes.add(scope);
  slack.workspace.dmIsReadOnly = released.features.app_home.messages_tab_read_only_enabled;
  const lead = slack.addUser();
  const channel = slack.addChannel({ members: [lead] });
  const { ctx } = await testContext({ store, slack, settings: { channel: channel.name, leads: lead.id } });
  requireScopes(ctx.slack);
  expect(oldManifestWarning(ctx.slack)).toMatch(
    /lacks app_mentions:read, files:read, files:write, im:read.*slack-manifest\.json/,
  );
  await connectBolt(slack, (app) => listen(app, { companies: [ctx], slack: ctx.slack, log: ctx.log }));

  const profile = await (await lead.command("/kiki profile", channel)).reply(/Team profile/);
  expect(shownText(profile)).toMatch(/Make this a rule.*If that is missing.*slack-manifest\.json/);
  await lead.click(profile, "Add a rule…");
  await lead.submit({ Rule: "Never deploy on Fridays." });
  await eventually(async () => (await listRules(ctx, "adopted"))[0]);
  expect(slack.refusals).toEqual([]);
});
