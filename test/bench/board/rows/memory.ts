import { readFile } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { SECOND } from "../../../../src/base/time.ts";
import { type Figure, percentile } from "../figures.ts";
import { addHistory, LIVE_MESSAGES } from "../history.ts";
import { type Stage, type Sweep, stopBot, sweepsOf, untilLearned, untilSweep } from "../stage.ts";

const SWEEPS = 2000;
const MOST_MB = 250;
const MOST_GROWTH = 1.05;

export async function memory(stage: Stage): Promise<Figure[]> {
  const office = await stage.openOffice();
  addHistory(office.slack);
  const env = { BENCH_SWEEPS_PER_TURN: String(stage.sizes.sweepsPerTurn) };
  const kiki = await stage.startBot(office, { settings: { reaper: { every: "1s" } }, env, probed: true });
  const [{ messages }] = await Promise.all([untilLearned(kiki), untilSweep(kiki, 1)]);
  if (Number(messages) < LIVE_MESSAGES / 2) throw new Error(`Kiki learned from only ${messages} messages.`);
  const skipped = sweepsOf(kiki).length;
  while (sweepsOf(kiki).length < skipped + SWEEPS) {
    if (!kiki.alive) throw new Error(kiki.stderr);
    await stir(stage);
    await sleep(SECOND);
  }
  const sweeps = sweepsOf(kiki).slice(skipped, skipped + SWEEPS);
  const peak = Number(/VmHWM:\s*(\d+)/.exec(await readFile(`/proc/${kiki.pid}/status`, "utf8"))?.[1]) * 1024;
  await stopBot(kiki);

  // Memory swings in the first thousand, as the heap shrinks after learning and then finds its size.
  const [early, late] = [typical(sweeps.slice(900, 1000)), typical(sweeps.slice(-100))];
  return [
    withinLimit("Memory after the first sweep and learning", sweeps[0]?.rss ?? Number.NaN),
    withinLimit(`… highest over ${SWEEPS} sweeps`, Math.max(...sweeps.map(({ rss }) => rss))),
    withinLimit("… peak since the start", peak),
    {
      work: "… last 100 sweeps, against those 1,000 earlier",
      figure: megabytes(late),
      floor: megabytes(early),
      ratio: `${(late / early).toFixed(2)}×`,
      goal: `≤ ${MOST_GROWTH}×`,
      met: late / early <= MOST_GROWTH,
    },
  ];
}

/** Moves issues into review and out of it, so that sweeps have changes to save and details to read. */
async function stir({ sql, board }: Stage): Promise<void> {
  await sql`
    update issues set updated_at = now(), status = case status when 'todo' then 'in_review' else 'todo' end
    where id in (
      select id from issues where company_id = ${board.company.id} and issue_number <= 50
      order by updated_at limit 2)`;
}

function typical(sweeps: Sweep[]): number {
  return percentile(
    sweeps.map(({ rss }) => rss),
    0.5,
  );
}

function megabytes(bytes: number): string {
  return `${Math.round(bytes / 1e6)} MB`;
}

function withinLimit(work: string, bytes: number): Figure {
  return { work, figure: megabytes(bytes), goal: `≤ ${MOST_MB} MB`, met: bytes <= MOST_MB * 1e6 };
}
