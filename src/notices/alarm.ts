import { z } from "zod";
import { readState, writeState } from "../../db/company-state.ts";
import { andList } from "../base/text.ts";
import { elapsed, later, MINUTE, SECOND } from "../base/time.ts";
import type { Company } from "../config/company.ts";
import type { CompanyContext } from "../context.ts";
import type { SlackApi } from "../slack/api.ts";
import { openDirectChannel } from "../slack/channels.ts";
import { isSlackRefusal } from "../slack/error.ts";
import { afterQuietHours } from "../slack/quiet-hours.ts";
import {
  isUnstoppable,
  listScheduled,
  type ScheduledMessage,
  scheduleMessage,
  UNSTOPPABLE_WITHIN,
  unschedule,
} from "../slack/scheduled-messages.ts";
import { dateTime, inline } from "../slack/text.ts";
import { presentFor, readTeam } from "./audience.ts";
import { MISSING, noteEarlierAlarm, noteReturn, tellOfReturns } from "./back.ts";
import { wakes } from "./plan.ts";

// A Kiki that is gone cannot say so. So each lead has one DM scheduled in Slack, which Kiki keeps putting
// off while it does its job. Slack's list of scheduled messages is the only record of them.

/** When the company was last served well, by this machine's clock, which is also Slack's. */
const BEAT = "alarm-beat";

/** What one lead's DM should say, and when. */
interface Wanted {
  companies: CompanyContext[];
  since: Date;
  postAt: Date;
}

/** The time between two moves. A few can fail before the alarm goes off. */
export function alarmStep(missingAfter: number): number {
  return Math.min(Math.max(missingAfter / 6, 5 * SECOND), 5 * MINUTE);
}

/** The alarms of all the companies that a process serves. */
export class Alarm {
  private readonly movedOnce = new Set<string>();

  constructor(
    private readonly companies: readonly CompanyContext[],
    private readonly now: () => Date = () => new Date(),
  ) {}

  /** A company's job. Where it cannot reach people, the alarm of its leads is left to go off. */
  async keepAhead(ctx: CompanyContext, canReachPeople: () => Promise<boolean>): Promise<void> {
    const { id, notices } = ctx.company;
    await tellOfReturns(ctx, this.companies, this.now());
    const beat = await readBeat(ctx);
    const step = notices.missingAfter && alarmStep(notices.missingAfter);
    // After a start, the settings may name other leads.
    if (this.movedOnce.has(id) && beat && step && elapsed(beat, this.now()) < step) return;
    if (!(await canReachPeople())) return;
    await ctx.locks.exclusive("alarm", async () => {
      const now = this.now();
      await this.move(ctx, now);
      await writeState(ctx, BEAT, now);
    });
    this.movedOnce.add(id);
  }

  private async move(ctx: CompanyContext, now: Date): Promise<void> {
    const { api } = ctx.slack;
    const pending = await listAlarms(api);
    const channelIds = new Set<string>();
    for (const [userId, wanted] of await this.wantedAlarms(ctx, now)) {
      try {
        const channelId = await openDirectChannel(api, userId);
        channelIds.add(channelId);
        const own = pending.filter((alarm) => alarm.channelId === channelId);
        await moveOne(wanted, { userId, channelId }, own, now);
      } catch (err) {
        if (!isSlackRefusal(err, "user_disabled", "user_not_found", "cannot_dm_bot", "channel_not_found"))
          throw err;
        ctx.log.warn({ err, userId }, "This lead will not hear when Kiki is gone");
      }
    }
    for (const alarm of pending) if (!channelIds.has(alarm.channelId)) await unschedule(api, alarm, now);
  }

  /** A lead of several companies has one alarm, for the first of them to go unserved. */
  private async wantedAlarms(served: CompanyContext, now: Date): Promise<Map<string, Wanted>> {
    const wanted = new Map<string, Wanted>();
    for (const ctx of this.companies) {
      const { missingAfter } = ctx.company.notices;
      if (!missingAfter) continue;
      const since = (ctx.company.id === served.company.id ? undefined : await readBeat(ctx)) ?? now;
      const times = { since, postAt: ringTime(ctx.company, missingAfter, since) };
      const team = await readTeam(ctx);
      for (const userId of presentFor(team, team.leads)) {
        const other = wanted.get(userId);
        const first = other && other.postAt <= times.postAt ? other : times;
        wanted.set(userId, { ...first, companies: [...(other?.companies ?? []), ctx] });
      }
    }
    return wanted;
  }
}

async function moveOne(
  { companies, since, postAt }: Wanted,
  { userId, channelId }: { userId: string; channelId: string },
  pending: ScheduledMessage[],
  now: Date,
): Promise<void> {
  const [ctx] = companies as [CompanyContext];
  const { api } = ctx.slack;
  // One of the lead's companies is not being served, so the alarm goes off.
  if (isUnstoppable(postAt, now)) return;
  const soonestFirst = pending.toSorted((a, b) => elapsed(b.postAt, a.postAt));
  const ringing = soonestFirst.findLast((alarm) => isUnstoppable(alarm.postAt, now));
  const surplus = soonestFirst.filter((alarm) => !isUnstoppable(alarm.postAt, now));
  const latest = surplus.pop();
  for (const alarm of surplus) await unschedule(api, alarm, now);
  if (ringing) await noteReturn(ctx, userId, ringing, now);
  else if (!latest) await noteEarlierAlarm(ctx, userId, channelId, now);
  const text = alarmText(
    since,
    companies.map(({ company }) => company),
  );
  if (latest?.text === text && elapsed(latest.postAt, postAt) === 0) return;
  // In this order, a crash leaves a spare one for the next start to remove, and never none.
  await scheduleMessage(api, { channelId, postAt, text });
  if (latest) await unschedule(api, latest, now);
}

/** On a whole minute, so that companies which are served a moment apart want the same time. */
function ringTime(company: Company, missingAfter: number, since: Date): Date {
  const timeToMove = Math.max(3 * alarmStep(missingAfter), 2 * MINUTE);
  const ahead = Math.max(missingAfter, UNSTOPPABLE_WITHIN + timeToMove);
  const due = new Date(Math.ceil(later(since, ahead).getTime() / MINUTE) * MINUTE);
  return wakes(company.notices, "critical") ? due : afterQuietHours(company, due);
}

function alarmText(since: Date, companies: Company[]): string {
  const names = andList(companies.map(({ name }) => inline(name)));
  return [
    `🔴 *${MISSING} ${dateTime(new Date(Math.floor(since.getTime() / MINUTE) * MINUTE))}*`,
    `Nobody is watching the agents of ${names}, so you will not hear when they stall or ask you something. Look in Paperclip yourself until Kiki says that it is back.`,
    "Whoever runs Kiki should check that its machine is on, that it is running, that its disk is not full and that its database is up. `kiki doctor` and Kiki's log say more.",
    "_Slack sent this by itself, because Kiki stopped checking in._",
  ].join("\n");
}

async function listAlarms(api: SlackApi): Promise<ScheduledMessage[]> {
  return (await listScheduled(api)).filter(({ text }) => text.includes(MISSING));
}

function readBeat(ctx: CompanyContext): Promise<Date | undefined> {
  return readState(ctx, BEAT, z.coerce.date());
}

/** For a Kiki that is retired. Returns how many alarms were removed, and how many were too close to stop. */
export async function takeAlarmsDown(api: SlackApi): Promise<{ removed: number; tooLate: number }> {
  const alarms = await listAlarms(api);
  let removed = 0;
  for (const alarm of alarms) if (await unschedule(api, alarm, new Date())) removed++;
  return { removed, tooLate: alarms.length - removed };
}
