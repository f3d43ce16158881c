import { deserialize, serialize } from "node:v8";
import type { PGlite, Results } from "@electric-sql/pglite";
import { LRUCache } from "lru-cache";

// An idle Kiki asks the same few questions every 10 s. The embedded database has one owner, who sees every
// write, so an answer holds until a statement names one of its tables. Drizzle's own cache knows neither
// transactions nor raw statements.

const MOST_ROWS = 20;
const MOST_BYTES = 2_000_000;

interface Answer {
  /** How many writes had been sent when it was asked for. PGlite runs statements in the order of sending. */
  askedAfter: number;
  tables: string[];
  /** Serialised, so that each caller gets rows of its own. */
  result: Buffer;
}

/** The part of PGlite that Drizzle and Agenda use. Nothing may write past it. */
export function rememberingReads(client: PGlite): PGlite {
  const answers = new LRUCache<string, Answer>({
    maxSize: MOST_BYTES,
    sizeCalculation: ({ result }, key) => result.length + key.length,
  });
  let writes = 0;
  let lastToAny = 0;
  const lastTo = new Map<string, number>();

  function holds({ askedAfter, tables }: Answer): boolean {
    return lastToAny <= askedAfter && tables.every((table) => (lastTo.get(table) ?? 0) <= askedAfter);
  }

  function forgetAll(): void {
    lastToAny = ++writes;
  }

  /** A database that has failed must not seem to answer. */
  function send<T>(...statement: Parameters<PGlite["query"]>): Promise<Results<T>> {
    return client.query<T>(...statement).catch((error) => {
      forgetAll();
      throw error;
    });
  }

  async function read<T>(...statement: Parameters<PGlite["query"]>): Promise<Results<T>> {
    const [text, values, options] = statement;
    const key = JSON.stringify([options?.rowMode, values]) + text;
    const known = answers.get(key);
    if (known && holds(known) && client.ready) return deserialize(known.result);
    const [askedAfter, tables] = [writes, tablesIn(text)];
    const result = await send<T>(...statement);
    if (tables.length > 0 && result.rows.length <= MOST_ROWS)
      answers.set(key, { askedAfter, tables, result: serialize(result) });
    return result;
  }

  const query: PGlite["query"] = (...statement) => {
    const [text] = statement;
    if (text.startsWith("select ")) return read(...statement);
    if (!/^\s*(insert into|update|delete from) "kiki"\./.test(text)) forgetAll();
    else for (const table of tablesIn(text)) lastTo.set(table, ++writes);
    return send(...statement);
  };
  const transaction: PGlite["transaction"] = (work) => {
    forgetAll();
    return client.transaction(work);
  };
  const exec: PGlite["exec"] = (...script) => {
    forgetAll();
    return client.exec(...script);
  };
  return { query, transaction, exec } as PGlite;
}

function tablesIn(text: string): string[] {
  return [...new Set(text.match(/"kiki"\."\w+"/g))];
}
