import { App, SocketModeReceiver } from "@slack/bolt";
import { SECOND } from "../src/base/time.ts";
import type { Kiki } from "../src/context.ts";
import { libraryLog } from "../src/slack/api.ts";
import { listen } from "./index.ts";

const LOOK_FOR_PRESSES_EVERY = 10 * SECOND;

export interface BoltConnection {
  isConnected(): boolean;
  stop(): Promise<void>;
}

export async function connectBolt(
  kiki: Kiki,
  tokens: { bot: string; app: string },
  slackApiUrl: string,
): Promise<BoltConnection> {
  const logger = libraryLog(kiki.log);
  const clientOptions = { slackApiUrl, timeout: 10 * SECOND };
  const receiver = new SocketModeReceiver({
    appToken: tokens.app,
    logger,
    // These are the socket's own: it reconnects for as long as it takes.
    installerOptions: {
      clientOptions: {
        ...clientOptions,
        retryConfig: { forever: true, retries: 5, maxTimeout: 15 * SECOND },
      },
    },
  });
  const app = new App({
    receiver,
    logger,
    clientOptions,
    token: tokens.bot,
    botId: kiki.slack.self.botId,
    botUserId: kiki.slack.self.userId,
    tokenVerificationEnabled: false,
    convoStore: false,
  });
  app.error(async ({ original, ...error }) =>
    kiki.log.warn({ err: original ?? error.code }, "A Slack event was not handled"),
  );
  const router = listen(app, kiki);
  try {
    await app.start();
  } catch (error) {
    await app.stop();
    throw error;
  }
  const finishing = setInterval(() => router.presses.finishInterrupted(), LOOK_FOR_PRESSES_EVERY);
  return {
    isConnected: () => receiver.client.websocket?.isActive() ?? false,
    stop() {
      clearInterval(finishing);
      return receiver.client.disconnect();
    },
  };
}
