import { z } from "zod";
import { readState, writeState } from "../../db/company-state.ts";
import { plural, sentences } from "../base/text.ts";
import { elapsed, formatSpan, MINUTE, SECOND } from "../base/time.ts";
import { readCoverage } from "../board/coverage.ts";
import { readBoard } from "../board/mirror.ts";
import type { CompanyContext } from "../context.ts";
import { isSlackRefusal } from "../slack/error.ts";
import { dateTime, inline } from "../slack/text.ts";
import { isKikis } from "../slack/threads.ts";
import { presentFor, readTeam } from "./audience.ts";
import { fewOf } from "./messages.ts";
import { listAsking, tellNews } from "./notices.ts";
import { byUrgency } from "./plan.ts";

// An alarm that went off is followed by one "back", once Kiki has seen what it missed.

/** Kiki recognises the alarm and the "back" in Slack by these words, so they must never change. */
export const MISSING = "Kiki has been missing since";
const BACK = "Kiki is back after";

const STATE = "alarm-returns";
/** The "back" waits `least` so that the flows can raise what they find, and up to `most` while Paperclip cannot be read. */
const CATCH_UP = { least: 15 * SECOND, most: 5 * MINUTE };

const returnsSchema = z.array(
  z.object({
    userId: z.string(),
    since: z.coerce.date(),
    backAt: z.coerce.date(),
    ringsAt: z.coerce.date().optional(),
  }),
);

type Return = z.output<typeof returnsSchema>[number];

const historySchema = z.object({
  messages: z.array(
    z.object({ user: z.string().nullish(), bot_id: z.string().nullish(), text: z.string().default("") }),
  ),
});

/** For a lead who has no alarm pending. Their DM says whether one went off, even if the database is lost. */
export async function noteEarlierAlarm(
  ctx: CompanyContext,
  userId: string,
  channel: string,
  now: Date,
): Promise<void> {
  const { messages } = await ctx.slack.api
    .call("conversations.history", { channel, limit: 200 }, historySchema)
    .catch((err) => {
      // The next alarm matters more than the word that Kiki is back.
      if (!isSlackRefusal(err)) throw err;
      return { messages: [] };
    });
  const last = messages.find(
    (message) =>
      isKikis(ctx.slack, message) && new RegExp(`^\\S+ \\*(${MISSING}|${BACK}) `).test(message.text),
  );
  if (last) await noteReturn(ctx, userId, { text: last.text, postAt: now }, now);
}

/** For an alarm that has gone off, or can no longer be stopped. */
export async function noteReturn(
  ctx: CompanyContext,
  userId: string,
  { text, postAt }: { text: string; postAt: Date },
  now: Date,
): Promise<void> {
  const seconds = new RegExp(`${MISSING} <!date\\^(\\d+)`).exec(text)?.[1];
  if (!seconds) return;
  const since = new Date(Number(seconds) * SECOND);
  const owed = await readReturns(ctx);
  if (owed.some((one) => one.userId === userId && elapsed(one.since, since) === 0)) return;
  await writeState(ctx, STATE, [...owed, { userId, since, backAt: now, ringsAt: postAt }]);
}

export async function tellOfReturns(
  ctx: CompanyContext,
  served: readonly CompanyContext[],
  now: Date,
): Promise<void> {
  if ((await readReturns(ctx)).length === 0) return;
  await ctx.locks.exclusive("alarm", async () => {
    const waiting: Return[] = [];
    for (const owed of await readReturns(ctx)) {
      const { userId, since, backAt, ringsAt = backAt } = owed;
      const companies = await companiesOf(userId, served);
      const caveats = await Promise.all(companies.map(async (one) => (await readCoverage(one)).caveat));
      const isCatchingUp = caveats.some(Boolean) && elapsed(backAt, now) < CATCH_UP.most;
      if (isCatchingUp || elapsed(ringsAt, now) < CATCH_UP.least) {
        waiting.push(owed);
        continue;
      }
      const lines = [
        `🟢 *${BACK} ${formatSpan(elapsed(since, backAt))}*: it was missing from ${dateTime(since)} to ${dateTime(backAt)}.`,
        ...(await Promise.all(companies.map((one, index) => missedIn(one, since, caveats[index])))),
        "If you pressed one of Kiki's buttons meanwhile and nothing happened, press it again.",
      ];
      const options = { audience: { userId, only: true }, priority: "critical" } as const;
      await tellNews(ctx, `back:${since.getTime()}:${userId}`, lines.join("\n"), options);
    }
    await writeState(ctx, STATE, waiting);
  });
}

async function companiesOf(userId: string, served: readonly CompanyContext[]): Promise<CompanyContext[]> {
  const teams = await Promise.all(served.map(readTeam));
  return served.filter(
    (_, index) => teams[index] && presentFor(teams[index], teams[index].leads).includes(userId),
  );
}

async function missedIn(ctx: CompanyContext, since: Date, caveat?: string): Promise<string> {
  const changed = [...(await readBoard(ctx)).issues()].filter(({ updatedAt }) => updatedAt > since);
  const raised = (await listAsking(ctx))
    .filter((notice) => notice.knownFrom === "flow" && notice.raisedAt > since)
    .sort(byUrgency);
  return sentences(
    `*${inline(ctx.company.name)}:*`,
    caveat
      ? inline(caveat)
      : `${changed.length > 0 ? plural(changed.length, "open issue") : "No open issue"} changed meanwhile.`,
    raised.length > 0
      ? `${plural(raised.length, "thing needs", "things need")} a person:${fewOf(ctx, raised)}`
      : !caveat && "So far, Kiki has found nothing new that needs a person.",
  );
}

async function readReturns(ctx: CompanyContext): Promise<Return[]> {
  return (await readState(ctx, STATE, returnsSchema)) ?? [];
}
