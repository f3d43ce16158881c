import { createHash } from "node:crypto";
import { cpSync, readdirSync, readFileSync, rmSync, statSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, inject, it } from "vitest";
import { listAudit } from "../../db/audit.ts";
import { lastRecovery } from "../../db/company-state.ts";
import { openEmbedded, readEmbedded } from "../../db/embedded.ts";
import { createLog } from "../../src/base/log.ts";
import { Upkeep } from "../../src/operations/upkeep.ts";
import { kikiFolder } from "../sandbox/kiki-folder.ts";

const ROWS = 2000;
const PAGE = 8192;
const log = createLog({ level: "silent", secrets: [] });
const healthy = kikiFolder();
const files = { table: "", index: "", wal: "pg_wal/000000010000000000000001" };

function overwrite(file: string, byte: number, from: number, to: number) {
  writeFileSync(file, readFileSync(file).fill(byte, from, to));
}

function fingerprint(folder: string) {
  const hash = createHash("sha256");
  for (const name of readdirSync(folder, { recursive: true, encoding: "utf8" }).sort()) {
    hash.update(name);
    if (statSync(join(folder, name)).isFile()) hash.update(readFileSync(join(folder, name)));
  }
  return hash.digest("hex");
}

/** A copy of the healthy data folder, with a space in its path. */
function copyWith(damage: (inDatabase: (file: string) => string) => void) {
  const data = join(kikiFolder(), "my data");
  cpSync(healthy, data, { recursive: true });
  damage((file) => join(data, "database", file));
  return data;
}

describe.skipIf(inject("postgresUrl"))("a damaged embedded database", { timeout: 240_000 }, () => {
  beforeAll(async () => {
    const store = await openEmbedded(healthy);
    const { rows } = await store.jobPool.query(`
      insert into audit_entries (at, company_id, actor, action, detail)
        select now(), 'c', 'kiki', 'test', md5(n::text) from generate_series(1, ${ROWS}) n;
      select pg_relation_filepath('audit_entries') as table, pg_relation_filepath('audit_entries_at') as index`);
    Object.assign(files, rows[0]);
    await new Upkeep(store.db, healthy, log).stop();
    await store.close();
  });

  it.each<[string, Parameters<typeof copyWith>[0]]>([
    ["an empty control file", (at) => truncateSync(at("global/pg_control"))],
    ["no version file", (at) => rmSync(at("PG_VERSION"))],
    ["an empty WAL", (at) => truncateSync(at(files.wal))],
    ["a torn page", (at) => overwrite(at(files.table), 7, PAGE + 5000, PAGE + 5100)],
    ["a page of zeros", (at) => overwrite(at(files.table), 0, PAGE, 2 * PAGE)],
    ["a table cut short", (at) => truncateSync(at(files.table), PAGE)],
    ["an empty index", (at) => truncateSync(at(files.index))],
    ["no folder at all", (at) => rmSync(at(""), { recursive: true })],
  ])("with %s is found, and left as it is by a command that reads", async (_, damage) => {
    const data = copyWith(damage);
    const before = fingerprint(data);
    await expect(readEmbedded(data, async () => {})).rejects.toThrow(/is (?:damaged|missing).*kiki start/);
    expect(fingerprint(data)).toBe(before);
  });

  it("is set aside at a start, which goes on from the latest backup that is whole", async () => {
    const data = copyWith((at) => overwrite(at("base/5/1259"), 7, 0, 3 * PAGE));
    writeFileSync(join(data, "backups", "kiki-2999-01-01T000000Z.backup.gz"), "cut short");
    const damaged = fingerprint(join(data, "database"));
    const store = await openEmbedded(data);
    expect(await listAudit(store.db, {})).toHaveLength(ROWS);
    const recovery = await lastRecovery(store.db);
    expect(recovery?.backupTakenAt).toBeInstanceOf(Date);
    expect(fingerprint(recovery?.setAsideAs ?? "")).toBe(damaged);
    await store.close();
  });

  it("without a backup is replaced by an empty one", async () => {
    const data = copyWith((at) => rmSync(at("PG_VERSION")));
    rmSync(join(data, "backups"), { recursive: true });
    const store = await openEmbedded(data);
    expect(await listAudit(store.db, {})).toEqual([]);
    expect(await lastRecovery(store.db)).toEqual({
      at: expect.any(Date),
      state: "is damaged (PG_VERSION is missing)",
      setAsideAs: expect.stringContaining("database.damaged-"),
    });
    await store.close();
  });

  it("found while the bot runs is reported, and replaces no backup", async () => {
    const data = copyWith(() => {});
    const backups = fingerprint(join(data, "backups"));
    const store = await openEmbedded(data);
    overwrite(join(data, "database", files.table), 7, PAGE + 5000, PAGE + 5100);
    const upkeep = new Upkeep(store.db, data, log);
    expect(await upkeep.breakdown).toMatch(/^is damaged/);
    await upkeep.stop();
    await store.close();
    expect(fingerprint(join(data, "backups"))).toBe(backups);
  });
});
