import { readFileSync } from "node:fs";
import { z } from "zod";

export const manifest = z
  .object({
    features: z.object({
      app_home: z.object({ messages_tab_read_only_enabled: z.boolean() }),
      shortcuts: z.array(
        z.object({ name: z.string().max(24), callback_id: z.string(), description: z.string().max(50) }),
      ),
      slash_commands: z.array(z.object({ command: z.string() })),
    }),
    oauth_config: z.object({ scopes: z.object({ bot: z.array(z.string()) }) }),
    settings: z.object({ event_subscriptions: z.object({ bot_events: z.array(z.string()) }) }),
  })
  .parse(JSON.parse(readFileSync(new URL("../../../slack-manifest.json", import.meta.url), "utf8")));

export const team = {
  id: "T0SANDBOX",
  name: "Sandbox",
  domain: "sandbox",
  url: "https://sandbox.slack.test/",
};

export const app = {
  id: "A0KIKI000",
  botId: "B0KIKI000",
  userId: "U0KIKI000",
  botToken: "xoxb-sandbox-bot-token",
  appToken: "xapp-sandbox-app-token",
};

/** Another app in the same workspace. */
export const otherApp = { id: "A0OTHER00", appToken: "xapp-sandbox-other-app-token" };

let serial = 0;

export function newId(prefix: string): string {
  serial += 1;
  return `${prefix}${String(serial).padStart(10, "0")}`;
}

let lastMicros = 0;

/** The present as a Slack timestamp, later than any before it. */
export function nextTs(): string {
  lastMicros = Math.max(lastMicros + 1, Date.now() * 1000);
  return tsOfMicros(lastMicros);
}

export function tsOfMicros(micros: number): string {
  return `${Math.floor(micros / 1e6)}.${String(micros % 1e6).padStart(6, "0")}`;
}
