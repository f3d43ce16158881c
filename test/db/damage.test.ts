import { createHash } from "node:crypto";
import { cpSync, readdirSync, readFileSync, rmSync, statSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, inject, it } from "vitest";
import { listAudit } from "../../db/audit.ts";
import { openEmbedded } from "../../db/embedded.ts";
import { createLog } from "../../src/base/log.ts";
import { keepBackups } from "../../src/operations/rotating-backups.ts";
import { kikiFolder } from "../sandbox/kiki-folder.ts";
import { runKiki } from "../sandbox/kiki-process.ts";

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
    await keepBackups(store.db, healthy, log, () => new Date()).stop();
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
  ])("with %s is left as it is, and the way back is named", async (_, damage) => {
    const data = copyWith(damage);
    const before = fingerprint(data);
    await expect(openEmbedded(data)).rejects.toThrow(
      /is (?:damaged|missing).*\n {2}kiki restore '.*\.backup\.gz'\n/,
    );
    expect(fingerprint(data)).toBe(before);
  });

  it("comes back with the named command, which keeps the damaged folder", async () => {
    const data = copyWith((at) => overwrite(at("base/5/1259"), 7, 0, 3 * PAGE));
    const damaged = fingerprint(join(data, "database"));
    const options = { env: { KIKI_DATA_DIR: data } };
    const refused = await runKiki(["audit"], options);
    expect(refused.code).toBe(1);

    const restored = await runKiki(
      ["restore", /kiki restore '(.*)'/.exec(refused.stderr)?.[1] ?? ""],
      options,
    );
    expect(fingerprint(/is kept in (.*)/.exec(restored.stdout)?.[1] ?? "")).toBe(damaged);
    const store = await openEmbedded(data);
    expect(await listAudit(store.db, {})).toHaveLength(ROWS);
    await store.close();
  });

  it("found while the bot runs ends it, and replaces no backup", async () => {
    const data = copyWith(() => {});
    const backups = fingerprint(join(data, "backups"));
    const store = await openEmbedded(data);
    overwrite(join(data, "database", files.table), 7, PAGE + 5000, PAGE + 5100);
    const keeping = keepBackups(store.db, data, log, () => new Date());
    await expect(keeping.damage).rejects.toThrow(/is damaged.*\n {2}kiki restore/);
    await keeping.stop();
    await store.close();
    expect(fingerprint(join(data, "backups"))).toBe(backups);
  });
});
