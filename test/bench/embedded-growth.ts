// How the embedded database's folder grows under Agenda's writes: `npm run bench:growth -- [days] [untidied]`.
// It counts the real scheduler's updates for a while, then repeats them at full speed.
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { openEmbedded, TIDY_EVERY, tidy } from "../../db/embedded.ts";
import { startScheduler } from "../../schedulers/agenda.ts";
import { JOBS } from "../../schedulers/index.ts";
import { createLog } from "../../src/base/log.ts";
import { DAY, SECOND } from "../../src/base/time.ts";
import { parseSettings } from "../../src/config/load-settings.ts";
import type { CompanyContext } from "../../src/context.ts";
import { kikiFolder } from "../sandbox/kiki-folder.ts";

const SAMPLE = 30 * SECOND;
const days = Number(process.argv[2] ?? 14);
const tidied = process.argv[3] !== "untidied";
const folder = kikiFolder();
const store = await openEmbedded(folder);
const log = createLog({ level: "warn", secrets: [] });

async function transactionsSoFar(): Promise<number> {
  return Number((await store.jobPool.query("select pg_current_xact_id()::text as id")).rows[0].id);
}

async function writesPerSecond(): Promise<number> {
  const [settings] = parseSettings("", "companies: { company: A, channel: c, leads: l }").companies;
  const company = { ...settings, id: "A", proposals: { ...settings?.proposals, fromAgentIds: ["po"] } };
  const scheduler = await startScheduler(store, log);
  const idleJobs = JOBS.map((job) => ({ ...job, run: async () => {} }));
  await scheduler.add(
    { company, locks: store.locks, log, now: () => new Date() } as unknown as CompanyContext,
    idleJobs,
  );
  await sleep(3 * SECOND);
  const before = await transactionsSoFar();
  await sleep(SAMPLE);
  const writes = (await transactionsSoFar()) - before;
  await scheduler.stop();
  return writes / (SAMPLE / SECOND);
}

function megabytes(part: string): number {
  return Number.parseInt(
    execFileSync("du", ["-sm", join(folder, "database", part)], { encoding: "utf8" }),
    10,
  );
}

const rate = await writesPerSecond();
console.log(`The scheduler writes ${rate.toFixed(1)} times a second.`);
const period = `do $$ declare job tid := (select ctid from agenda_jobs limit 1); begin for i in 1..${Math.ceil((rate * TIDY_EVERY) / SECOND)} loop
  update agenda_jobs set next_run_at = clock_timestamp() where ctid = job returning ctid into job; commit;
end loop; end $$`;
for (let day = 1; day <= days; day++) {
  for (let turn = 0; turn < DAY / TIDY_EVERY; turn++) {
    await store.jobPool.query(period);
    if (tidied) await tidy(store.db);
  }
  console.log(`day ${day}: ${megabytes(".")} MB, of which WAL ${megabytes("pg_wal")} MB`);
}
await store.close();
