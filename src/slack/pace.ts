import { setTimeout as sleep } from "node:timers/promises";
import pThrottle from "p-throttle";
import { MINUTE, SECOND } from "../base/time.ts";

const CALLS_PER_MINUTE: Record<string, number> = {
  "users.list": 20,
  "usergroups.list": 20,
  "usergroups.users.list": 20,
  "auth.test": 100,
  "chat.postEphemeral": 100,
  "conversations.members": 100,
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
export class Pace {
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
