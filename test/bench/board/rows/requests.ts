import { EventEmitter, once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { groupBy } from "../../../../src/base/group-by.ts";
import { MINUTE, SECOND } from "../../../../src/base/time.ts";
import { eventually } from "../../../sandbox/eventually.ts";
import { type Message, shownText } from "../../../sandbox/slack/index.ts";
import { Board, type Seeded } from "../board.ts";
import { against, duration, type Figure, percentile } from "../figures.ts";
import { acceptBare } from "../floors.ts";
import { addHistory } from "../history.ts";
import {
  type Database,
  type Office,
  PATIENTLY,
  type Stage,
  stopBot,
  untilLearned,
  untilSweep,
} from "../stage.ts";

/** The default of `requests.every`. */
const EVERY = 10 * SECOND;
/** Slack takes one message a second in a DM, so each of these takes that long to set up. */
const MOST_PRESSES = 60;
const PRESS_GOAL = 1.5;
/** Each request gets a DM of its own. */
const SETTINGS = { notices: { maxPerHour: 1000 }, signals: false };

interface Asked {
  issueId: string;
  id: string;
  prompt: string;
}

/** The board asks, on a new issue of nobody's. Kiki sees the same as if an agent had, and no run starts. */
export async function ask(board: Board, { id: issueId, identifier }: Seeded): Promise<Asked> {
  const prompt = `May ${identifier} go ahead?`;
  const body = { kind: "request_confirmation", payload: { version: 1, prompt } };
  const { id } = await board.company.request("POST", `/issues/${issueId}/interactions`, body);
  return { issueId, id, prompt };
}

function dmOf({ lead }: Office, { prompt }: Asked): Promise<Message> {
  const find = (): Message | undefined => lead.dms().find((dm) => shownText(dm).includes(prompt));
  return eventually(find, { ...PATIENTLY, what: `the DM of "${prompt}"` });
}

/** The asks are spread over the poll's cycle, so that the slowest has only just missed a poll. */
export async function askToDm(stage: Stage): Promise<Figure[]> {
  const { board } = stage;
  const { asks } = stage.sizes;
  const office = await stage.openOffice();
  const issues = await board.seed({ count: asks + 1, status: "todo" });
  const kiki = await stage.startBot(office, { settings: SETTINGS, probed: true });
  await untilSweep(kiki, 1);
  const waits: Promise<number>[] = [];
  for (const issue of issues) {
    const asked = await ask(board, issue);
    const askedAt = Date.now();
    const wait = dmOf(office, asked).then(({ ts }) => Number(ts) * SECOND - askedAt);
    // The first also waits for the first reading of the whole board.
    if (issue === issues[0]) await wait;
    else waits.push(wait);
    await sleep(EVERY + EVERY / asks);
  }
  const samples = await Promise.all(waits);
  await stopBot(kiki);
  await board.hide(issues);
  const slowest = percentile(samples, 1);
  return [
    {
      work: `An agent asks → the DM, ${board.size} issues, slowest of ${asks}`,
      figure: `${duration(slowest)} (median ${duration(percentile(samples, 0.5))})`,
      goal: `≤ ${duration(EVERY + 2 * SECOND)}`,
      met: slowest <= EVERY + 2 * SECOND,
    },
  ];
}

/** From the press leaving Slack, or the first bare call, until Paperclip has committed the answer. They take turns. */
export async function pressToAnswer(stage: Stage, database: Database): Promise<Figure[]> {
  const { board, sql } = stage;
  const count = Math.min(stage.sizes.samples, MOST_PRESSES);
  const office = await stage.openOffice();
  const issues = await board.seed({ count: 2 * count, status: "todo" });
  const kiki = await stage.startBot(office, { database, settings: SETTINGS, probed: true });
  await untilSweep(kiki, 1);
  const asked: Asked[] = [];
  for (const issue of issues) asked.push(await ask(board, issue));
  const dms = await Promise.all(asked.map((each) => dmOf(office, each)));

  const commits = new EventEmitter();
  await sql`create or replace function announce_answer() returns trigger language plpgsql as
    'begin perform pg_notify(''answered'', new.id::text); return null; end'`;
  await sql`create or replace trigger announce_answer after update of status on issue_thread_interactions
    for each row when (new.status = 'accepted') execute function announce_answer()`;
  const { unlisten } = await sql.listen("answered", (id) => commits.emit(id, performance.now()));

  const [pressed, bare]: [number[], number[]] = [[], []];
  for (const [index, { id, issueId }] of asked.entries()) {
    const committed = once(commits, id, { signal: AbortSignal.timeout(2 * MINUTE) });
    const began = performance.now();
    const act =
      index % 2 ? acceptBare(stage, issueId, id) : office.lead.click(dms[index] as Message, "Accept");
    const [[at]] = await Promise.all([committed, act]);
    (index % 2 ? bare : pressed).push(at - began);
    // Long enough for what follows an answer to end, and uneven, so as not to fall in step with the jobs.
    await sleep(400 + ((index * 37) % 200));
  }
  await unlisten();
  await stopBot(kiki);
  await board.hide(issues);
  return Object.entries({ median: 0.5, p95: 0.95 }).map(([name, share]) =>
    against(
      `A press → the answer, ${database}, ${name}`,
      percentile(pressed, share),
      percentile(bare, share),
      PRESS_GOAL,
    ),
  );
}

export async function quietMinutes(stage: Stage): Promise<Figure[]> {
  const small = await Board.open(stage.paperclip, stage.sql, 100);
  return Promise.all([small, stage.board].map((board) => quietMinute(stage, board)));
}

/** The costlier of two minutes, with default settings and a profile, which is when the most jobs poll. */
export async function quietMinute(stage: Stage, board: Board, settle = MINUTE / 2): Promise<Figure> {
  const office = await stage.openOffice();
  addHistory(office.slack);
  const proxy = await stage.openProxy();
  const kiki = await stage.startBot(office, { board, env: { PAPERCLIP_URL: proxy.url }, probed: true });
  await Promise.all([untilLearned(kiki), untilSweep(kiki, 1)]);
  await sleep(settle);
  const first = proxy.requests.length;
  const minutes: { requests: number; kB: number; slack: number }[] = [];
  while (minutes.length < 2) {
    const before = { paperclip: proxy.requests.length, slack: office.slack.calls.length };
    await sleep(MINUTE);
    const made = proxy.requests.slice(before.paperclip);
    const kB = made.reduce((sum, { responseBytes }) => sum + responseBytes, 0) / 1000;
    minutes.push({ requests: made.length, kB, slack: office.slack.calls.length - before.slack });
  }
  await stopBot(kiki);
  const [requests = 0, kB = 0, slack] = (["requests", "kB", "slack"] as const).map((name) =>
    Math.max(...minutes.map((minute) => minute[name])),
  );
  if (requests > 45) {
    const routes = groupBy(proxy.requests.slice(first), ({ path }) => path.replace(/[\da-f-]{36}|\?.*/g, ""));
    console.error(
      "In both minutes:",
      [...routes].map(([route, { length }]) => `${length} ${route}`),
    );
  }
  return {
    work: `A quiet minute of the whole bot, ${board.size} issues`,
    figure: `${requests} requests to Paperclip (${kB.toFixed(1)} kB), ${slack} to Slack`,
    goal: "≤ 45 requests, 100 kB",
    met: requests <= 45 && kB <= 100,
  };
}
