import { updateDelivery } from "../../../db/messages.ts";
import type { Alert } from "../../../db/reaper/alerts.ts";
import { elapsed, formatSpan, HOUR, MINUTE } from "../../base/time.ts";
import { type CompanyContext, inTransaction } from "../../context.ts";
import { issueLink } from "../../slack/issue-link.ts";
import { postOnce } from "../../slack/outbox.ts";
import { afterQuietHours } from "../../slack/quiet-hours.ts";
import type { Incident } from "./incident.ts";

// An edit notifies nobody, so what needs a lead anew is a reply under their DM.

/** A lead who has just been told will see the edit. */
const JUST_TOLD = 10 * MINUTE;
const MOST_NAMED = 10;

export async function announceJoined(
  ctx: CompanyContext,
  incident: Incident,
  joining: Alert[],
): Promise<void> {
  const age = elapsed(incident.copies[0]?.createdAt ?? ctx.now(), ctx.now());
  if (joining.length === 0 || age < JUST_TOLD || incident.topic === "old") return;
  await reply(
    ctx,
    incident,
    `joined:${Math.floor(age / HOUR)}`,
    `The same trouble now holds up ${named(ctx, joining)}.`,
  );
}

/** One after each cooldown, which doubles. Where there is a probe, it first gets its time to work. */
export async function remind(ctx: CompanyContext, incident: Incident): Promise<void> {
  const { cooldown, silentAfter, every } = ctx.company.reaper;
  const [first] = incident.copies;
  if (!first || incident.topic === "old") return;
  const age = elapsed(first.createdAt, ctx.now());
  const grace = incident.topic === "unanswered" ? silentAfter + every : 0;
  const round = Math.floor(Math.log2(1 + Math.max(0, age - grace) / cooldown));
  const overdue = incident.open.filter(({ raisedAt }) => elapsed(raisedAt, ctx.now()) >= cooldown);
  if (round < 1 || overdue.length === 0) return;
  const words = `Reminder: still no progress on ${named(ctx, overdue)}, ${formatSpan(age)} after Kiki first told you. The buttons above still work.`;
  await reply(ctx, incident, `reminder:${round}`, words);
}

function named(ctx: CompanyContext, alerts: Alert[]): string {
  const links = alerts.slice(0, MOST_NAMED).map(({ view }) => issueLink(ctx, view.identifier));
  return links.join(", ") + (alerts.length > links.length ? ` and ${alerts.length - links.length} more` : "");
}

function reply(ctx: CompanyContext, { copies }: Incident, name: string, words: string): Promise<void> {
  const dueAt = afterQuietHours(ctx.company, ctx.now());
  return inTransaction(ctx, async (tx) => {
    for (const { key } of copies.filter(({ delivered }) => delivered)) {
      const replyKey = `${key}:${name}`;
      if (await postOnce(tx, replyKey, words, { threadOf: key }))
        await updateDelivery(tx, replyKey, { dueAt });
    }
  });
}
