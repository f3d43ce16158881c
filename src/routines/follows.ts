import { z } from "zod";
import { messagesUnder } from "../../db/messages.ts";
import type { CompanyContext } from "../context.ts";
import { section } from "../slack/blocks.ts";
import { type Place, revise } from "../slack/outbox.ts";
import { FOLLOW_PREFIX } from "../work/post-result.ts";

// Where a routine is followed. The record is the message that says so there, which outlives a lost database.

const payloadSchema = z.object({
  routine: z.string(),
  place: z.string(),
  by: z.string(),
  is_followed: z.literal(true),
});

export interface Follow {
  /** Of its message. */
  key: string;
  routineId: string;
  /** A channel's id, or for a DM that of the person. */
  placeId: string;
  by: string;
}

export async function listFollows(ctx: CompanyContext): Promise<Follow[]> {
  return (await messagesUnder(ctx, FOLLOW_PREFIX)).flatMap(({ key, content }) => {
    const { data } = payloadSchema.safeParse(content.payload);
    return data ? { key, routineId: data.routine, placeId: data.place, by: data.by } : [];
  });
}

export function isDm({ placeId, by }: Pick<Follow, "placeId" | "by">): boolean {
  return placeId === by;
}

export function placeOfFollow(follow: Follow): Place {
  const about = { routineId: follow.routineId };
  return isDm(follow) ? { userId: follow.by, about } : { onlyIn: follow.placeId, about };
}

export function endFollow(ctx: CompanyContext, { key }: Follow, why: string): Promise<void> {
  const text = `A routine's results were posted here. ${why}`;
  return revise(ctx, key, { text, blocks: [section(text)], payload: { is_followed: false } });
}
