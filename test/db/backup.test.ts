import { mkdirSync, readdirSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setImmediate } from "node:timers/promises";
import { gunzipSync, gzipSync } from "node:zlib";
import { sql } from "drizzle-orm";
import { type MigrationMeta, readMigrationFiles } from "drizzle-orm/migrator";
import { afterAll, describe, expect, it } from "vitest";
import { stateTables, textRows } from "../../db/backup/catalog.ts";
import { dump } from "../../db/backup/dump.ts";
import { addRotatingBackup, backupFolder, latestBackup } from "../../db/backup/files.ts";
import { verifyBackup } from "../../db/backup/format.ts";
import { load } from "../../db/backup/load.ts";
import { type Database, MIGRATIONS } from "../../db/database.ts";
import { openInMemory } from "../../db/embedded.ts";
import { HOUR, later } from "../../src/base/time.ts";
import { kikiFolder } from "../sandbox/kiki-folder.ts";
import { openTestStore } from "../support/database.ts";

// On the suite's Postgres run, these are the two kinds of database.
const [store, embedded] = [await openTestStore(), await openInMemory()];
afterAll(() => Promise.all([store.close(), embedded.close()]));

const now = new Date("2026-03-01T12:00:00Z");
const real = readMigrationFiles(MIGRATIONS);
const backUp = async (db: Database) => verifyBackup("it", (await dump(db, now)) as Buffer);
const select = (db: Database, query: string) => textRows<Record<string, string>>(db, sql.raw(query));

function afterReal(step: number, ...statements: string[]): MigrationMeta {
  return {
    sql: statements,
    folderMillis: (real.at(-1)?.folderMillis ?? 0) + step,
    hash: `${step}`,
    bps: true,
  };
}

/** Tables that the backup's code has never heard of. The child sorts before its parent. */
const unheardOf = afterReal(
  1,
  "create type kiki.mood as enum ('glad', 'sad')",
  `create table kiki.z_parents (id bigint generated always as identity primary key, "odd ""name" text, doc json,
     tags text[], raw bytea, at timestamptz, ratio float8, mood kiki.mood, twice bigint generated always as (id * 2) stored)`,
  "create table kiki.a_children (id serial primary key, parent bigint not null references kiki.z_parents)",
  "create table kiki.seeded (name text primary key)",
  "insert into kiki.seeded values ('by the migration')",
);
const migrations = [...real, unheardOf];
const empty = await backUp(store.db);
await load(store.db, empty, migrations);
await store.db.execute(
  sql.raw(String.raw`insert into kiki.z_parents ("odd ""name", doc, tags, raw, at, ratio, mood) values
    (E'''); drop table x; --\n\u2028技術🙂\\', E'{"b": "\\u0000\\ud800",\n "a": 12345678901234567890}', '{"a,b",NULL}', '\x00ff', '2026-03-29 02:30:00.123456+02', 0.1::float8 + 0.2, 'sad'),
    ('', 'null', '{}', '', 'infinity', 'NaN', null), (null, null, null, null, null, null, null)`),
);
await store.db.execute("insert into kiki.a_children (parent) select 1 from generate_series(1, 1200)");
await store.db.execute("delete from kiki.a_children where id > 1100");
const backup = await backUp(store.db);

async function contents(db: Database) {
  const tables = await stateTables(db);
  return db.transaction(async (tx) => {
    await tx.execute("set local timezone = utc");
    return Promise.all(
      tables.map(({ name }) =>
        select(tx, `select '${name}' || t::text as row from kiki.${name} t order by t::text collate "C"`),
      ),
    );
  });
}
const original = await contents(store.db);

