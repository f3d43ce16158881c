import { DAY, MINUTE, SECOND } from "../../../../src/base/time.ts";
import { eventually } from "../../../sandbox/eventually.ts";
import { type Board, hire } from "../board.ts";
import { against, duration, type Figure, percentile } from "../figures.ts";
import { type Stage, stopBot, sweepsOf, untilSweep } from "../stage.ts";

const SILENT_AFTER = 30 * MINUTE;
const LEAD_TIME = 15 * SECOND;
/** Issues that one sweep reads at most. */
const READ_BUDGET = 40;

interface Planted {
  issueId: string;
  dueAt: number;
}

/** Issues that fall due one by one, each at another point of the interval and with an agent of its own. */
async function plant(board: Board, count: number, every: number, leadTime: number): Promise<Planted[]> {
  const agents = await hire(board.company, "Sleeper", count);
  const first = Date.now() + leadTime;
  const planted: Planted[] = [];
  for (const [index, agent] of agents.entries()) {
    const dueAt = Math.round(first + index * every * (1 + 1 / count));
    const at = new Date(dueAt - SILENT_AFTER);
    const seeded = await board.seed({ count: 1, status: "todo", assignees: [agent], at });
    planted.push(...seeded.map(({ id }) => ({ issueId: id, dueAt })));
  }
  return planted;
}

/** From falling due until the run's row was made, by Paperclip's database. */
async function slowestRun({ sql }: Stage, planted: Planted[]): Promise<number> {
  const delays: number[] = [];
  for (const { issueId, dueAt } of planted) {
    const firstRun = async (): Promise<Date | undefined> =>
      (
        await sql`select min(created_at) from heartbeat_runs where context_snapshot ->> 'issueId' = ${issueId}`
      )[0]?.min;
    const queuedAt = await eventually(firstRun, { timeout: 3 * MINUTE, interval: SECOND, what: "a run" });
    delays.push(Number(queuedAt) - dueAt);
  }
  return Math.max(...delays);
}

function withinInterval(work: string, delay: number, every: number): Figure {
  const most = every + SECOND;
  return { ...against(work, delay, every), goal: `≤ ${duration(most)}`, met: delay <= most };
}

export async function stallToRun(stage: Stage): Promise<Figure[]> {
  const every = 3 * SECOND;
  const office = await stage.openOffice();
  const planted = await plant(stage.board, 10, every, LEAD_TIME);
  const kiki = await stage.startBot(office, { settings: { reaper: { every: `${every / SECOND}s` } } });
  const delay = await slowestRun(stage, planted);
  await stopBot(kiki);
  return [withinInterval(`Stall falls due → run queued, slowest of ${planted.length}`, delay, every)];
}

/** The whole board has been silent for over a week, so each issue is read, listed and warned of. Then others stall. */
export async function backlog(stage: Stage): Promise<Figure[]> {
  const every = 10 * SECOND;
  const { board } = stage;
  await board.silence(8 * DAY);
  const office = await stage.openOffice();
  const planted = await plant(board, 3, every, LEAD_TIME + 2 * every);
  const settings = { reaper: { every: `${every / SECOND}s` } };
  const kiki = await stage.startBot(office, { settings, probed: true });
  const delay = await slowestRun(stage, planted);
  await untilSweep(kiki, 6);
  const sweeps = sweepsOf(kiki).slice(1);
  await stopBot(kiki);
  const typical = percentile(
    sweeps.map(({ began, ended }) => ended - began),
    0.5,
  );
  return [
    withinInterval(`… behind ${board.size} that are due, slowest of ${planted.length}`, delay, every),
    { work: `A sweep that reads its ${READ_BUDGET} issues`, figure: duration(typical) },
  ];
}
