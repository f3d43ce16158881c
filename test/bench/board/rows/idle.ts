import { Board } from "../board.ts";
import type { Figure } from "../figures.ts";
import { type Stage, stopBot, sweepsOf, untilSweep } from "../stage.ts";

const SWEEPS = 5;

export async function idleSweeps(stage: Stage): Promise<Figure[]> {
  const small = await Board.open(stage.paperclip, stage.sql, 100);
  return [...(await idleSweepsOn(stage, small)), ...(await idleSweepsOn(stage, stage.board))];
}

/** The costliest of several sweeps. The other jobs go past the proxy. */
async function idleSweepsOn(stage: Stage, board: Board): Promise<Figure[]> {
  const proxy = await stage.openProxy();
  const settings = { reaper: { every: "1s" }, proposals: {}, signals: false };
  const env = { BENCH_SWEEP_URL: proxy.url };
  const kiki = await stage.startBot(await stage.openOffice(), { board, settings, env, probed: true });
  await untilSweep(kiki, 2);

  async function measure(work: string): Promise<Figure> {
    const skipped = sweepsOf(kiki).length + 1;
    await untilSweep(kiki, skipped + SWEEPS);
    const sweeps = sweepsOf(kiki)
      .slice(skipped)
      .map(({ began, ended }) => proxy.requests.filter(({ at }) => began <= +at && +at <= ended));
    const requests = Math.max(...sweeps.map(({ length }) => length));
    const kB =
      Math.max(...sweeps.map((made) => made.reduce((sum, one) => sum + one.responseBytes, 0))) / 1000;
    const met = requests <= 5 && kB <= 100;
    return { work, figure: `${requests} requests, ${kB.toFixed(1)} kB`, goal: "≤ 5 requests, 100 kB", met };
  }

  const quiet = await measure(`Idle sweep, ${board.size} issues`);
  // What each run of an agent does to the list.
  const before = async (): Promise<void> =>
    void (await stage.sql`update agents set last_heartbeat_at = now() where id = ${board.owner.id}`);
  proxy.rule({ path: /\/agents$/, before });
  const changing = await measure(`… with a list of ${board.workers.length + 1} agents that always changes`);
  await stopBot(kiki);
  return [quiet, changing];
}
