import { against, type Figure, percentile, timed } from "../figures.ts";
import { walkBare } from "../floors.ts";
import { type Stage, stopBot, untilSweep } from "../stage.ts";

/** Each in a new process on an empty database, beside the other jobs that run at a start. */
export async function firstSweep(stage: Stage): Promise<Figure[]> {
  const office = await stage.openOffice();
  const sweeps: number[] = [];
  const walks: number[] = [];
  await walkBare(stage);
  for (let round = 0; round < stage.sizes.rounds; round++) {
    walks.push(await timed(() => walkBare(stage)));
    const kiki = await stage.startBot(office, { probed: true });
    const { began, ended } = await untilSweep(kiki, 1);
    sweeps.push(ended - began);
    await stopBot(kiki);
  }
  const work = `First sweep of ${stage.board.size} open issues`;
  return [against(work, percentile(sweeps, 0.5), percentile(walks, 0.5), 1.5)];
}
