import { setTimeout as sleep } from "node:timers/promises";
import { MINUTE, SECOND } from "../../../../src/base/time.ts";
import { eventually } from "../../../sandbox/eventually.ts";
import type { Agent } from "../../../sandbox/paperclip/agent.ts";
import type { Message, Person } from "../../../sandbox/slack/index.ts";
import { Board, hire, type Seeded } from "../board.ts";
import { duration, type Figure, percentile } from "../figures.ts";
import { type Office, PATIENTLY, type Stage, stopBot, untilSweep } from "../stage.ts";

/** The default of `requests.every`. */
const EVERY = 10 * SECOND;
const MOST_FOLLOWED = 200;
/** Slack takes one message a second in a DM, so several people share the cards. */
const FOLLOWERS = 4;
const SETTINGS = { signals: false };

/** Returns the card in their DM. */
async function follow({ channel }: Office, person: Person, { id, identifier }: Seeded): Promise<Message> {
  await person.click(await (await person.command(`/kiki ${identifier}`, channel)).reply("Follow"), "Follow");
  const find = () => person.dms().find(({ metadata }) => metadata?.event_payload.work_issue === id);
  return eventually(find, { ...PATIENTLY, what: `the card of ${identifier}` });
}

/** From the time at which Paperclip has it as done. The runs are spread over the poll's cycle. */
export async function doneToResult(stage: Stage): Promise<Figure[]> {
  const { board } = stage;
  const { asks: count } = stage.sizes;
  const office = await stage.openOffice();
  const issues = await board.seed({ count, status: "backlog" });
  const [agent] = (await hire(board.company, "Finisher", 1)) as [Agent];
  const kiki = await stage.startBot(office, { settings: SETTINGS, probed: true });
  await untilSweep(kiki, 1);
  const cards: Message[] = [];
  for (const issue of issues) cards.push(await follow(office, office.lead, issue));

  const waits: Promise<number>[] = [];
  for (const [index, { id, identifier }] of issues.entries()) {
    await board.company.updateIssue(id, { status: "todo", assigneeAgentId: agent.id });
    const find = () => office.slack.thread(cards[index] as Message)[0];
    waits.push(
      eventually(find, { ...PATIENTLY, what: `the result of ${identifier}` }).then(async ({ ts, text }) => {
        if (!text.includes("was marked done")) throw new Error(`That is no result: ${text}`);
        return Number(ts) * SECOND - Date.parse((await board.company.issue(id)).completedAt);
      }),
    );
    await sleep(EVERY + EVERY / count);
  }
  const samples = await Promise.all(waits);
  await stopBot(kiki);
  await board.hide(issues);
  const [slowest, most] = [percentile(samples, 1), EVERY + 2 * SECOND];
  return [
    {
      work: `\`done\` → the result is in the thread, ${board.size} issues, slowest of ${count}`,
      figure: `${duration(slowest)} (median ${duration(percentile(samples, 0.5))})`,
      goal: `≤ ${duration(most)}`,
      met: slowest <= most,
    },
  ];
}

/**
 * Two bots on one board, over the same three minutes. Jobs that fall due together share a poll, so minutes
 * differ by a few requests. The goal is missed if each with cards costs more than the median without.
 */
export async function quietMinuteOfFollowing(stage: Stage): Promise<Figure[]> {
  const board = await Board.open(stage.paperclip, stage.sql, 1);
  const count = Math.min(stage.sizes.samples, MOST_FOLLOWED);
  const issues = await board.seed({ count, status: "todo", assignees: board.workers, at: new Date() });

  async function startBot(followed: Seeded[]) {
    const [office, proxy] = [await stage.openOffice(), await stage.openProxy()];
    const people = Array.from({ length: FOLLOWERS }, () => office.slack.addUser());
    for (const { id } of people) office.channel.members.add(id);
    // However long the following takes, none is to stall meanwhile.
    const settings = { ...SETTINGS, reaper: { silentAfter: "2h" } };
    const env = { PAPERCLIP_URL: proxy.url };
    const kiki = await stage.startBot(office, { board, settings, env, probed: true });
    await untilSweep(kiki, 1);
    await Promise.all(
      people.map(async (person, turn) => {
        for (const issue of followed.filter((_, index) => index % FOLLOWERS === turn))
          await follow(office, person, issue);
      }),
    );
    const counts = () => ({ requests: proxy.requests.length, calls: office.slack.calls.length });
    return { kiki, counts, requests: [] as number[], calls: [] as number[] };
  }

  const [none, many] = await Promise.all([startBot([]), startBot(issues)]);
  await sleep(MINUTE / 2);
  await Promise.all(
    [none, many].map(async (bot) => {
      while (bot.requests.length < 3) {
        const before = bot.counts();
        await sleep(MINUTE);
        for (const name of ["requests", "calls"] as const) bot[name].push(bot.counts()[name] - before[name]);
      }
      await stopBot(bot.kiki);
    }),
  );
  const [figure = "", floor] = [many, none].map(
    ({ requests, calls }) => `${requests.join(", ")} requests to Paperclip; ${calls.join(", ")} to Slack`,
  );
  return [
    {
      ...{ work: `Three quiet minutes with ${count} followed issues`, figure, floor },
      goal: "no more than with none",
      met: Math.min(...many.requests) <= percentile(none.requests, 0.5),
    },
  ];
}
