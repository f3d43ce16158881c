import { runningSnoozes } from "../../db/reaper/snoozes.ts";
import { makeDue, makeStalledDue, notableWatches } from "../../db/reaper/watches.ts";
import { groupBy } from "../base/group-by.ts";
import { oneLine } from "../base/text.ts";
import { elapsed, MINUTE } from "../base/time.ts";
import type { Board } from "../board/board.ts";
import { readCoverage } from "../board/coverage.ts";
import { readBoard } from "../board/mirror.ts";
import { handOverAgain } from "../board/poll.ts";
import { type CompanyContext, inTransaction } from "../context.ts";
import {
  type Notice,
  raiseNotice,
  resolveNotice,
  type StandingNotice,
  standingNotices,
} from "../notices/notices.ts";
import type { UnreadableRow } from "../paperclip/fields.ts";
import { type Routine, readDrain } from "../paperclip/routines.ts";
import { listLatestRuns } from "../paperclip/runs.ts";
import { type CompanyFacts, readCompanyFacts } from "../reaper/facts.ts";
import { type Halt, readHalt, saveHalt } from "../reaper/halt.ts";
import { inSlack } from "../reaper/messages.ts";
import { agentsPausedByLeads, readPause } from "../reaper/pause.ts";
import { readingIn } from "../reaper/reading.ts";
import { ROUTINE_NOTICE, TIMER_NOTICE } from "../reaper/stall-notices.ts";
import { listFollows } from "./follows.ts";
import { isPast, type Setting } from "./judge.ts";
import {
  HALT_NOTICE,
  haltNotice,
  routineNotice,
  timerNotice,
  UNREADABLE_NOTICE,
  unreadableNotice,
} from "./messages.ts";
import { type Facts, type Plan, planSchedules } from "./plan.ts";
import {
  lastSeen,
  NO_ROUTE,
  type ReadRoutine,
  readRoutineRows,
  readRoutines,
  readTimers,
  visibleAmong,
} from "./read.ts";
import { tellFollowers } from "./results.ts";
import { type RoutinesState, readRoutinesState, saveRoutinesState, withRoutinesLock } from "./state.ts";
import { HALTS } from "./words.ts";

// One turn of watching routines and timers. A quiet one takes two conditional requests.

const OWN_KEYS = [ROUTINE_NOTICE, TIMER_NOTICE, HALT_NOTICE, UNREADABLE_NOTICE];
const MOST_ENDINGS = 5;

interface Turn {
  plan: Plan;
  setting: Setting;
  board: Board;
  before: RoutinesState;
  lastHalt?: Halt;
  standing: StandingNotice[];
  unreadable: readonly UnreadableRow[];
}

export function watchRoutines(ctx: CompanyContext): Promise<void> {
  return withRoutinesLock(ctx, async () => {
    const { routines: listed, unreadable } = await readRoutineRows(ctx);
    const company = await companyFor(ctx, listed);
    const board = await readBoard(ctx);
    const notices = await standingNotices(ctx);
    const standing = notices.filter(({ key }) => OWN_KEYS.some((own) => key.startsWith(own)));
    const before = await readRoutinesState(ctx);
    const lastHalt = await readHalt(ctx);
    const follows = await listFollows(ctx);
    const setting = await readSetting(
      ctx,
      company,
      board,
      notices.filter((one) => !standing.includes(one)),
    );

    const wanted = new Set([...Object.keys(before.spells), ...follows.map(({ routineId }) => routineId)]);
    const routines = await readRoutines(ctx, visibleAmong(ctx, listed, company), { board, setting, wanted });
    await rereadOvertaken(ctx, routines, setting);
    const facts: Facts = {
      routines,
      timers: await readTimers(ctx, setting),
      drainingSince: await readDrain(ctx.paperclip),
      refused: await readRefused(ctx, board, setting),
      resting: new Set([
        ...(await agentsPausedByLeads(ctx)),
        ...(await runningSnoozes(ctx, setting.now)).keys(),
      ]),
    };
    const plan = planSchedules(facts, setting, before, lastHalt);
    await saveTurn(ctx, { plan, setting, board, before, lastHalt, standing, unreadable });
    await tellFollowers(ctx, follows, {
      routines,
      setting,
      board,
      halt: plan.halt,
      isWhole: unreadable.length === 0 && listed !== NO_ROUTE.routines,
    });
  });
}

/** The sweep's reading will do, unless a routine has changed: a failure must be read with its reason. */
async function companyFor(ctx: CompanyContext, listed: readonly Routine[]): Promise<CompanyFacts> {
  const seen = lastSeen(ctx);
  const { swept } = ctx.memory;
  const isFresh = swept && elapsed(swept.at, ctx.now()) < 1.5 * Math.min(ctx.company.reaper.every, MINUTE);
  const company =
    isFresh && seen.list === listed ? swept.company : await readCompanyFacts(ctx.paperclip, ctx.company.id);
  if (company !== swept?.company) ctx.memory.swept = { company, at: ctx.now() };
  seen.list = listed;
  return company;
}

export async function readSetting(
  ctx: CompanyContext,
  company: CompanyFacts,
  board: Board,
  others: StandingNotice[],
): Promise<Setting> {
  const readings = new Map(
    (await notableWatches(ctx)).flatMap((watch) => {
      const reading = board.get(watch.issueId) && readingIn(watch);
      return reading ? [[watch.issueId, reading] as const] : [];
    }),
  );
  const toldAgents = [...readings.values()].flatMap(({ open }) => (open?.told && open.stall.agentId) || []);
  const told = new Set([...others.flatMap(({ key, issueIds }) => [key, ...issueIds]), ...toldAgents]);
  const { unobserved } = await readCoverage(ctx);
  return { company, policy: ctx.company.reaper, now: ctx.now(), unobserved, readings, told };
}

