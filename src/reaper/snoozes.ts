import { z } from "zod";
import { messagesUnder } from "../../db/messages.ts";
import { runningSnoozes, saveSnooze } from "../../db/reaper/snoozes.ts";
import { makeDue } from "../../db/reaper/watches.ts";
import { fingerprint } from "../base/fingerprint.ts";
import { andFew } from "../base/text.ts";
import { readBoard } from "../board/mirror.ts";
import { type CompanyContext, inTransaction } from "../context.ts";
import { toContent } from "../slack/blocks.ts";
import { postOnce } from "../slack/outbox.ts";
import { dateTime, inline } from "../slack/text.ts";

// The channel is told of each snooze and of its early end. That message is the record that outlives the database.

const RECORD = "snooze:";
const recordSchema = z.object({ targets: z.string(), until: z.coerce.date(), at: z.number() });
/** Slack does not say how much metadata it takes. */
const MOST_IN_RECORD = 50;
const MOST_NAMED = 5;

/** An issue, or an agent with all its issues. `name` is mrkdwn. */
export interface SnoozeTarget {
  id: string;
  name: string;
}

/** An `until` that has come ends their snoozes. */
export async function setSnoozes(
  ctx: CompanyContext,
  userId: string,
  targets: SnoozeTarget[],
  until: Date,
): Promise<void> {
  const now = ctx.now();
  const running = await runningSnoozes(ctx, now);
  const changed = until > now ? targets : targets.filter(({ id }) => running.has(id));
  if (changed.length === 0) return;
  // A mention would notify them of what they have just done.
  const person = await ctx.slack.people.get(userId).catch(() => undefined);
  const who = inline(person?.name ?? "A lead");
  const board = await readBoard(ctx);
  await inTransaction(ctx, async (tx) => {
    for (let from = 0; from < changed.length; from += MOST_IN_RECORD) {
      const some = changed.slice(from, from + MOST_IN_RECORD);
      const ids = some.map(({ id }) => id);
      const names = andFew(
        some.map(({ name }) => name),
        MOST_NAMED,
      );
      const words =
        until > now
          ? `${who} snoozed ${names} until ${dateTime(until)}. Kiki sends no nudge or DM about that until then.`
          : `${who} ended the snooze of ${names}.`;
      const payload = { targets: ids.join(" "), until: Number(until), at: Number(now) };
      await postOnce(
        tx,
        `${RECORD}${payload.at}:${fingerprint(ids, 8)}`,
        { ...toContent(words), payload },
        { about: { issueIds: ids.filter((id) => board.get(id)) } },
      );
      for (const id of ids) await saveSnooze(tx, id, until);
      await makeDue(tx, ids, now);
    }
  });
}

/** At start. After a lost database or an old backup, the channel says what is snoozed. */
export async function recoverSnoozes(ctx: CompanyContext): Promise<void> {
  const now = ctx.now();
  const known = await runningSnoozes(ctx, now);
  const newest = new Map(
    (await messagesUnder(ctx, RECORD))
      .flatMap(({ content }) => recordSchema.safeParse(content.payload).data ?? [])
      .sort((a, b) => a.at - b.at)
      .flatMap(({ targets, until }) => targets.split(" ").map((id) => [id, until] as const)),
  );
  for (const [id, until] of newest) {
    if (known.has(id) ? Number(known.get(id)) === Number(until) : until <= now) continue;
    await saveSnooze(ctx, id, until);
    await makeDue(ctx, [id], now);
  }
}
