import { EventEmitter, once } from "node:events";
import { DAY, MINUTE, SECOND } from "../../../../src/base/time.ts";
import { eventually } from "../../../sandbox/eventually.ts";
import type { Agent } from "../../../sandbox/paperclip/agent.ts";
import { markBlocked } from "../../../sandbox/paperclip/asks.ts";
import { buttonsOf, shownText } from "../../../sandbox/slack/index.ts";
import { ago, hire, type Seeded } from "../board.ts";
import { against, duration, type Figure, percentile } from "../figures.ts";
import { replyBare } from "../floors.ts";
import {
  type Database,
  type Office,
  PATIENTLY,
  type Stage,
  stopBot,
  sweepsOf,
  untilSweep,
} from "../stage.ts";

const REMEDY = 20;
const PRESS_GOAL = 3;
/** The default of `requests.every`. */
const EVERY = 10 * SECOND;
const RUNS = 5;
const WORDS = "Use the test ledger for now.";
/** Each stall goes to the lead without a nudge, in a DM of its own. */
const SETTINGS = {
  reaper: { every: "1s", limit: 0, reassignToLead: false },
  notices: { maxPerHour: 1000 },
  signals: false,
};

/** Only just silent for long enough, which has Kiki read them ahead of a backlog. */
function stall({ board }: Stage, agent: Agent, count: number): Promise<Seeded[]> {
  return board.seed({ count, status: "todo", assignees: [agent], at: ago(30 * MINUTE) });
}

async function openReplyForm({ lead }: Office, words: RegExp): Promise<void> {
  const find = () => lead.dms().find((dm) => words.test(shownText(dm)) && buttonsOf(dm).includes("Reply…"));
  await lead.click(await eventually(find, { ...PATIENTLY, what: `a DM with ${words}` }), "Reply…");
  await eventually(() => lead.openModal?.submit);
}

const naming = ({ identifier }: Seeded): RegExp => new RegExp(`\\b${identifier}\\b`);

/** From the form leaving Slack, or the first bare call, until Paperclip has committed the words. They take turns. */
export async function pressUnderLoad(stage: Stage, database: Database): Promise<Figure[]> {
  const { board, sql } = stage;
  const [office, commits] = [await stage.openOffice(), new EventEmitter().setMaxListeners(2 * REMEDY)];
  const second = { ...office, lead: office.slack.addUser({ name: "Second lead" }) };
  await sql`create or replace function announce_words() returns trigger language plpgsql as
    'begin perform pg_notify(''said'', new.issue_id::text); return null; end'`;
  await sql`create or replace trigger announce_words after insert on issue_comments
    for each row when (new.author_user_id is not null) execute function announce_words()`;
  const { unlisten } = await sql.listen("said", (id) => commits.emit(id, performance.now()));
  const saidOn = async ({ id }: Seeded): Promise<number> =>
    (await once(commits, id, { signal: AbortSignal.timeout(4 * MINUTE) }))[0];

  // Each sweep has its fill of old issues to read.
  await board.silence(8 * DAY);
  const settings = { ...SETTINGS, leads: [office.lead.id, second.lead.id] };
  const kiki = await stage.startBot(office, { database, settings, probed: true });
  await untilSweep(kiki, 1);
  const times = { press: [] as number[], bare: [] as number[] };
  const beganAt: number[] = [];
  for (let round = 0; round < 2 * stage.sizes.rounds; round++) {
    const kind = round % 2 ? "bare" : "press";
    const [crowded, single] = (await hire(board.company, `Stuck ${database} ${round}`, 2)) as [Agent, Agent];
    const many = await stall(stage, crowded, REMEDY);
    const [one] = (await stall(stage, single, 1)) as [Seeded];
    await openReplyForm(second, new RegExp(`and ${REMEDY - 1} more issues.*${crowded.name}\\b`));
    await openReplyForm(office, naming(one));

    const remedy = many.map(saidOn);
    await second.lead.submit({ issue: `All ${REMEDY} issues`, note: WORDS });
    await Promise.race(remedy);
    const [said, began] = [saidOn(one), performance.now()];
    beganAt.push(Date.now());
    await (kind === "bare" ? replyBare(stage, one.id, WORDS) : office.lead.submit({ note: WORDS }));
    times[kind].push((await said) - began);
    if (Math.max(...(await Promise.all(remedy))) < began)
      throw new Error("The remedy was over before the press.");
    if (kind === "bare") await office.lead.closeModal();
    await eventually(async () => (await board.company.liveRuns()).length === 0, PATIENTLY);
  }
  await untilSweep(kiki, sweepsOf(kiki).length + 1);
  const inSweep = beganAt.filter((at) =>
    sweepsOf(kiki).some(({ began, ended }) => began <= at && at <= ended),
  );
  await unlisten();
  await stopBot(kiki);
  const work = `A press → Paperclip, during a ${REMEDY}-issue remedy (${inSweep.length} of ${beganAt.length} in a sweep), ${database}`;
  return [against(work, percentile(times.press, 0.5), percentile(times.bare, 0.5), PRESS_GOAL)];
}

/** By Paperclip's database. The runs end at points that are spread over a poll's cycle. */
export async function wordsAfterRun(stage: Stage): Promise<Figure[]> {
  const { board, sql } = stage;
  const office = await stage.openOffice();
  const issues: Seeded[] = [];
  const kiki = await stage.startBot(office, {
    settings: { ...SETTINGS, reaper: { ...SETTINGS.reaper, every: "10s" } },
  });
  const agents = await hire(board.company, "Worker", RUNS);
  for (const [index, agent] of agents.entries()) {
    const working = { do: "sleep", ms: 2 * EVERY + (index * EVERY) / RUNS } as const;
    await agent.setScript({ firstRun: [working, ...markBlocked("Which ledger?")], normally: "finish" });
    issues.push(...(await stall(stage, agent, 1)));
  }
  // The form is open when the run begins, as the notice then ends.
  for (const issue of issues) {
    await openReplyForm(office, naming(issue));
    await board.company.comment(issue.id, "Please go on.");
    await eventually(async () => (await board.company.runs(issue.id))[0]?.status === "running", PATIENTLY);
    await office.lead.submit({ note: WORDS });
  }
  const delays: number[] = [];
  for (const { id } of issues) {
    const times = async () =>
      (
        await sql`select said.created_at as said, run.finished_at as ended
          from issue_comments said, heartbeat_runs run
          where said.issue_id = ${id} and said.body like ${`%${WORDS}%`} and run.context_snapshot ->> 'issueId' = ${id}
          order by run.created_at limit 1`
      )[0];
    const { said, ended } = await eventually(times, { ...PATIENTLY, interval: SECOND, what: "the words" });
    if (!ended || said < ended) throw new Error("The words did not wait for the run.");
    delays.push(said - ended);
  }
  await stopBot(kiki);
  const [slowest, most] = [percentile(delays, 1), EVERY + 2 * SECOND];
  const work = `A run ends → the words that waited are sent, slowest of ${RUNS}`;
  return [{ work, figure: duration(slowest), goal: `≤ ${duration(most)}`, met: slowest <= most }];
}
