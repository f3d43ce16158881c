import { App, LogLevel } from "@slack/bolt";
import { onTestFinished } from "vitest";
import { eventually } from "../eventually.ts";
import type { SlackOptions } from "./backend.ts";
import { type Slack, startSlack } from "./index.ts";

/** A stand-in that lasts as long as the current test. */
export async function slackForTest(options: SlackOptions = {}): Promise<Slack> {
  const slack = await startSlack({ triggerMs: 60_000, ...options });
  onTestFinished(() => slack.stop());
  return slack;
}

/** A bare Bolt app, connected for as long as the current test lasts. */
export async function connectBolt(slack: Slack, listen: (app: App) => void = () => {}): Promise<App> {
  const app = new App({
    token: slack.env.SLACK_BOT_TOKEN,
    appToken: slack.env.SLACK_APP_TOKEN,
    socketMode: true,
    logLevel: LogLevel.ERROR,
    clientOptions: { slackApiUrl: slack.env.SLACK_API_URL },
  });
  listen(app);
  await app.start();
  onTestFinished(async () => {
    const before = slack.sockets.connections;
    // Bolt does not wait for its socket to close.
    await app.stop();
    await eventually(() => before === 0 || slack.sockets.connections < before, { interval: 5 });
  });
  return app;
}
