import { z } from "zod";
import { readState, writeState } from "../../db/company-state.ts";
import { groupWasDelivered } from "../../db/messages.ts";
import { elapsed, formatSpan } from "../base/time.ts";
import type { CompanyContext } from "../context.ts";
import type { PaperclipError } from "../paperclip/error.ts";
import { closeWithLeads, tellLeads } from "../slack/outbox.ts";
import { dateTime, inline } from "../slack/text.ts";

const STATE = "reaper-outage";
/** A restart of Paperclip is worth nobody's attention. */
const SWEEPS_BEFORE_TELLING = 3;

const outageSchema = z.object({ from: z.coerce.date(), to: z.coerce.date().optional(), misses: z.number() });

type Outage = z.output<typeof outageSchema>;

/** The latest, which is over if it has a `to`. */
export function readOutage(ctx: CompanyContext): Promise<Outage | undefined> {
  return readState(ctx, STATE, outageSchema);
}

export async function noteUnreachable(ctx: CompanyContext, error: PaperclipError): Promise<void> {
  const known = await readOutage(ctx);
  const outage = known && !known.to ? known : { from: ctx.now(), misses: 0 };
  // A refused key is announced elsewhere, and Paperclip is not down. Its time is no failed attempt either.
  const misses = outage.misses + (error.status === 401 ? 0 : 1);
  await writeState(ctx, STATE, { ...outage, misses });
  if (misses < SWEEPS_BEFORE_TELLING || error.status === 401) return;
  await tellLeads(
    ctx,
    `paperclip-down:${Number(outage.from)}`,
    `*Paperclip is down for ${inline(ctx.company.name)}*: Kiki has not been able to read it since ${dateTime(outage.from)}.\n` +
      "Until it is back, Kiki sees no stalls. This time counts against no agent, and you will hear when it ends.",
  );
}

export async function noteReachable(ctx: CompanyContext): Promise<void> {
  const outage = await readOutage(ctx);
  if (!outage || outage.to) return;
  const to = ctx.now();
  if (outage.misses >= SWEEPS_BEFORE_TELLING) {
    const downKey = `paperclip-down:${Number(outage.from)}`;
    const company = inline(ctx.company.name);
    await closeWithLeads(
      ctx,
      downKey,
      `Paperclip was down for ${company} from ${dateTime(outage.from)} to ${dateTime(to)}.`,
    );
    if (await groupWasDelivered(ctx, downKey)) {
      const back = `*Paperclip is back* after ${formatSpan(elapsed(outage.from, to))}, and Kiki is watching ${company} again.`;
      await tellLeads(ctx, `paperclip-back:${Number(outage.from)}`, back);
    }
  }
  await writeState(ctx, STATE, { ...outage, to });
}
