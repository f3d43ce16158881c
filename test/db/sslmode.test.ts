import { spawnSync } from "node:child_process";
import { chownSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, it, vi } from "vitest";
import { openPostgres } from "../../db/postgres.ts";
import { errorText } from "../../src/base/errors.ts";
import { makeCertificate } from "../sandbox/certificates.ts";
import { kikiFolder } from "../sandbox/kiki-folder.ts";
import { runKiki } from "../sandbox/kiki-process.ts";
import { hasPostgres, type Postgres, startPostgres } from "../sandbox/postgres.ts";

const MODES = ["", "disable", "allow", "prefer", "require", "verify-ca", "verify-full"];
const IS_ENCRYPTED = "select ssl from pg_stat_ssl where pid = pg_backend_pid()";
/** Each user is let in on one kind of connection. */
const ACCESS = `hostssl all tls_only all trust
hostnossl all plain_only all trust
hostssl all with_cert all cert
host all postgres all password
`;

describe.skipIf(!hasPostgres())("sslmode", () => {
  let server: Postgres;
  const home = kikiFolder();

  function psql(url: string, query: string) {
    const env = { PATH: process.env.PATH, HOME: home };
    return spawnSync("psql", ["-XAtwc", query, url], { encoding: "utf8", env }).stdout.trim();
  }

  function address(parameters: Record<string, string>, username = "postgres", hostname = "127.0.0.1") {
    const search = new URLSearchParams(Object.entries(parameters).filter(([, value]) => value)).toString();
    return Object.assign(new URL(server.url), { username, hostname, search }).href;
  }

  async function outcomeInKiki(url: string) {
    const store = await openPostgres(url).catch(errorText);
    if (typeof store === "string") return { outcome: "refused", why: store };
    try {
      const [queries] = (await store.db.execute(IS_ENCRYPTED)) as { ssl: boolean }[];
      const [jobs] = (await store.jobPool.query(IS_ENCRYPTED)).rows;
      expect(jobs).toEqual(queries);
      return { outcome: jobs.ssl ? "encrypted" : "plain" };
    } finally {
      await store.close();
    }
  }

  /** Returns the outcomes, in the order of the modes. */
  async function compareWithPsql(sslrootcert = "", user?: string, host?: string) {
    const outcomes: string[] = [];
    for (const sslmode of MODES) {
      const url = address({ sslmode, sslrootcert }, user, host);
      const { outcome, why } = await outcomeInKiki(url);
      const expected = { t: "encrypted", f: "plain" }[psql(url, IS_ENCRYPTED)] ?? "refused";
      expect(outcome, `sslmode=${sslmode}: ${why}`).toBe(expected);
      outcomes.push(outcome);
    }
    return outcomes.join(" ");
  }

  beforeAll(async () => {
    vi.stubEnv("HOME", home);
    server = await startPostgres();
  });
  afterAll(() => server.stop());

  it("means what it does in psql on a server without TLS", async () => {
    expect(await compareWithPsql()).toBe("plain plain plain plain refused refused refused");
    expect((await outcomeInKiki(address({ sslmode: "require" }))).why).toContain("does not offer");
  });

  describe("on a server with a CA of its own", () => {
    const ca = makeCertificate("Our CA");

    beforeAll(async () => {
      const data = psql(server.url, "show data_directory");
      const { cert, key } = makeCertificate("db", ca, "IP:127.0.0.1");
      const files = {
        "server.crt": readFileSync(cert),
        "server.key": readFileSync(key),
        "ca.crt": readFileSync(ca.cert),
        "pg_hba.conf": ACCESS,
        "postgresql.auto.conf": "ssl = on\nssl_ca_file = 'ca.crt'\n",
      };
      for (const [name, content] of Object.entries(files)) {
        writeFileSync(join(data, name), content, { mode: 0o600 });
        chownSync(join(data, name), statSync(data).uid, statSync(data).gid);
      }
      for (const user of ["tls_only", "plain_only", "with_cert"])
        psql(server.url, `create user ${user} superuser`);
      await server.restart();
    });

    it.for([
      [
        "no CA is given",
        () => compareWithPsql(),
        "encrypted plain plain encrypted encrypted refused refused",
      ],
      [
        "its CA is given",
        () => compareWithPsql(ca.cert),
        "encrypted plain plain encrypted encrypted encrypted encrypted",
      ],
      [
        "another CA is given",
        () => compareWithPsql(makeCertificate("Other").cert),
        "plain plain plain plain refused refused refused",
      ],
      [
        "its name is not the certificate's",
        () => compareWithPsql(ca.cert, "postgres", "localhost"),
        "encrypted plain plain encrypted encrypted encrypted refused",
      ],
      [
        "it takes only TLS",
        () => compareWithPsql("", "tls_only"),
        "encrypted refused encrypted encrypted encrypted refused refused",
      ],
      [
        "it takes no TLS",
        () => compareWithPsql("", "plain_only"),
        "plain plain plain plain refused refused refused",
      ],
    ] as const)("means what it does in psql when %s", async ([, compare, outcomes]) => {
      expect(await compare()).toBe(outcomes);
    });

    it("signs in with a client's certificate", async () => {
      const { cert: sslcert, key: sslkey } = makeCertificate("with_cert", ca);
      const url = address({ sslmode: "verify-full", sslrootcert: ca.cert, sslcert, sslkey }, "with_cert");
      expect(await outcomeInKiki(url)).toEqual({ outcome: "encrypted" });
    });

    it.for<Record<string, string>>([
      { sslmode: "no-verify" },
      { sslmode: "require", uselibpqcompat: "true" },
    ])("takes %o, which hosts hand out for Node", async (parameters) =>
      expect(await outcomeInKiki(address(parameters))).toEqual({ outcome: "encrypted" }),
    );

    it.for([
      [{ sslmode: "verify-full" }, /DATABASE_URL: Kiki does not trust .*sslrootcert/],
      [{ sslmode: "required" }, /DATABASE_URL: sslmode cannot be "required"/],
      [{ sslrootcert: join(home, "none.pem") }, /DATABASE_URL: its sslrootcert cannot be read/],
    ] as const)("has a command say what is wrong with %o", async ([parameters, message]) => {
      expect(await runKiki(["backup"], { databaseUrl: address(parameters) })).toMatchObject({
        code: 1,
        stderr: expect.stringMatching(message),
      });
    });
  });
});
