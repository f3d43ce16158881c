import { parseArgs } from "node:util";
import { evaluate, type Outcome } from "../signals/synthetic/evaluate.ts";

const { values } = parseArgs({
  options: {
    from: { type: "string", default: "100000" },
    count: { type: "string", default: "300" },
    verbose: { type: "boolean" },
  },
});
const seeds = Array.from({ length: Number(values.count) }, (_, index) => Number(values.from) + index);
const byKind: Record<string, Record<keyof Outcome | "claimed with nothing planted", number>> = {};

function tally(claim: string, column: keyof (typeof byKind)[string], seed: number): void {
  for (const kind of ["all", claim.split(" ")[0] as string]) {
    byKind[kind] ??= { found: 0, missed: 0, wrong: 0, "claimed with nothing planted": 0 };
    byKind[kind][column]++;
  }
  if (values.verbose && column !== "found") console.log(seed, column, claim);
}

for (const seed of seeds) {
  const outcome = await evaluate(seed, true);
  for (const column of ["found", "missed", "wrong"] as const)
    for (const claim of outcome[column]) tally(claim, column, seed);
  for (const claim of (await evaluate(seed, false)).wrong) tally(claim, "claimed with nothing planted", seed);
}
console.log(`Seeds ${seeds[0]} to ${seeds.at(-1)}, each with planted habits and with none`);
console.table(byKind);
