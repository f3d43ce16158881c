import { WebAPIRateLimitedError, WebClient } from "@slack/web-api";
import { z } from "zod";
import { withDeadline } from "../base/event-loop.ts";
import type { Log } from "../base/log.ts";
import { SECOND } from "../base/time.ts";
import { SlackError, toSlackError } from "./error.ts";
import { libraryLog } from "./library-log.ts";
import { Pace } from "./pace.ts";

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
  private readonly client: WebClient;
  readonly timeout: number;
  private readonly pace = new Pace();

  constructor({ token, apiUrl, log, timeout = SLACK_TIMEOUT }: SlackApiOptions) {
    this.timeout = timeout;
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

  private async send(method: string, args: Arguments): Promise<unknown> {
    for (let attempt = 1; ; attempt++) {
      await this.pace.turn(method, args.channel);
      try {
        return await withDeadline(this.client.apiCall(method, args), this.timeout);
      } catch (error) {
        const rateLimited = error instanceof WebAPIRateLimitedError;
        if (rateLimited) this.pace.holdBack(method, args.channel, error.retryAfter);
        if (!rateLimited || attempt === RATE_LIMITED_TRIES) throw toSlackError(method, error);
      }
    }
  }
}

function parseReply<T>(method: string, schema: z.ZodType<T>, reply: unknown): T {
  const result = schema.safeParse(reply);
  if (result.success) return result.data;
  throw new SlackError(method, `unexpected reply: ${z.prettifyError(result.error)}`, "unknown");
}
