import { sql } from "drizzle-orm";
import type { Database } from "../database.ts";
import { inKiki, migrationLevel, stateTables, type Table, textRows } from "./catalog.ts";
import { type Batch, encode, type Line } from "./format.ts";

/** Every table as of one moment, or undefined where Kiki has stored nothing yet. */
export function dump(db: Database, now: Date): Promise<Buffer | undefined> {
  return db.transaction(
    async (tx) => {
      const migration = await migrationLevel(tx);
      return migration === undefined ? undefined : encode(lines(tx, migration, now));
    },
    { isolationLevel: "repeatable read", accessMode: "read only" },
  );
}

async function* lines(tx: Database, migration: number, now: Date): AsyncGenerator<Line> {
  await tx.execute(sql`set local datestyle = iso`);
  yield { kikiBackup: 1, takenAt: now.toISOString(), migration };
  for (const table of await stateTables(tx)) yield* batches(tx, table);
  // Read last: sequences are outside the snapshot, and so are never behind its rows.
  const sequences = await textRows<{ name: string; value: string }>(
    tx,
    sql`select sequencename::text as name, last_value::text as value from pg_sequences
        where schemaname = 'kiki' and last_value is not null and sequencename <> 'migrations_id_seq'
        order by sequencename`,
  );
  yield { sequences };
}

async function* batches(tx: Database, table: Table): AsyncGenerator<Batch> {
  const columns = table.columns.map(({ name }) => name);
  const values = sql.join(
    columns.map((name) => sql`${sql.identifier(name)}::text`),
    sql`, `,
  );
  await tx.execute(
    sql`declare backup no scroll cursor for select to_json(array[${values}])::text as row from ${inKiki(table.name)}`,
  );
  for (;;) {
    const found = await textRows<{ row: string }>(tx, sql`fetch 500 from backup`);
    if (found.length === 0) break;
    yield { table: table.name, columns, rows: found.map(({ row }) => JSON.parse(row)) };
  }
  await tx.execute(sql`close backup`);
}
