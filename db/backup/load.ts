import { sql } from "drizzle-orm";
import { type MigrationMeta, readMigrationFiles } from "drizzle-orm/migrator";
import { UserError } from "../../src/base/errors.ts";
import { type Database, MIGRATIONS } from "../database.ts";
import { inKiki, stateTables, type Table, textRows } from "./catalog.ts";
import { type Backup, type Batch, decode } from "./format.ts";

/**
 * Replaces the schema `kiki`, all or nothing. It is built as it was when the backup was taken,
 * filled, and then migrated as a live database would have been.
 */
export async function load(
  db: Database,
  backup: Backup,
  migrations: MigrationMeta[] = readMigrationFiles(MIGRATIONS),
): Promise<void> {
  const level = migrations.findIndex(({ folderMillis }) => folderMillis === backup.migration) + 1;
  if (level === 0) {
    throw new UserError("This backup is from a later release of Kiki. Upgrade Kiki, and restore it then.");
  }
  await db.transaction(async (tx) => {
    await tx.execute(sql`drop schema if exists kiki cascade`);
    await tx.execute(sql`create schema kiki`);
    await tx.execute(
      sql`create table ${inKiki(MIGRATIONS.migrationsTable)} (id serial primary key, hash text not null, created_at bigint)`,
    );
    await apply(tx, migrations.slice(0, level));
    await withoutForeignKeys(tx, () => fill(tx, backup));
    await apply(tx, migrations.slice(level));
  });
}

/** Drizzle's migrator can neither stop at a level nor run inside a transaction. */
async function apply(tx: Database, migrations: MigrationMeta[]): Promise<void> {
  for (const migration of migrations) {
    for (const statement of migration.sql) await tx.execute(sql.raw(statement));
    await tx.execute(
      sql`insert into ${inKiki(MIGRATIONS.migrationsTable)} (hash, created_at) values (${migration.hash}, ${migration.folderMillis})`,
    );
  }
}

/** So that rows can come in any order. Adding the keys again checks them. */
async function withoutForeignKeys(tx: Database, work: () => Promise<void>): Promise<void> {
  const keys = await textRows<{ remove: string; add: string }>(
    tx,
    sql`select format('alter table %s drop constraint %I', conrelid::regclass, conname) as remove,
          format('alter table %s add constraint %I %s', conrelid::regclass, conname, pg_get_constraintdef(oid)) as add
        from pg_constraint where contype = 'f' and connamespace = 'kiki'::regnamespace`,
  );
  for (const { remove } of keys) await tx.execute(sql.raw(remove));
  await work();
  for (const { add } of keys) await tx.execute(sql.raw(add));
}

async function fill(tx: Database, backup: Backup): Promise<void> {
  const tables = await stateTables(tx);
  // A migration may have put in rows, which the backup holds too.
  for (const { name } of tables) await tx.execute(sql`delete from ${inKiki(name)}`);
  for await (const line of decode(backup.bytes)) {
    if ("rows" in line) await insert(tx, tables, line);
    if (!("sequences" in line)) continue;
    for (const { name, value } of line.sequences) {
      await tx.execute(sql`select setval(format('kiki.%I', ${name}::text), ${value}::text::bigint)`);
    }
  }
}

async function insert(tx: Database, tables: Table[], { table, columns, rows }: Batch): Promise<void> {
  const known = tables.find(({ name }) => name === table)?.columns;
  const values = columns.map((column, index) => {
    // The type comes from the database, so nothing in a file is ever run as SQL.
    const type = known?.find(({ name }) => name === column)?.type;
    if (!type) throw new UserError(`This backup holds ${table}.${column}, which Kiki's tables do not have.`);
    return sql.raw(`(value->>${index})::${type}`);
  });
  const names = columns.map((name) => sql.identifier(name));
  await tx.execute(
    sql`insert into ${inKiki(table)} (${sql.join(names, sql`, `)}) overriding system value
        select ${sql.join(values, sql`, `)} from json_array_elements(${JSON.stringify(rows)}::text::json)`,
  );
}
