import { EventEmitter, once } from "node:events";
import { MINUTE } from "../../../src/base/time.ts";
import { eventually } from "../../sandbox/eventually.ts";
import type { RunningKiki } from "../../sandbox/kiki-process.ts";
import { type Message, textOf } from "../../sandbox/slack/index.ts";
import { ago } from "./board.ts";
import { timed } from "./figures.ts";
import { approveBare } from "./floors.ts";
import { type Database, type Office, PATIENTLY, type Stage, stopBot } from "./stage.ts";

/** A proposal with its card as Kiki first posted it, and a like issue that the floor approves. */
export interface Pair {
  issueId: string;
  twinId: string;
  card: Message;
  asPosted: Message;
}

/** Slack takes one card a second, so the cards are posted once, and put back as they were for each run. */
export class Deck {
  private readonly commits = new EventEmitter().setMaxListeners(0);

  private constructor(
    private readonly stage: Stage,
    readonly office: Office,
    readonly pairs: Pair[],
  ) {}

  static async deal(stage: Stage, count: number): Promise<Deck> {
    const { board } = stage;
    const office = await stage.openOffice();
    const issues = await board.seed({ count, status: "backlog", author: board.owner });
    const twins = await board.seed({ count, status: "backlog", author: board.workers[0] });
    const kiki = await stage.startBot(office, { settings: settingsFor(stage, count) });
    const pairs: Pair[] = [];
    for (const [index, { id }] of issues.entries()) {
      const isCard = ({ metadata }: Message): boolean => metadata?.event_payload.kiki_key === `card:${id}`;
      const card = await eventually(() => office.channel.messages().find(isCard), PATIENTLY);
      pairs.push({ issueId: id, twinId: twins[index]?.id ?? "", card, asPosted: structuredClone(card) });
    }
    await stopBot(kiki);
    const deck = new Deck(stage, office, pairs);
    await deck.hearCommits();
    return deck;
  }

  /** A new Kiki that has read every card and proposal, none of them decided. */
  async startBot(database: Database, { probed = false, reaper = {} } = {}): Promise<RunningKiki> {
    await this.rewind();
    const { stage, office, pairs } = this;
    const settings = { ...settingsFor(stage, pairs.length), reaper };
    const kiki = await stage.startBot(office, { database, settings, probed });
    await eventually(
      async () => {
        const reply = await (await office.lead.command("/kiki proposals", office.channel)).reply();
        return textOf(reply).includes(`Open (${pairs.length})`);
      },
      { ...PATIENTLY, interval: 1000, what: "Kiki to know its cards" },
    );
    return kiki;
  }

  /** From the envelope leaving Slack until Paperclip has committed the status. */
  react({ issueId, card }: Pair, onAck: (ms: number) => void = () => {}): Promise<number> {
    const react = (): Promise<void> => this.office.lead.react(card, "white_check_mark");
    return this.untilCommitted(issueId, () => timed(react).then(onAck));
  }

  /** From the GET leaving until that same commit. */
  approveBare({ twinId }: Pair): Promise<number> {
    return this.untilCommitted(twinId, () => approveBare(this.stage, twinId, this.office.lead));
  }

  /** Kiki's comment is the last thing that its PATCH writes. */
  async commentsOn(pairs: Pair[]): Promise<number> {
    const { sql } = this.stage;
    const ids = pairs.map(({ issueId }) => issueId);
    return (await sql`select 1 from issue_comments where issue_id in ${sql(ids)}`).length;
  }

  private async untilCommitted(issueId: string, act: () => Promise<unknown>): Promise<number> {
    const committed = once(this.commits, issueId, { signal: AbortSignal.timeout(2 * MINUTE) });
    const began = performance.now();
    const [[at]] = await Promise.all([committed, act()]);
    return at - began;
  }

  /** Polling would add load and delay, so Paperclip's database announces each approval as it commits. */
  private async hearCommits(): Promise<void> {
    const { sql } = this.stage;
    await sql`create function announce() returns trigger language plpgsql as
      'begin perform pg_notify(''approved'', new.id::text); return null; end'`;
    await sql`create trigger announce after update of status on issues for each row
      when (old.status = 'backlog' and new.status = 'todo') execute function announce()`;
    await sql.listen("approved", (issueId) => this.commits.emit(issueId, performance.now()));
  }

  async rewind(): Promise<void> {
    const { sql } = this.stage;
    const ids = sql(this.pairs.flatMap(({ issueId, twinId }) => [issueId, twinId]));
    await sql`delete from issue_comments where issue_id in ${ids}`;
    await sql`delete from activity_log where entity_id in ${ids} and action <> 'issue.created'`;
    await sql`update issues set status = 'backlog', updated_at = ${ago(2 * MINUTE)} where id in ${ids}`;
    const { channel } = this.office;
    const cards = new Map(this.pairs.map(({ card, asPosted }) => [card, asPosted]));
    for (const message of channel.messages()) {
      if (cards.has(message)) Object.assign(message, structuredClone(cards.get(message)));
      else channel.delete(message);
    }
  }
}

function settingsFor({ board }: Stage, maxOpen: number): object {
  return { proposals: { from: [board.owner.name], maxOpen } };
}
