import { fileURLToPath } from "node:url";
import postgres, { type Sql } from "postgres";
import { MINUTE } from "../../../src/base/time.ts";
import { buildKiki } from "../../faults/build.ts";
import { eventually } from "../../sandbox/eventually.ts";
import { type LogLine, type RunningKiki, startKiki } from "../../sandbox/kiki-process.ts";
import { type Paperclip, startPaperclip } from "../../sandbox/paperclip/server.ts";
import { type Postgres, startPostgres } from "../../sandbox/postgres.ts";
import { startProxy } from "../../sandbox/proxy.ts";
import { type Channel, type Person, type Slack, startSlack } from "../../sandbox/slack/index.ts";
import { Board } from "./board.ts";

export type Database = "Postgres" | "embedded";

export interface Sizes {
  issues: number;
  samples: number;
  asks: number;
  rounds: number;
  sweeps: number;
  sweepsPerTurn: number;
}

export interface Office {
  slack: Slack;
  lead: Person;
  channel: Channel;
}

export interface Sweep {
  began: number;
  ended: number;
  rss: number;
  forgets: boolean;
}

interface BotOptions {
  board?: Board;
  database?: Database;
  /** What differs from the defaults. */
  settings?: object;
  env?: Record<string, string>;
  /** Runs it under probe.mjs. */
  probed?: boolean;
}

export const PATIENTLY = { timeout: 4 * MINUTE };
const PROBE = fileURLToPath(new URL("probe.mjs", import.meta.url));

/** What the rows share: the built Kiki, a Paperclip with a large board, and a Postgres for Kiki. */
export class Stage {
  private readonly cleanups: (() => Promise<unknown>)[] = [];
  private readonly leftovers: (() => Promise<unknown>)[] = [];

  private constructor(
    readonly sizes: Sizes,
    readonly entry: string,
    readonly paperclip: Paperclip,
    /** Paperclip's own database. */
    readonly sql: Sql,
    readonly board: Board,
    private readonly postgres: Postgres,
  ) {}

  static async open(sizes: Sizes): Promise<Stage> {
    const [entry, paperclip, server] = await Promise.all([
      buildKiki(),
      startPaperclip({ scheduler: false }),
      startPostgres(),
    ]);
    const sql = postgres(paperclip.databaseUrl, { onnotice: () => {} });
    return new Stage(sizes, entry, paperclip, sql, await Board.open(paperclip, sql, sizes.issues), server);
  }

  async openOffice(): Promise<Office> {
    const slack = await startSlack();
    this.cleanups.push(() => slack.stop());
    const lead = slack.addUser({ name: "Lead" });
    return { slack, lead, channel: slack.addChannel({ name: "agent-ops", members: [lead] }) };
  }

  /** `kiki start` on a new database. */
  async startBot({ slack, lead, channel }: Office, options: BotOptions = {}): Promise<RunningKiki> {
    const { board = this.board, database = "Postgres", settings, env, probed } = options;
    const company = { company: board.company.id, channel: channel.id, leads: [lead.id] };
    const kiki = await startKiki({
      entry: probed ? PROBE : this.entry,
      config: { companies: [{ ...company, proposals: { from: [board.owner.name] }, ...settings }] },
      env: { ...slack.env, PAPERCLIP_URL: this.paperclip.url, BENCH_ENTRY: this.entry, ...env },
      databaseUrl: database === "Postgres" ? await this.postgres.createDatabase() : undefined,
    });
    this.leftovers.push(() => kiki.kill());
    return kiki;
  }

  /** Counts what goes to Paperclip through it, until the row is over. */
  async openProxy(): ReturnType<typeof startProxy> {
    const proxy = await startProxy(this.paperclip.url);
    this.leftovers.push(() => proxy.stop());
    return proxy;
  }

  /** Ends a row's bots and proxies, so that one that failed does not weigh on the next. */
  async clear(): Promise<void> {
    for (const end of this.leftovers.splice(0).reverse()) await end();
  }

  async close(): Promise<void> {
    await this.clear();
    await Promise.all([...this.cleanups.map((cleanup) => cleanup()), this.sql.end({ timeout: 1 })]);
    await Promise.all([this.paperclip.stop(), this.postgres.stop()]);
  }
}

export function sweepsOf(kiki: RunningKiki): Sweep[] {
  return kiki.logs.filter(({ msg }) => msg === "Swept") as unknown as Sweep[];
}

/** Waits for a probed bot's nth sweep. */
export function untilSweep(kiki: RunningKiki, nth: number): Promise<Sweep> {
  return eventually(() => sweepsOf(kiki)[nth - 1], { ...PATIENTLY, what: `sweep ${nth}` });
}

/** A bot that failed at something has not done the work that was timed. A busy scheduler only grumbles. */
export async function stopBot(kiki: RunningKiki): Promise<void> {
  const failures = kiki.logs.filter(
    ({ level, msg }) => level !== "info" && !msg?.startsWith("The scheduler"),
  );
  await kiki.kill();
  if (failures.length > 0) throw new Error(`Kiki logged failures: ${JSON.stringify(failures.slice(0, 3))}`);
}

export function untilLearned(kiki: RunningKiki): Promise<LogLine> {
  return eventually(() => kiki.logs.find(({ msg }) => msg === "Learned from Slack"), PATIENTLY);
}
