// Runs the built `kiki` as it is, with its "reap" job wrapped so that each sweep is logged with its duration.
// BENCH_SWEEPS_PER_TURN has each turn of the job sweep that often. After SIGUSR2, first sweeps run back to back.
// BENCH_SWEEP_URL gives the sweeps a way of their own to Paperclip, so that their requests can be counted.
import { pathToFileURL } from "node:url";
import { eq, like, or } from "drizzle-orm";

const entry = pathToFileURL(process.env.BENCH_ENTRY);
const built = (path) => import(new URL(`../../${path}`, entry));
const { reaperJobs } = await built("schedulers/reaper.js");
const { Paperclip } = await built("src/paperclip/client.js");
const { watches } = await built("db/schema/reaper.js");
const { boardEntries } = await built("db/schema/board.js");
const { companyState } = await built("db/schema/company-state.js");

const [job] = reaperJobs;
const sweep = job.run;
const sweepsPerTurn = Number(process.env.BENCH_SWEEPS_PER_TURN ?? 1);
const sweepUrl = process.env.BENCH_SWEEP_URL;
let ownClient;
let forgets = false;
process.on("SIGUSR2", () => {
  forgets = true;
});

async function forgetBoard({ db }) {
  await db.delete(watches);
  await db.delete(boardEntries);
  await db
    .delete(companyState)
    .where(or(like(companyState.name, "board%"), eq(companyState.name, "reaper-company")));
}

job.run = async (shared, signal, turn) => {
  if (sweepUrl) ownClient ??= new Paperclip({ url: sweepUrl, log: shared.log });
  const ctx = { ...shared, paperclip: ownClient ?? shared.paperclip };
  for (let done = 0; (forgets || done < sweepsPerTurn) && !signal.aborted; done++) {
    if (forgets) await ctx.locks.exclusive(`board:${ctx.company.id}`, () => forgetBoard(ctx));
    const began = Date.now();
    await sweep(ctx, signal, turn);
    ctx.log.info({ began, ended: Date.now(), rss: process.memoryUsage.rss(), forgets }, "Swept");
  }
};

await import(entry);
