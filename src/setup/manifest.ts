import { readFileSync } from "node:fs";
import { z } from "zod";
import { packageFile } from "../base/package-file.ts";
import { variableError } from "../config/environment.ts";
import type { Slack } from "../slack/client.ts";

const manifest: unknown = JSON.parse(readFileSync(packageFile("slack-manifest.json"), "utf8"));
const scopesSchema = z.object({ oauth_config: z.object({ scopes: z.object({ bot: z.array(z.string()) }) }) });

/** Opens Slack's "create an app" page with Kiki's manifest filled in. */
export function createAppUrl(): string {
  // A terminal ends a link at an apostrophe, which encodeURIComponent leaves.
  const encoded = encodeURIComponent(JSON.stringify(manifest)).replaceAll("'", "%27");
  return `https://api.slack.com/apps?new_app=1&manifest_json=${encoded}`;
}

export function requireScopes({ self: { scopes } }: Slack): void {
  const needed = scopesSchema.parse(manifest).oauth_config.scopes.bot;
  const missing = needed.filter((scope) => !scopes?.includes(scope));
  if (missing.length === 0) return;
  throw variableError(
    "SLACK_BOT_TOKEN",
    `the app lacks the scopes ${missing.join(", ")}. Add them on its OAuth & Permissions page, and reinstall it.`,
  );
}