describe("a backup", () => {
  it("carries every table, value and sequence to the embedded database and back", async () => {
    expect(backup.rows).toBe(1104);
    await load(embedded.db, backup, migrations);
    expect(await contents(embedded.db)).toEqual(original);

    await store.db.execute("delete from kiki.a_children");
    await load(store.db, await backUp(embedded.db), migrations);
    expect(await contents(store.db)).toEqual(original);
    expect(await select(store.db, "select nextval('kiki.a_children_id_seq')::text as id")).toEqual([
      { id: "1201" },
    ]);
    await expect(store.db.execute("delete from kiki.z_parents")).rejects.toThrow();
  });

  it("restores into a later Kiki, whose migrations then change its data", async () => {
    const next = afterReal(
      2,
      "alter table kiki.seeded rename name to label",
      "update kiki.seeded set label = upper(label)",
    );
    await load(embedded.db, backup, [...migrations, next]);
    expect(await select(embedded.db, "select * from kiki.seeded")).toEqual([{ label: "BY THE MIGRATION" }]);
    expect((await backUp(embedded.db)).migration).toBe(next.folderMillis);
  });

  it("is refused by an earlier Kiki", async () => {
    await expect(load(store.db, backup)).rejects.toThrow(/later release/);
  });

  it.each([
    ["a row does not fit", '"sad"', '"cross"'],
    ["a column is unknown", '"parent"', '"parent) select 1; --"'],
  ])("changes nothing if %s", async (_, from, to) => {
    const edited = await verifyBackup("it", gzipSync(gunzipSync(backup.bytes).toString().replace(from, to)));
    await expect(load(store.db, edited, migrations)).rejects.toThrow();
    expect(await contents(store.db)).toEqual(original);
  });

  it("is refused when it is cut short, damaged or something else", async () => {
    const { bytes } = backup;
    const text = gunzipSync(bytes).toString();
    const flipped = Buffer.from(bytes).fill(0, 2000, 2004);
    const withoutEnd = gzipSync(text.slice(0, text.lastIndexOf('{"sequences"')));
    for (const broken of [bytes.subarray(0, 1500), bytes.subarray(0, -1), withoutEnd]) {
      await expect(verifyBackup("it", broken)).rejects.toThrow(/^it is cut short or damaged/);
    }
    for (const foreign of [
      flipped,
      Buffer.alloc(0),
      Buffer.from(text),
      gzipSync("-- pg_dump\n"),
      gzipSync('{"a":1}\n'),
    ]) {
      await expect(verifyBackup("it", foreign)).rejects.toThrow(/^it is (?:not a backup|cut short)/);
    }
  });

  it("is of one moment", async () => {
    let writing = true;
    const writer = (async () => {
      while (writing) {
        await store.db.execute(`with parent as (insert into kiki.z_parents default values returning id)
          insert into kiki.a_children (parent) select id from parent`);
        // PGlite never yields to the event loop by itself.
        await setImmediate();
      }
    })();
    const taken = [await backUp(store.db), await backUp(store.db), await backUp(store.db)];
    writing = false;
    await writer;
    // Each write adds two rows, in the first table and in the last.
    expect(taken.map(({ rows }) => (rows - backup.rows) % 2)).toEqual([0, 0, 0]);
    await load(embedded.db, taken[2] as typeof backup, migrations);
    const [counts] = await select(
      embedded.db,
      "select (select count(*) - 3 from kiki.z_parents)::text as parents, (select count(*) - 1100 from kiki.a_children)::text as children",
    );
    expect(counts?.children).toBe(counts?.parents);
    expect(Number(counts?.parents)).toBeGreaterThan(0);
  });
});

describe("rotating backups", () => {
  it("keep a day of hours and a week of days, through a loop of restarts, and leave other files alone", async () => {
    const data = kikiFolder();
    mkdirSync(backupFolder(data));
    writeFileSync(join(backupFolder(data), "mine.backup.gz"), "");
    for (let hours = -240; hours <= 0; hours += hours < -30 ? 6 : 1) {
      await addRotatingBackup(data, empty.bytes, later(now, hours * HOUR));
    }
    for (let second = 1; second <= 40; second++)
      await addRotatingBackup(data, empty.bytes, later(now, second * 1000));

    const names = readdirSync(backupFolder(data)).sort();
    expect(names).toHaveLength(24 + 5 + 1);
    expect([names[0], ...names.slice(-2)]).toEqual([
      "kiki-2026-02-23T180000Z.backup.gz",
      "kiki-2026-03-01T120040Z.backup.gz",
      "mine.backup.gz",
    ]);
    const newest = join(backupFolder(data), names.at(-2) as string);
    expect(statSync(newest).mode & 0o777).toBe(0o600);
    writeFileSync(newest, empty.bytes.subarray(0, -5));
    expect((await latestBackup(data))?.file).toMatch(/T110000Z/);
  });
});
