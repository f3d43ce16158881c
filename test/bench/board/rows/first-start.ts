import { HOUR, MINUTE, SECOND } from "../../../../src/base/time.ts";
import { eventually } from "../../../sandbox/eventually.ts";
import { type Message, shownText } from "../../../sandbox/slack/index.ts";
import { ago, type Seeded } from "../board.ts";
import { duration, type Figure } from "../figures.ts";
import { PATIENTLY, type Stage, stopBot } from "../stage.ts";
import { ask } from "./requests.ts";

const GOAL = 2 * MINUTE;
const PROPOSALS = 1000;
const CARD_GOAL = 30 * SECOND;

/**
 * From launching a Kiki with an empty embedded database until Slack shows each of four issues. All the others
 * have been silent for longer, so each of them is due to be read too, and by age would come first.
 */
export async function firstStart(stage: Stage): Promise<Figure[]> {
  const { board, sql } = stage;
  const { company } = board;
  await board.silence(3 * HOUR);
  const at = ago(2 * HOUR);
  const seed = async (batch: Omit<Parameters<typeof board.seed>[0], "count">): Promise<Seeded> =>
    (await board.seed({ ...batch, count: 1, at }))[0] as Seeded;

  const author = await company.createAgent({ name: "Scout" });
  const proposal = await seed({ status: "backlog", author });

  const question = await seed({ status: "todo" });
  await ask(board, question);
  await sql`update issues set updated_at = ${at} where id = ${question.id}`;

  const leaver = await company.createAgent({ name: "Leaver" });
  await company.request("POST", `/agents/${leaver.id}/terminate`, {});
  const orphan = await seed({ status: "todo", assignees: [leaver] });

  const blocker = await seed({ status: "cancelled" });
  const deadEnd = await seed({ status: "blocked", assignees: board.workers });
  await sql`insert into issue_relations (company_id, issue_id, related_issue_id, type)
    values (${company.id}, ${blocker.id}, ${deadEnd.id}, 'blocks')`;

  const office = await stage.openOffice();
  const began = performance.now();
  const settings = { proposals: { from: [author.name] } };
  const kiki = await stage.startBot(office, { database: "embedded", settings });
  async function untilShown(work: string, { identifier }: Seeded, where: () => Message[]): Promise<Figure> {
    const named = new RegExp(`\\b${identifier}\\b`);
    const isShown = (): boolean => where().some((message) => named.test(shownText(message)));
    await eventually(isShown, { ...PATIENTLY, interval: 500, what: work });
    const ms = performance.now() - began;
    return { work, figure: duration(ms), goal: `≤ ${duration(GOAL)}`, met: ms <= GOAL };
  }
  const dms = (): Message[] => office.lead.dms();
  const figures = await Promise.all([
    untilShown(`First start on ${board.size} silent issues → a card`, proposal, () =>
      office.channel.messages(),
    ),
    untilShown("… → a question", question, dms),
    untilShown("… → a stall whose agent has left", orphan, dms),
    untilShown("… → a stall behind a cancelled blocker", deadEnd, dms),
  ]).finally(() => board.hide([proposal, question, orphan, deadEnd]));
  await stopBot(kiki);
  return figures;
}

/** From launching a Kiki with an empty embedded database until Slack shows a card. */
export async function firstCard(stage: Stage): Promise<Figure[]> {
  const { board } = stage;
  const author = await board.company.createAgent({ name: "Collector" });
  const proposals = await board.seed({ count: PROPOSALS, status: "backlog", author, at: ago(2 * HOUR) });
  const office = await stage.openOffice();
  const began = performance.now();
  const kiki = await stage.startBot(office, {
    database: "embedded",
    settings: { proposals: { from: [author.name] } },
  });
  const hasCard = (): boolean => office.channel.messages().some(({ text }) => text.startsWith("Proposal "));
  await eventually(hasCard, { ...PATIENTLY, what: "a card" });
  const ms = performance.now() - began;
  await stopBot(kiki);
  await board.hide(proposals);
  const work = `First start on ${PROPOSALS} proposals → the first card`;
  return [{ work, figure: duration(ms), goal: `≤ ${duration(CARD_GOAL)}`, met: ms <= CARD_GOAL }];
}
