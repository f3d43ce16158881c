import { execFileSync, spawnSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { existsSync, readdirSync } from "node:fs";
import { chmod, chown, cp, mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import postgres from "postgres";
import { freePort } from "./paperclip/free-port.ts";
import { createScratch, type Scratch, type Server } from "./paperclip/scratch.ts";

export type Postgres = {
  /** A superuser's URL, for `createDatabase`. */
  url: string;
  /** Makes an empty database, and returns its URL. */
  createDatabase(): Promise<string>;
  /** Drops every connection and comes back on the same port, with the same data. */
  restart(whileDown?: () => Promise<unknown>): Promise<void>;
  stop(): Promise<void>;
};

const isRoot = process.getuid?.() === 0;
// Postgres refuses to run as root. `nobody` exists on every Linux, which a `postgres` user does not.
const owner = isRoot ? { uid: 65534, gid: 65534 } : undefined;
const debianRoot = "/usr/lib/postgresql";
const settings = [
  "listen_addresses=127.0.0.1",
  "unix_socket_directories=",
  "max_connections=300",
  "fsync=off",
  "synchronous_commit=off",
  "full_page_writes=off",
  "jit=off",
];

/** Starts a throwaway server from the Postgres that is installed on this machine. */
export async function startPostgres(): Promise<Postgres> {
  const binDir = installedBinDir();
  if (!binDir) throw new Error("No Postgres server is installed. On Debian: apt-get install postgresql");
  const scratch = await createPostgresScratch();
  try {
    return await startCluster(scratch, binDir);
  } catch (error) {
    await scratch.remove();
    throw error;
  }
}

/** Starts a server in `scratch` from a self-contained build, which may lie where only root can read. */
export async function startBundledPostgres(scratch: Scratch, build: string): Promise<Postgres> {
  if (!isRoot) return startCluster(scratch, join(build, "bin"));
  const copy = join(scratch.path, "postgres-build");
  await cp(build, copy, { recursive: true, verbatimSymlinks: true });
  execFileSync("chmod", ["-R", "a+rX", copy]);
  return startCluster(scratch, join(copy, "bin"));
}

/** A folder that the server's user can enter: root's own TMPDIR may be closed to it. */
export async function createPostgresScratch(): Promise<Scratch> {
  if (!isRoot) return createScratch();
  const scratch = await createScratch("/tmp");
  await chmod(scratch.path, 0o711);
  return scratch;
}

export async function createDatabase(adminUrl: string): Promise<string> {
  const name = `test_${randomBytes(8).toString("hex")}`;
  await execute(adminUrl, `create database ${name}`);
  return new URL(`/${name}`, adminUrl).href;
}

async function startCluster(scratch: Scratch, binDir: string): Promise<Postgres> {
  const home = join(scratch.path, "postgres");
  const data = join(home, "data");
  const passwordFile = join(home, "password");
  const password = randomBytes(16).toString("hex");
  await mkdir(home, { mode: 0o700 });
  await writeFile(passwordFile, password);
  if (owner) for (const path of [home, passwordFile]) await chown(path, owner.uid, owner.gid);
  const options = { ...owner, cwd: home, env: { LC_ALL: "C" }, stopSignal: "SIGQUIT" } as const;

  const initArgs = ["-D", data, "-U", "postgres", "-A", "password", "--pwfile", passwordFile, "-E", "UTF8"];
  const init = scratch.start(join(binDir, "initdb"), [...initArgs, "--no-sync"], options);
  if (!(await init.ended)) throw new Error(`initdb failed:\n${await init.logTail()}`);

  const port = await freePort();
  const url = `postgres://postgres:${password}@127.0.0.1:${port}/postgres`;
  async function boot(): Promise<Server> {
    const args = ["-D", data, "-p", String(port), ...settings.flatMap((setting) => ["-c", setting])];
    const started = scratch.start(join(binDir, "postgres"), args, options);
    await started.ready(() => execute(url, "select 1").then(() => true));
    return started;
  }

  let server = await boot();
  return {
    url,
    createDatabase: () => createDatabase(url),
    async restart(whileDown) {
      process.kill(server.pid, "SIGINT");
      await server.ended;
      try {
        await whileDown?.();
      } finally {
        server = await boot();
      }
    },
    stop: scratch.remove,
  };
}

async function execute(url: string, statement: string): Promise<void> {
  const sql = postgres(url, { max: 1 });
  try {
    await sql.unsafe(statement);
  } finally {
    await sql.end({ timeout: 1 });
  }
}

/** `npm test` must pass on a machine without it. */
export function hasPostgres(): boolean {
  return installedBinDir() !== undefined;
}

function installedBinDir(): string | undefined {
  const versions = existsSync(debianRoot) ? readdirSync(debianRoot) : [];
  const candidates = versions.sort((a, b) => Number(b) - Number(a)).map((v) => join(debianRoot, v, "bin"));
  const configured = spawnSync("pg_config", ["--bindir"], { encoding: "utf8" }).stdout?.trim();
  if (configured) candidates.unshift(configured);
  return candidates.find((dir) => existsSync(join(dir, "initdb")));
}
