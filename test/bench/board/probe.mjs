// Runs the built `kiki` as it is, with its "reap" job wrapped so that each sweep is logged with its duration.
// BENCH_SWEEPS_PER_TURN has each turn of the job sweep that often. After SIGUSR2, first sweeps run back to back.
import { pathToFileURL } from "node:url";

const entry = pathToFileURL(process.env.BENCH_ENTRY);
const built = (path) => import(new URL(`../../${path}`, entry));
const { reaperJobs } = await built("schedulers/reaper.js");
const { watches } = await built("db/schema/reaper.js");
const { writeState } = await built("db/company-state.js");

const [job] = reaperJobs;
const sweep = job.run;
const sweepsPerTurn = Number(process.env.BENCH_SWEEPS_PER_TURN ?? 1);
let forgets = false;
process.on("SIGUSR2", () => {
  forgets = true;
});

job.run = async (ctx, signal) => {
  for (let done = 0; (forgets || done < sweepsPerTurn) && !signal.aborted; done++) {
    if (forgets) {
      await ctx.db.delete(watches);
      await writeState(ctx, "reaper-cursor", { agents: {}, policy: JSON.stringify(ctx.company.reaper) });
    }
    const began = Date.now();
    await sweep(ctx, signal);
    ctx.log.info({ began, ended: Date.now(), rss: process.memoryUsage.rss(), forgets }, "Swept");
  }
};

await import(entry);
