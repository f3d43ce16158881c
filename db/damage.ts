import { cpSync, existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { PGlite } from "@electric-sql/pglite";
import { amcheck } from "@electric-sql/pglite/contrib/amcheck";
import { pageinspect } from "@electric-sql/pglite/contrib/pageinspect";
import { errorText, UserError } from "../src/base/errors.ts";
import { databaseFolder, freeBytes } from "./data-folder.ts";
import { releaseClosed, startPglite } from "./pglite.ts";

/** Two segments of the write-ahead log. With less, Postgres can fail on a database that is whole. */
const ROOM_TO_OPEN = 32 * 2 ** 20;

export class DamageError extends UserError {
  constructor(
    dataFolder: string,
    /** Such as "is damaged (PG_VERSION is missing)". */
    readonly state: string,
  ) {
    super(
      `The database ${databaseFolder(dataFolder)} ${state}. Run "kiki start": it sets the folder aside, and goes on from the latest backup.`,
    );
  }
}

const TABLES = "select oid from pg_class where relnamespace::regnamespace::text = 'kiki' and relkind = 'r'";

/** Each fails, or returns what is wrong. Reading a page also checks its checksum. */
const CHECKS = [
  `select 'table ' || oid::regclass || ': ' || msg as problem
   from (${TABLES}) tables, verify_heapam(oid, check_toast => true)`,
  `select null as problem from pg_index
   where indrelid in (${TABLES}) and bt_index_check(indexrelid, heapallindexed => true) is null`,
  // A page that never reached the disk reads as empty, which is valid. Only an index still knows of its rows.
  `select 'table ' || owner || ' has lost rows' as problem
   from (
     select distinct indrelid::regclass::text as owner, (htid::text::point)[0]::bigint as block
     from (
       select * from pg_index
       where indrelid in (${TABLES}) and indisprimary and pg_relation_size(indexrelid) > 8192 offset 0
     ) indexes,
       bt_multi_page_stats(indexrelid::regclass::text, 1, -1) page,
       bt_page_items(indexrelid::regclass::text, case when page.type in ('l', 'r') then page.blkno end) item
     where page.btpo_level = 0 and (item.itemoffset > 1 or page.btpo_next = 0)
   ) known
   where case when block * 8192 >= pg_relation_size(owner) then true
     else (page_header(get_raw_page(owner, block))).upper = 0 end`,
];

/**
 * Checks the embedded database and lets `read` see it, or throws a `DamageError`. Postgres writes to
 * whatever it opens, so it gets a copy. The caller holds the data folder's lock.
 */
export async function withCheckedCopy<T>(dataFolder: string, read: (copy: PGlite) => Promise<T>): Promise<T> {
  const folder = databaseFolder(dataFolder);
  const scratch = `${folder}.check`;
  async function readCopy(): Promise<T> {
    const copy = await openChecked(scratch).catch((error) => {
      if (freeBytes(dataFolder) < ROOM_TO_OPEN) throw notChecked(folder, "the disk is full");
      throw new DamageError(dataFolder, `is damaged (${errorText(error)})`);
    });
    return read(copy).finally(() => copy.close());
  }
  try {
    copyFolder(folder, scratch);
    return await readCopy();
  } finally {
    rmSync(scratch, { recursive: true, force: true });
    await releaseClosed();
  }
}

function copyFolder(from: string, to: string): void {
  try {
    rmSync(to, { recursive: true, force: true });
    cpSync(from, to, { recursive: true, dereference: true });
  } catch (error) {
    throw notChecked(from, errorText(error));
  }
}

function notChecked(folder: string, why: string): UserError {
  return new UserError(
    `The database ${folder} could not be copied for its check (${why}). Check the folder's owner and the free space.`,
  );
}

async function openChecked(folder: string): Promise<PGlite> {
  // Without this file, PGlite would make a new database over the old one.
  if (!existsSync(join(folder, "PG_VERSION"))) throw new Error("PG_VERSION is missing");
  const client = await startPglite(folder, { amcheck, pageinspect }).catch(() => {
    throw new Error("Postgres cannot start on it");
  });
  try {
    await client.exec("create extension amcheck; create extension pageinspect");
    for (const check of CHECKS) {
      const [found] = (await client.query<{ problem: string }>(`${check} limit 1`)).rows;
      if (found) throw new Error(found.problem);
    }
    return client;
  } catch (error) {
    await client.close().catch(() => {});
    throw error;
  }
}
