import { App, SocketModeReceiver } from "@slack/bolt";
import { z } from "zod";
import { errorText } from "../src/base/errors.ts";
import { withDeadline } from "../src/base/event-loop.ts";
import type { Log } from "../src/base/log.ts";
import { jsonIn } from "../src/base/text.ts";
import { SECOND } from "../src/base/time.ts";
import { proxyInUse } from "../src/config/proxy.ts";
import type { Kiki } from "../src/context.ts";
import { libraryLog } from "../src/slack/api.ts";
import { SlackError } from "../src/slack/error.ts";
import { listen } from "./index.ts";

const CATCH_UP_EVERY = 10 * SECOND;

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
    dispatcher: proxyInUse(),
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
  receiver.client.on("connected", () => router.missed.reconnected());
  router.missed.catchUp();
  const finishing = setInterval(() => {
    router.presses.finishInterrupted();
    router.missed.catchUp();
  }, CATCH_UP_EVERY);
  return {
    isConnected: () => receiver.client.websocket?.isActive() ?? false,
    stop() {
      clearInterval(finishing);
      return receiver.client.disconnect();
    },
  };
}

const helloSchema = z.object({ type: z.literal("hello"), num_connections: z.number() });

/** How many others are connected to the app. Slack says so only to a new connection, which is closed at once. */
export async function countConnections(appToken: string, slackApiUrl: string, log: Log): Promise<number> {
  const clientOptions = { slackApiUrl, timeout: 10 * SECOND, retryConfig: { retries: 0 } };
  const { client } = new SocketModeReceiver({
    appToken,
    dispatcher: proxyInUse(),
    logger: libraryLog(log, "debug"),
    autoReconnectEnabled: false,
    installerOptions: { clientOptions },
  });
  let all = 1;
  client.on("ws_message", (data) => {
    all = helloSchema.safeParse(jsonIn(String(data))).data?.num_connections ?? all;
  });
  try {
    await withDeadline(client.start(), 20 * SECOND);
  } catch (error) {
    throw new SlackError("Socket Mode", error ? errorText(error) : "it closed the connection", "not_sent");
  } finally {
    await client.disconnect();
  }
  return all - 1;
}
