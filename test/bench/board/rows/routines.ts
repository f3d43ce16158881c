import { HOUR, MINUTE, timeOfTs } from "../../../../src/base/time.ts";
import { eventually } from "../../../sandbox/eventually.ts";
import { createRoutine } from "../../../sandbox/paperclip/routine.ts";
import { Board, hire } from "../board.ts";
import { duration, type Figure } from "../figures.ts";
import { type Stage, stopBot } from "../stage.ts";
import { quietMinute } from "./requests.ts";

const GOAL = 5 * MINUTE;
const [ROUTINES, AGENTS, RUNS] = [100, 200, 50_000];

function dailyAt(time: Date): string {
  return `${time.getUTCMinutes()} ${time.getUTCHours()} * * *`;
}

/** At default settings, in real time. The stage's scheduler is off, so the slot leaves no trace. */
export async function missedSlotToDm(stage: Stage): Promise<Figure[]> {
  const board = await Board.open(stage.paperclip, stage.sql, 1);
  const office = await stage.openOffice();
  const slot = new Date(Math.ceil(Date.now() / MINUTE + 0.25) * MINUTE);
  const routine = { title: "Backup", assigneeAgentId: board.owner.id, cron: dailyAt(slot) };
  await createRoutine(stage.paperclip, board.company, routine);
  const kiki = await stage.startBot(office, { board });
  const dm = await eventually(() => office.lead.dms().find(({ text }) => text.includes("did not run")), {
    timeout: 2 * GOAL,
  });
  await stopBot(kiki);
  const delay = Number(timeOfTs(dm.ts)) - Number(slot);
  return [
    {
      work: "A missed slot → the DM",
      figure: duration(delay),
      goal: `≤ ${duration(GOAL)}`,
      met: delay <= GOAL,
    },
  ];
}

/** Every agent has a daily timer that worked an hour ago, and every routine is due in 12 hours. */
export async function quietMinuteOfRoutines(stage: Stage): Promise<Figure[]> {
  const { paperclip, sql } = stage;
  const board = await Board.open(paperclip, sql, 100);
  const { company, owner, workers } = board;
  const agents = [owner, ...workers, ...(await hire(company, "Watcher", AGENTS - 1 - workers.length))];
  const cron = dailyAt(new Date(Date.now() + 12 * HOUR));
  for (const [index, { id }] of agents.slice(0, ROUTINES).entries())
    await createRoutine(paperclip, company, { title: `Routine ${index + 1}`, assigneeAgentId: id, cron });
  await sql`
    with timed as (
      update agents set last_heartbeat_at = now() - interval '1 hour',
        runtime_config = '{"heartbeat": {"enabled": true, "intervalSec": 86400}}'
      where company_id = ${company.id} returning id, last_heartbeat_at
    )
    insert into heartbeat_runs (company_id, agent_id, invocation_source, status, created_at, started_at, finished_at)
    select ${company.id}, id, 'timer', 'succeeded', at, at, at
    from timed, generate_series(0, ${RUNS / AGENTS - 1}::int) as days,
      lateral (select last_heartbeat_at - days * interval '1 day' as at) as beat`;
  await sql`analyze heartbeat_runs`;
  const work = `A quiet minute with ${ROUTINES} routines, ${AGENTS} agents and ${RUNS.toLocaleString("en")} past runs`;
  // A first start brings the directives to 30 agents every 10 s, which is no quiet minute.
  return [{ ...(await quietMinute(stage, board, 3 * MINUTE)), work }];
}
