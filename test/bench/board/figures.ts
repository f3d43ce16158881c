/** One line of the printed table. Without `met` it has no goal. */
export interface Figure {
  work: string;
  figure: string;
  floor?: string;
  ratio?: string;
  goal?: string;
  met?: boolean;
}

/** By nearest rank. */
export function percentile(samples: number[], share: number): number {
  const sample = samples.toSorted((a, b) => a - b)[Math.ceil(share * samples.length) - 1];
  if (sample === undefined) throw new Error("There are no samples.");
  return sample;
}

export function duration(ms: number): string {
  return ms < 1000 ? `${Math.round(ms)} ms` : `${(ms / 1000).toFixed(ms < 10_000 ? 2 : 0)} s`;
}

export function against(work: string, ms: number, floorMs: number, mostRatio?: number): Figure {
  const ratio = ms / floorMs;
  const goal = mostRatio === undefined ? {} : { goal: `≤ ${mostRatio}×`, met: ratio <= mostRatio };
  return { work, figure: duration(ms), floor: duration(floorMs), ratio: `${ratio.toFixed(2)}×`, ...goal };
}

export async function timed(work: () => Promise<unknown>): Promise<number> {
  const began = performance.now();
  await work();
  return performance.now() - began;
}

export const HEADING = "| Work | Kiki | Floor | Ratio | Goal | |\n|---|---|---|---|---|---|";

export function tableRow({ work, figure, floor, ratio, goal, met }: Figure): string {
  const verdict = met === undefined ? "" : met ? "met" : "missed";
  return `| ${[work, figure, floor, ratio, goal, verdict].join(" | ")} |`;
}
