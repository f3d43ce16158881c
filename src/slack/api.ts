import { setTimeout as sleep } from "node:timers/promises";
import { type Logger, LogLevel, WebAPIRateLimitedError, WebClient } from "@slack/web-api";
import pThrottle from "p-throttle";
import { z } from "zod";
import { errorText } from "../base/errors.ts";
import { withDeadline } from "../base/event-loop.ts";
import type { Log } from "../base/log.ts";
import { MINUTE, SECOND } from "../base/time.ts";
import { SlackError, toSlackError } from "./error.ts";
import { forSlack } from "./outgoing.ts";

export interface SlackApiOptions {
  token: string;
  apiUrl: string;
  log: Log;
  timeout?: number;
}

type Arguments = Record<string, unknown>;

const SLACK_TIMEOUT = 10 * SECOND;
const RATE_LIMITED_TRIES = 3;
const cursorSchema = z.object({
  response_metadata: z.object({ next_cursor: z.string().optional() }).optional(),
});

/** Slack's Web API, paced. Only a 429 is repeated: after any other failure a post may have arrived. */
export class SlackApi {
  readonly timeout: number;
  readonly fileTimeout: number;
  /** A person's DM keeps its id, and Slack opens only 50 a minute. */
  readonly directChannels = new Map<string, string>();
  readonly url: string;
  private readonly client: WebClient;
  private readonly pace = new Pace();

  constructor({ token, apiUrl, log, timeout = SLACK_TIMEOUT }: SlackApiOptions) {
    this.timeout = timeout;
    this.fileTimeout = 3 * timeout;
    this.url = apiUrl;
    this.client = new WebClient(token, {
      slackApiUrl: apiUrl,
      timeout,
      retryConfig: { retries: 0 },
      rejectRateLimitedCalls: true,
      logger: libraryLog(log, "debug"),
    });
  }

  /** Throws only `SlackError`. */
  async call<T>(method: string, args: Arguments, schema: z.ZodType<T>): Promise<T> {
    return parseReply(method, schema, await this.send(method, args));
  }

  async *pages<T>(method: string, args: Arguments, schema: z.ZodType<T>): AsyncGenerator<T> {
    let cursor: string | undefined;
    do {
      const reply = await this.send(method, { limit: 200, ...args, cursor });
      yield parseReply(method, schema, reply);
      cursor = parseReply(method, cursorSchema, reply).response_metadata?.next_cursor;
    } while (cursor);
  }

  /** Undefined unless Slack keeps its files there. A file can name any address, and the token goes to no other. */
  async fetchFile(address: string): Promise<Response | undefined> {
    if (!isFileHost(address, this.url)) return undefined;
    return fetch(address, {
      headers: { authorization: `Bearer ${this.client.token}` },
      redirect: "manual",
      signal: AbortSignal.timeout(this.fileTimeout),
    });
  }

  private async send(method: string, args: Arguments): Promise<unknown> {
    for (let attempt = 1; ; attempt++) {
      await this.pace.turn(method, args.channel);
      try {
        return await withDeadline(this.client.apiCall(method, forSlack(args)), this.timeout);
      } catch (error) {
        const rateLimited = error instanceof WebAPIRateLimitedError;
        if (rateLimited) this.pace.holdBack(method, args.channel, error.retryAfter);
        if (!rateLimited || attempt === RATE_LIMITED_TRIES) throw toSlackError(method, error);
      }
    }
  }
}

export function isFileHost(address: string, apiUrl: string): boolean {
  const origin = URL.canParse(address) ? new URL(address).origin : "";
  return (
    origin === new URL(apiUrl).origin || /^https:\/\/files(?:-origin)?\.slack(?:-gov)?\.com$/.test(origin)
  );
}

function parseReply<T>(method: string, schema: z.ZodType<T>, reply: unknown): T {
  const result = schema.safeParse(reply);
  if (result.success) return result.data;
  throw new SlackError(method, `unexpected reply: ${z.prettifyError(result.error)}`, "unknown");
}

const CALLS_PER_MINUTE: Record<string, number> = {
  "users.list": 20,
  "usergroups.list": 20,
  "usergroups.users.list": 20,
  "auth.test": 100,
  "chat.postEphemeral": 100,
  "conversations.members": 100,
  "files.info": 100,
  "users.info": 100,
  "views.open": 100,
  "views.publish": 100,
  "views.update": 100,
};
const USUAL_CALLS_PER_MINUTE = 50;

interface Lane {
  turn: () => Promise<void>;
  closedUntil: number;
}

/** Keeps calls within Slack's rate limits, which hold per method, and for posts per channel. */
class Pace {
  private readonly lanes = new Map<string, Lane>();

  async turn(method: string, channel: unknown): Promise<void> {
    const lane = this.lane(method, channel);
    while (lane.closedUntil > Date.now()) await sleep(lane.closedUntil - Date.now());
    await lane.turn();
  }

  /** Honours a 429's `Retry-After`. */
  holdBack(method: string, channel: unknown, seconds: number): void {
    this.lane(method, channel).closedUntil = Date.now() + seconds * SECOND;
  }

  private lane(method: string, channel: unknown): Lane {
    const isPost = method === "chat.postMessage";
    const name = isPost ? `${method} ${channel}` : method;
    let lane = this.lanes.get(name);
    if (!lane) {
      // A little slower than allowed, because calls that leave evenly do not arrive evenly.
      const rate = isPost
        ? { limit: 2, interval: 2.1 * SECOND }
        : { limit: CALLS_PER_MINUTE[method] ?? USUAL_CALLS_PER_MINUTE, interval: MINUTE + SECOND };
      lane = { turn: pThrottle({ ...rate, strict: true })(async () => {}), closedUntil: 0 };
      this.lanes.set(name, lane);
    }
    return lane;
  }
}

/** For Slack's libraries. Their debug lines hold whole messages, so those are dropped. */
export function libraryLog(log: Log, warningsAt: "warn" | "debug" = "warn"): Logger {
  const words = (parts: unknown[]): string => parts.map(errorText).join(" ");
  return {
    debug: () => {},
    info: (...parts) => log.debug(words(parts)),
    warn: (...parts) => log[warningsAt](words(parts)),
    error: (...parts) => log[warningsAt](words(parts)),
    setLevel: () => {},
    getLevel: () => LogLevel.INFO,
    setName: () => {},
  };
}
