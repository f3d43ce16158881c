import type { Channel } from "../channel.ts";
import { newId } from "../installation.ts";
import type { Content } from "../message.ts";
import { refuse } from "../refusal.ts";
import { asKiki } from "../workspace.ts";
import { contentOf, destination } from "./chat.ts";
import { type Method, perMinute } from "./method.ts";
import { page } from "./paging.ts";

export interface ScheduledMessage extends Content {
  id: string;
  channel: Channel;
  postAt: Date;
  createdAt: Date;
  /** Slack accepts a message with metadata, and then never posts it. */
  isDoomed: boolean;
}

const MINUTE = 60_000;

/** The messages that Slack will post by itself. */
export class Scheduled {
  /** Soonest first. */
  pending: ScheduledMessage[] = [];
  /** Deleted in their last 5 minutes: they are no longer listed, and post all the same. */
  deletedTooLate: ScheduledMessage[] = [];
  /** Slack's clock, for a test that moves Kiki's. */
  now = (): Date => new Date();
  readonly #timer = setInterval(() => this.postDue(), 250).unref();

  /** Posts what is due at that time, as if it had come. */
  postDue(at = this.now()): void {
    for (const { channel, text, blocks, postAt, isDoomed } of [...this.deletedTooLate, ...this.pending]) {
      if (postAt <= at && !isDoomed) channel.add({ ...asKiki, text, blocks });
    }
    this.pending = this.pending.filter(({ postAt }) => postAt > at);
    this.deletedTooLate = this.deletedTooLate.filter(({ postAt }) => postAt > at);
  }

  stop(): void {
    clearInterval(this.#timer);
  }
}

const seconds = (date: Date): number => Math.floor(date.getTime() / 1000);

export const scheduleMethods: Record<string, Method> = {
  "chat.scheduleMessage": {
    scope: "chat:write",
    perMinute: perMinute.tier3,
    run(args, { workspace, scheduled }) {
      const channel = destination(workspace, args.channel);
      if (!/^\d+$/.test(args.post_at ?? "")) refuse("invalid_time");
      const postAt = new Date(Number(args.post_at) * 1000);
      const createdAt = scheduled.now();
      if (postAt <= createdAt) refuse("time_in_past");
      if (postAt.getTime() - createdAt.getTime() > 120 * 24 * 60 * MINUTE) refuse("time_too_far");
      const near = scheduled.pending.filter(
        (other) =>
          other.channel === channel && Math.abs(other.postAt.getTime() - postAt.getTime()) < 5 * MINUTE,
      );
      if (near.length >= 30) refuse("restricted_too_many");
      const id = newId("Q");
      const isDoomed = args.metadata !== undefined;
      scheduled.pending.push({ ...contentOf(args), id, channel, postAt, createdAt, isDoomed });
      scheduled.pending.sort((a, b) => a.postAt.getTime() - b.postAt.getTime());
      return { channel: channel.id, scheduled_message_id: id, post_at: seconds(postAt) };
    },
  },
  "chat.scheduledMessages.list": {
    perMinute: perMinute.tier3,
    run(args, { workspace, scheduled }) {
      const all = scheduled.pending.filter(({ channel }) => !args.channel || channel.id === args.channel);
      const { items, response_metadata } = page(all, ({ id }) => id, args, workspace.pageSize);
      const scheduled_messages = items.map(({ id, channel, postAt, createdAt, text }) => ({
        id,
        channel_id: channel.id,
        post_at: seconds(postAt),
        date_created: seconds(createdAt),
        text,
      }));
      return { scheduled_messages, response_metadata };
    },
  },
  "chat.deleteScheduledMessage": {
    scope: "chat:write",
    perMinute: perMinute.tier3,
    run(args, { workspace, scheduled }) {
      const channel = workspace.visibleChannel(args.channel);
      const found = scheduled.pending.find(
        (one) => one.id === args.scheduled_message_id && one.channel === channel,
      );
      if (!found) refuse("invalid_scheduled_message_id");
      const timeLeft = found.postAt.getTime() - scheduled.now().getTime();
      if (timeLeft < MINUTE) refuse("invalid_scheduled_message_id");
      if (timeLeft < 5 * MINUTE) scheduled.deletedTooLate.push(found);
      scheduled.pending = scheduled.pending.filter((other) => other !== found);
      return {};
    },
  },
};
