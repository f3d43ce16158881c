import { type SQL, sql } from "drizzle-orm";
import { type Database, MIGRATIONS } from "../database.ts";

export interface Table {
  name: string;
  columns: { name: string; type: string }[];
}

export function inKiki(name: string): SQL {
  return sql`kiki.${sql.identifier(name)}`;
}

/** Select only text: the drivers agree on nothing else. */
export async function textRows<Row>(db: Database, query: SQL): Promise<Row[]> {
  const result = (await db.execute(query)) as Row[] | { rows: Row[] };
  return "rows" in result ? result.rows : [...result];
}

/** The tables that hold Kiki's state. Agenda's is left out, as every start fills it anew. */
export async function stateTables(db: Database): Promise<Table[]> {
  const rows = await textRows<{ name: string; columns: string }>(
    db,
    sql`select relname::text as name,
          json_agg(json_build_object('name', attname, 'type', format_type(atttypid, atttypmod)) order by attnum)::text as columns
        from pg_class join pg_attribute on attrelid = pg_class.oid
        where relnamespace = 'kiki'::regnamespace and relkind = 'r'
          and relname not in ('agenda_jobs', ${MIGRATIONS.migrationsTable})
          and attnum > 0 and not attisdropped and attgenerated = ''
        group by relname order by relname`,
  );
  return rows.map(({ name, columns }) => ({ name, columns: JSON.parse(columns) }));
}

/** The time stamp of the last migration that ran, or undefined where Kiki has stored nothing yet. */
export async function migrationLevel(db: Database): Promise<number | undefined> {
  const { migrationsTable } = MIGRATIONS;
  const found = sql`select from pg_tables where schemaname = 'kiki' and tablename = ${migrationsTable}`;
  if ((await textRows(db, found)).length === 0) return undefined;
  const [row] = await textRows<{ level: string | null }>(
    db,
    sql`select max(created_at)::text as level from ${inKiki(migrationsTable)}`,
  );
  return row?.level ? Number(row.level) : undefined;
}
