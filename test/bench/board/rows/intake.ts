import { randomUUID } from "node:crypto";
import { SECOND } from "../../../../src/base/time.ts";
import { eventually } from "../../../sandbox/eventually.ts";
import type { Agent } from "../../../sandbox/paperclip/agent.ts";
import { buttonsOf } from "../../../sandbox/slack/index.ts";
import { hire } from "../board.ts";
import { against, duration, type Figure, percentile } from "../figures.ts";
import { giveBare } from "../floors.ts";
import { PATIENTLY, type Stage, stopBot, untilSweep } from "../stage.ts";

const START_GOAL = 1.5;

/** The stand-in answers at once, so all of a draft's time counts as Kiki's. Kiki and the bare calls take turns. */
export async function givingWork(stage: Stage): Promise<Figure[]> {
  const { board, sql } = stage;
  const office = await stage.openOffice();
  const { slack, lead } = office;
  const [agent] = (await hire(board.company, "Taker", 1)) as [Agent];
  await agent.setScript({ normally: "finish" });
  const kiki = await stage.startBot(office, { settings: { signals: false }, probed: true });
  await untilSweep(kiki, 1);

  async function untilQueued(title: string, give: () => Promise<unknown>): Promise<number> {
    const began = Date.now();
    await give();
    const run = async () =>
      (
        await sql`select run.created_at from heartbeat_runs run, issues
        where issues.title = ${title} and run.context_snapshot ->> 'issueId' = issues.id::text
        order by run.created_at limit 1`
      )[0];
    const { created_at } = await eventually(run, {
      ...PATIENTLY,
      interval: SECOND,
      what: `a run on ${title}`,
    });
    await eventually(async () => (await board.company.liveRuns()).length === 0, PATIENTLY);
    return created_at - began;
  }

  const times = { draft: [] as number[], start: [] as number[], bare: [] as number[] };
  for (let round = 0; round < stage.sizes.rounds; round++) {
    const [title, bareTitle] = [`Given ${randomUUID().slice(0, 8)}`, `Bare ${randomUUID().slice(0, 8)}`];
    const channel = slack.addChannel({ members: [lead] });
    const parent = lead.post(channel, "Checkout crashes.");
    const mention = await lead.say(channel, `<@${slack.botUserId}> ${agent.name}: ${title}`, {
      thread: parent,
    });
    const draft = await eventually(
      () => slack.thread(parent).find((one) => buttonsOf(one).includes("Start")),
      PATIENTLY,
    );
    times.draft.push((Number(draft.ts) - Number(mention.ts)) * SECOND);
    times.start.push(await untilQueued(title, () => lead.click(draft, "Start")));
    times.bare.push(await untilQueued(bareTitle, () => giveBare(stage, bareTitle, agent.id)));
  }
  await stopBot(kiki);
  const slowest = percentile(times.draft, 1);
  return [
    {
      work: `A mention → its draft, slowest of ${times.draft.length}`,
      figure: duration(slowest),
      goal: `≤ ${duration(SECOND)}`,
      met: slowest <= SECOND,
    },
    against(
      "Start → the run is queued",
      percentile(times.start, 0.5),
      percentile(times.bare, 0.5),
      START_GOAL,
    ),
  ];
}
