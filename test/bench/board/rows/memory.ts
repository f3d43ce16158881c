import { readFile } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { SECOND } from "../../../../src/base/time.ts";
import { type Figure, percentile } from "../figures.ts";
import { addHistory, LIVE_MESSAGES } from "../history.ts";
import { type Stage, type Sweep, stopBot, sweepsOf, untilLearned, untilSweep } from "../stage.ts";

const MOST_MB = 250;
const MOST_GROWTH = 1.05;

export async function memory(stage: Stage): Promise<Figure[]> {
  const count = stage.sizes.sweeps;
  const office = await stage.openOffice();
  addHistory(office.slack);
  const env = { BENCH_SWEEPS_PER_TURN: String(stage.sizes.sweepsPerTurn) };
  const kiki = await stage.startBot(office, { settings: { reaper: { every: "1s" } }, env, probed: true });
  const [{ messages }] = await Promise.all([untilLearned(kiki), untilSweep(kiki, 1)]);
  if (Number(messages) < LIVE_MESSAGES / 2) throw new Error(`Kiki learned from only ${messages} messages.`);
  const skipped = sweepsOf(kiki).length;
  while (sweepsOf(kiki).length < skipped + count) {
    await stir(stage);
    await Promise.all([sleep(SECOND), untilSweep(kiki, sweepsOf(kiki).length + 1)]);
  }
  const sweeps = sweepsOf(kiki).slice(skipped, skipped + count);
  const peak = Number(/VmHWM:\s*(\d+)/.exec(await readFile(`/proc/${kiki.pid}/status`, "utf8"))?.[1]) * 1024;
  await stopBot(kiki);

  // Memory swings in the first thousand, as the heap shrinks after learning and then finds its size.
  const [half, few] = [Math.ceil(count / 2), Math.ceil(count / 20)];
  const [early, late] = [typical(sweeps.slice(half - few, half)), typical(sweeps.slice(-few))];
  return [
    withinLimit("Memory after the first sweep and learning", sweeps[0]?.rss ?? Number.NaN),
    withinLimit(`… highest over ${count} sweeps`, Math.max(...sweeps.map(({ rss }) => rss))),
    withinLimit("… peak since the start", peak),
    {
      work: `… last ${few} sweeps, against those ${count - half} earlier`,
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
