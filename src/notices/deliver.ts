import { z } from "zod";
import { readState, writeState } from "../../db/company-state.ts";
import {
  changeNotice,
  deleteEndedBefore,
  listLive,
  listLiveCopies,
  listSentSince,
  markSeen,
  type NoticeRow,
  summariseChanged,
} from "../../db/notices.ts";
import { fingerprint } from "../base/fingerprint.ts";
import { DAY, elapsed, HOUR, later, MINUTE, SECOND } from "../base/time.ts";
import { type CompanyContext, inTransaction } from "../context.ts";
import { afterQuietHours } from "../slack/quiet-hours.ts";
import { readTeam, type Team } from "./audience.ts";
import { Copies } from "./copies.ts";
import { CHANNEL, type DeliveryStep, planDelivery } from "./plan.ts";
import { searchDmsOnce } from "./recover.ts";
import { reportVacancies, vacantIds } from "./vacancies.ts";

const STATE = "notice-delivery";
/** Forms and buttons of a notice that has ended still learn whose it was. */
const ENDED_KEPT = 7 * DAY;
/** At a first start, flows raise their backlog one by one. It is sent once they pause, or at the latest then. */
const GATHER = { pause: 3 * SECOND, longest: 30 * SECOND };

const stateSchema = z.object({
  startedAt: z.coerce.date(),
  dueAt: z.coerce.date().optional(),
  /** Of the people and settings that the last plan was made for. */
  basis: z.string().optional(),
  /** The ids in the settings that stood for nobody then. */
  vacant: z.array(z.string()).default([]),
});

type State = z.output<typeof stateSchema>;

/** The job. It costs three small queries while nothing has changed or fallen due. Returns when it is next due. */
export async function deliverDueNotices(ctx: CompanyContext): Promise<Date | undefined> {
  const now = ctx.now();
  const state = await readState(ctx, STATE, stateSchema);
  const { count, first, last, oldestSince } = await summariseChanged(ctx);
  if (first && last && oldestSince && isGathering(state?.startedAt ?? now, oldestSince, first, now)) {
    const pauseEnds = later(last, GATHER.pause);
    if (now < pauseEnds) return pauseEnds;
  }
  const isDue = count > 0 || (state?.dueAt && state.dueAt <= now);
  if (!isDue && state?.basis === basisOf(ctx, await readTeam(ctx))) return state.dueAt;
  return deliverNotices(ctx);
}

function isGathering(startedAt: Date, oldestSince: Date, firstRaisedAt: Date, now: Date): boolean {
  return (
    oldestSince < startedAt && elapsed(startedAt, now) < HOUR && elapsed(firstRaisedAt, now) < GATHER.longest
  );
}

/** Brings every DM in line with the notices, and saves what is due now. Returns when it is next due. */
export function deliverNotices(ctx: CompanyContext): Promise<Date | undefined> {
  return whileNoDelivery(ctx, async () => {
    const team = await readTeam(ctx);
    const state: State = (await readState(ctx, STATE, stateSchema)) ?? { startedAt: ctx.now(), vacant: [] };
    await reportVacancies(ctx, team, state.vacant);
    let turn = await decide(ctx, team, state);
    // Someone who is no lead may have had these notices from a database that has since been lost.
    if (await searchDmsOnce(ctx, turn.steps.flatMap(firstToldIn))) turn = await decide(ctx, team, state);
    const { copies, steps } = turn;
    const notices = [...copies.notices];

    const apply = (scope: CompanyContext): Promise<void> => copies.applyAll(scope, team, steps);
    // Redrawing alone needs no transaction, which on the embedded database would hold up every press meanwhile.
    if (steps.length > 0) await inTransaction(ctx, apply);
    else await apply({ ...ctx, wakeCourier: () => {} }).finally(ctx.wakeCourier);
    for (const notice of notices.filter(({ changes }) => changes > 0)) await markSeen(ctx, notice);
    if (notices.some(({ endedAt }) => endedAt)) await deleteEndedBefore(ctx, later(ctx.now(), -ENDED_KEPT));

    // The next times count from when Slack shows a message, so it is looked at soon, and then ever less often.
    const waitingSince = steps.length > 0 ? ctx.now() : copies.lastUnshown();
    const pause = waitingSince && Math.min(Math.max(elapsed(waitingSince, ctx.now()), SECOND), MINUTE);
    const times = [turn.dueAt, pause && later(ctx.now(), pause)].flatMap((at) => (at ? at.getTime() : []));
    const dueAt = times.length > 0 ? new Date(Math.min(...times)) : undefined;
    await writeState(ctx, STATE, { ...state, dueAt, basis: basisOf(ctx, team), vacant: vacantIds(team) });
    return dueAt;
  });
}

/** Copies are read and written whole, and a person's limit spans companies. So one caller at a time, in any process. */
export function whileNoDelivery<T>(ctx: CompanyContext, work: () => Promise<T>): Promise<T> {
  return ctx.locks.exclusive("notices", work);
}

async function decide(
  ctx: CompanyContext,
  team: Team,
  { startedAt }: State,
): Promise<{ copies: Copies; steps: DeliveryStep[]; dueAt?: Date }> {
  const notices = await listLive(ctx);
  await checkAddressees(ctx, notices);
  const now = ctx.now();
  const copies = new Copies(notices, await listLiveCopies(ctx), now);
  const plan = planDelivery(
    copies.notices.filter(({ endedAt }) => !endedAt),
    {
      team,
      policy: ctx.company.notices,
      sent: await listSentSince(ctx, later(now, -HOUR)),
      undeliverable: copies.undeliverable,
      startedAt,
      awakeAt: afterQuietHours(ctx.company, now),
      now,
    },
  );
  return { copies, ...plan };
}

async function checkAddressees(ctx: CompanyContext, notices: NoticeRow[]): Promise<void> {
  const addressed = notices.flatMap((notice) => {
    const { audience } = notice.content;
    const isAddressed = typeof audience !== "string" && !audience.only && !notice.endedAt;
    return isAddressed ? [{ notice, userId: audience.userId }] : [];
  });
  // While Slack does not answer, what was last known holds.
  const people = await Promise.all(
    addressed.map(({ userId }) => ctx.slack.people.get(userId).catch(() => undefined)),
  );
  for (const [index, { notice }] of addressed.entries()) {
    const person = people[index];
    if (!person || (person.standing !== "member") === notice.addresseeLeft) continue;
    notice.addresseeLeft = !notice.addresseeLeft;
    await changeNotice(ctx, notice.key, { addresseeLeft: notice.addresseeLeft });
  }
}

function firstToldIn(step: DeliveryStep): string[] {
  return (step.kind === "send" || step.kind === "list") && step.userId !== CHANNEL ? [step.userId] : [];
}

function basisOf({ company }: CompanyContext, team: Team): string {
  return fingerprint([team, company.notices, company.quietHours, company.timezone]);
}