/** An older firing does not change when a later one takes its job, so no list would bring it up. */
async function rereadOvertaken(
  ctx: CompanyContext,
  routines: ReadRoutine[],
  setting: Setting,
): Promise<void> {
  const ids = routines.flatMap(({ routine, overtakenIds }) => {
    const last = routine.lastRun?.issue?.status ?? "";
    return overtakenIds.filter((id) => {
      const move = setting.readings.get(id)?.move;
      const overtaken = move?.whose === "aside" ? move.overtaken : undefined;
      return !overtaken || (overtaken !== "done" && ["done", "cancelled", "backlog"].includes(last));
    });
  });
  await makeDue(ctx, ids, setting.now, 2);
  await handOverAgain(
    ctx,
    ids.filter((id) => setting.told.has(id)),
  );
}

async function readRefused(
  ctx: CompanyContext,
  board: Board,
  { readings }: Setting,
): Promise<Facts["refused"]> {
  const refused = [...readings].flatMap(([id, { skippedAt: at }]) => {
    const agentId = board.get(id)?.assigneeAgentId;
    return at && agentId ? { agentId, at } : [];
  });
  const [last] = refused.length > 0 ? await listLatestRuns(ctx.paperclip, ctx.company.id, { limit: 1 }) : [];
  return refused.filter(({ at }) => !last || at > last.createdAt);
}

function wantedNotices(ctx: CompanyContext, { plan, setting, board, standing, unreadable }: Turn): Notice[] {
  const routines = groupBy(
    plan.routines.filter(({ isHeld }) => !isHeld),
    ({ spell }) => spell.key,
  );
  const timers = groupBy(plan.timers, ({ spell }) => spell.key);
  const notices = [
    ...[...routines].map(([key, members]) => routineNotice(ctx, key, members, setting.company)),
    ...[...timers].map(([key, members]) => timerNotice(ctx, key, members)),
    ...(unreadable.length > 0 ? [unreadableNotice(unreadable, setting.now)] : []),
  ];
  const { halt, halted } = plan;
  if (!halt) return notices;
  const issues = [...setting.readings]
    .filter(([, { move }]) => move.whose === "nobody" && move.stall.cause === "not_started")
    .flatMap(([id]) => board.get(id) ?? []);
  // A short drain is an upgrade, and one for which nothing waits asks nothing of anyone.
  const matters =
    isPast(halt.since, setting) && issues.length + halted.routines.length + halted.agents.length > 0;
  const stands = standing.some(({ key }) => key === HALT_NOTICE);
  return matters || stands ? [haltNotice(ctx, halt, halted, issues), ...notices] : notices;
}

/** In one transaction, so that delivery sees a first start's backlog whole. */
async function saveTurn(ctx: CompanyContext, turn: Turn): Promise<void> {
  const { plan, setting, before, lastHalt, standing } = turn;
  const wanted = wantedNotices(ctx, turn);
  const hasHaltChanged = plan.halt?.why !== lastHalt?.why;
  const hasChanged = JSON.stringify(plan.state) !== JSON.stringify(before);
  if (wanted.length + standing.length === 0 && !hasChanged && !hasHaltChanged) return;

  const isPaused = (await readPause(ctx)) !== undefined;
  const over = new Set(
    standing.map(({ key }) => key).filter((key) => !wanted.some((one) => one.key === key)),
  );
  await inTransaction(ctx, async (tx) => {
    for (const notice of wanted) {
      const continues = formerKeys(notice.key, turn).find((key) => over.delete(key));
      if (continues || !isPaused || standing.some(({ key }) => key === notice.key))
        await raiseNotice(tx, notice, { continues });
    }
    for (const key of over) await resolveNotice(tx, key, outcomeOf(key, turn));
    if (hasChanged) await saveRoutinesState(tx, plan.state);
    if (!hasHaltChanged) return;
    await saveHalt(tx, plan.halt);
    await makeStalledDue(tx, setting.now);
    await makeDue(
      tx,
      [...setting.readings].flatMap(([id, { skippedAt }]) => (skippedAt ? id : [])),
      setting.now,
    );
  });
}

/** Of the notices that what this one is about has had. Its DMs go on, and no new ones come. */
function formerKeys(key: string, { plan, before }: Turn): string[] {
  const ids =
    key === HALT_NOTICE
      ? [...plan.halted.routines, ...plan.halted.agents].map(({ id }) => id)
      : plan.timers.filter(({ spell }) => spell.key === key).map(({ agent }) => agent.id);
  return ids.flatMap((id) => before.spells[id]?.key ?? []);
}

function outcomeOf(key: string, { plan, lastHalt, standing }: Turn): string {
  if (key === UNREADABLE_NOTICE) return "Kiki can read every routine again.";
  if (key === HALT_NOTICE)
    return `${lastHalt ? HALTS[lastHalt.why].ending : "Kiki no longer sees this."} It restarts the issues that waited.`;
  if (plan.routines.some(({ spell }) => spell.key === key))
    return "Its agent cannot run, or is snoozed. Once that is over, Kiki tells you what was missed.";
  const endings = plan.endings.filter((ending) => ending.key === key);
  const lines = endings.map(({ name, words }) =>
    inSlack(endings[1] ? `${oneLine(name ?? "", 60)}: ${words}` : words),
  );
  const isInherited = standing.some((notice) => notice.key === key && notice.inherited);
  return (
    lines.slice(0, MOST_ENDINGS).join("\n") ||
    (isInherited
      ? "Kiki no longer sees this. `/kiki routines` shows where each stands."
      : "It was turned off or removed, or is in another message now.")
  );
}
