import { readFileSync } from "node:fs";
import { z } from "zod";
import { addressError } from "../app/connect.ts";
import { packageFile } from "../base/package-file.ts";
import { orList } from "../base/text.ts";
import type { Named } from "../config/company.ts";
import { variableError } from "../config/environment.ts";
import type { Paperclip } from "../paperclip/client.ts";
import { PaperclipError } from "../paperclip/error.ts";
import { type KeyAccess, readServerInfo, rightsIn, type ServerInfo } from "../paperclip/keys.ts";
import type { Slack } from "../slack/client.ts";

const manifest: unknown = JSON.parse(readFileSync(packageFile("slack-manifest.json"), "utf8"));
const scopesSchema = z.object({ oauth_config: z.object({ scopes: z.object({ bot: z.array(z.string()) }) }) });

/** Opens Slack's "create an app" page with Kiki's manifest filled in. */
export function createAppUrl(): string {
  // A terminal ends a link at an apostrophe, which encodeURIComponent leaves.
  const encoded = encodeURIComponent(JSON.stringify(manifest)).replaceAll("'", "%27");
  return `https://api.slack.com/apps?new_app=1&manifest_json=${encoded}`;
}

/** Kiki runs without these scopes, and loses only what they are for. */
const LOST_WITHOUT: Record<string, string> = {
  "app_mentions:read": "hear what is typed to it",
  "files:read": "pass on files",
  "files:write": "post an agent's files",
  "im:read": "find DMs that were typed while it was down",
};

/** Undefined unless the app is older than the manifest. Slack does not tell which events and shortcuts it has. */
export function oldManifestWarning({ self: { scopes } }: Slack): string | undefined {
  const missing = Object.entries(LOST_WITHOUT).filter(([scope]) => !scopes?.includes(scope));
  if (missing.length === 0) return undefined;
  const lost = orList(missing.map(([, what]) => what));
  return `the app lacks ${missing.map(([scope]) => scope).join(", ")}, so Kiki cannot ${lost}, and "Give to an agent" may be missing. Paste ${packageFile("slack-manifest.json")} into the app's App Manifest page, and reinstall it. The tokens stay the same.`;
}

export function requireScopes({ self: { scopes } }: Slack): void {
  const needed = scopesSchema.parse(manifest).oauth_config.scopes.bot.filter((scope) => !LOST_WITHOUT[scope]);
  const missing = needed.filter((scope) => !scopes?.includes(scope));
  if (missing.length === 0) return;
  throw variableError(
    "SLACK_BOT_TOKEN",
    `the app lacks the scopes ${missing.join(", ")}. Add them on its OAuth & Permissions page, and reinstall it.`,
  );
}

/** For commands that a person is waiting on: a failure is about the address. */
export async function reachPaperclip(paperclip: Paperclip): Promise<ServerInfo> {
  try {
    return await readServerInfo(paperclip);
  } catch (error) {
    throw error instanceof PaperclipError ? addressError(paperclip, error) : error;
  }
}

const OWN_MACHINE = /^(?:(?:.+\.)?localhost\.?|127(?:\.\d+){3}|0\.0\.0\.0|\[::1?\])$/;
const CONTAINER_NAME = /^[\w-]+$|\.(?:internal|svc|cluster\.local)$/;

/** Whether an address works only on Kiki's machine, or among its containers. */
export function isInternal(url: string): boolean {
  const { hostname } = new URL(url);
  return OWN_MACHINE.test(hostname) || CONTAINER_NAME.test(hostname);
}

export function requireRights(access: KeyAccess, company: Named): void {
  const rights = rightsIn(access, company.id);
  if (rights === "full") return;
  const standing = rights === "none" ? "no member" : "not an admin";
  throw variableError(
    "PAPERCLIP_API_KEY",
    `its owner is ${standing} of ${company.name}, so Paperclip would refuse some of Kiki's writes. Make them an admin there, or unset the key and sign in as one with "kiki init".`,
  );
}
