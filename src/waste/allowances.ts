import { z } from "zod";
import { messagesUnder } from "../../db/messages.ts";
import type { CompanyContext } from "../context.ts";
import { type Content, toContent } from "../slack/blocks.ts";
import type { Allowance } from "./waste.ts";

// What people have allowed. Its only record is the message that says so, which outlives the database.

const PREFIX = "waste-allowed:";

/** Without `up_to` it holds for good. */
const payloadSchema = z.object({
  allowed: z.string(),
  up_to: z.number().default(Number.POSITIVE_INFINITY),
  by: z.string(),
  at: z.coerce.date(),
});

/** The latest word on each key. */
export async function readAllowances(ctx: CompanyContext): Promise<Map<string, Allowance>> {
  const said = (await messagesUnder(ctx, PREFIX))
    .sort((a, b) => a.position - b.position)
    .flatMap(({ content }) => payloadSchema.safeParse(content.payload).data ?? []);
  return new Map(said.map(({ allowed, up_to: upTo, by, at }) => [allowed, { upTo, by, at }]));
}

/** The key and content of the message that records a press. */
export function recordOf(
  { id, ctx, userId }: { id: string; ctx: CompanyContext; userId: string },
  { key, upTo }: { key: string; upTo?: number },
  message: string | Content,
): [key: string, message: Content] {
  const payload = {
    allowed: key,
    by: userId,
    at: Number(ctx.now()),
    ...(upTo !== undefined && { up_to: upTo }),
  };
  return [`${PREFIX}${key}:${id}`, { ...toContent(message), payload }];
}

/** Those that recorded that this is allowed for good. */
export async function recordsForGood(
  ctx: CompanyContext,
  key: string,
): Promise<{ key: string; text: string }[]> {
  return (await messagesUnder(ctx, `${PREFIX}${key}:`))
    .filter(({ content: { payload } }) => payload?.allowed && payload.up_to === undefined)
    .map((message) => ({ key: message.key, text: message.content.text }));
}
