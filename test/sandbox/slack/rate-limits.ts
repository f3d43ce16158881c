import type { Args } from "./methods/method.ts";

// Slack tolerates "short bursts" without giving a size: here 10 posts per channel, or a minute's worth of other calls.
const POST_BURST = 10;

export class RateLimits {
  enforced: boolean;
  /** How many calls were answered with a 429. */
  exceeded = 0;
  readonly #buckets = new Map<string, { tokens: number; at: number }>();

  constructor(enforced: boolean) {
    this.enforced = enforced;
  }

  /** Spends one call. Returns the seconds to wait if there was none left, or else 0. */
  retryAfter(method: string, args: Args, perMinute: number): number {
    if (!this.enforced) return 0;
    const isPost = method === "chat.postMessage";
    const key = isPost ? `${method} ${args.channel}` : method;
    const burst = isPost ? POST_BURST : perMinute;
    const now = Date.now();
    const last = this.#buckets.get(key) ?? { tokens: burst, at: now };
    const tokens = Math.min(burst, last.tokens + ((now - last.at) * perMinute) / 60_000);
    if (tokens >= 1) {
      this.#buckets.set(key, { tokens: tokens - 1, at: now });
      return 0;
    }
    this.exceeded += 1;
    return Math.ceil(((1 - tokens) * 60) / perMinute);
  }
}
