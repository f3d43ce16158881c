import { randomBytes } from "node:crypto";
import { mkdir, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { createPostgresScratch, startBundledPostgres } from "../postgres.ts";
import { freePort } from "./free-port.ts";
import { currentRelease, installPaperclip, type Progress } from "./install.ts";
import { type SignedInUser, signUp } from "./user.ts";

/** Where a Paperclip is. Plain data, so that it can be handed to test files. */
export type PaperclipAddress = {
  url: string;
  /** A board key that never expires. `local_trusted` needs none. */
  apiKey?: string;
  /** Paperclip's own database, for seeding and backdating. */
  databaseUrl?: string;
  /** Holds agents' scripts and projects' workspaces. Default: the system's temporary folder. */
  workDir?: string;
};

export type Paperclip = PaperclipAddress & {
  databaseUrl: string;
  workDir: string;
  pid: number;
  logFile: string;
  /** In `authenticated` mode, the admin who owns `apiKey`. */
  user?: SignedInUser;
  stop(): Promise<void>;
};

export type PaperclipOptions = {
  release?: string;
  mode?: "local_trusted" | "authenticated";
  /** Paperclip's own timers and recovery, at their shortest interval of 10 s. Default: on. */
  scheduler?: boolean;
  /** For the Node that runs the server. */
  nodeFlags?: string[];
  progress?: Progress;
};

const github = new URL("github.mjs", import.meta.url).href;

const noOutboundCalls = {
  PAPERCLIP_TELEMETRY_DISABLED: "1",
  DO_NOT_TRACK: "1",
  PAPERCLIP_ANNOUNCEMENTS_ENABLED: "false",
};

export async function startPaperclip(options: PaperclipOptions = {}): Promise<Paperclip> {
  const { release = currentRelease, mode = "local_trusted", scheduler = true, nodeFlags = [] } = options;
  const installation = await installPaperclip(release, options.progress);
  const scratch = await createPostgresScratch();
  try {
    const home = join(scratch.path, "home");
    const workDir = join(scratch.path, "work");
    for (const folder of [home, workDir]) await mkdir(folder, { mode: 0o700 });
    // Left to itself, Paperclip starts this Postgres on a fixed port and, as root, needs a `postgres` user.
    const database = await startBundledPostgres(scratch, installation.postgresBuild);
    const databaseUrl = await database.createDatabase();
    const port = await freePort();
    const url = `http://127.0.0.1:${port}`;

    const server = scratch.start(installation.node, [...nodeFlags, "--import", github, installation.server], {
      cwd: home,
      stopSignal: "SIGTERM",
      // Nothing is inherited, so neither Paperclip nor its agents see the user's keys or settings.
      env: {
        ...noOutboundCalls,
        PATH: `${dirname(installation.node)}:/usr/bin:/bin`,
        HOME: home,
        TMPDIR: workDir,
        HOST: "127.0.0.1",
        PORT: String(port),
        DATABASE_URL: databaseUrl,
        SERVE_UI: "false",
        PAPERCLIP_HOME: home,
        PAPERCLIP_LOG_LEVEL: "warn",
        PAPERCLIP_DB_BACKUP_ENABLED: "false",
        PAPERCLIP_MIGRATION_AUTO_APPLY: "true",
        PAPERCLIP_MIGRATION_PROMPT: "never",
        PAPERCLIP_AGENT_JWT_SECRET: randomBytes(32).toString("hex"),
        PAPERCLIP_DEPLOYMENT_MODE: mode,
        HEARTBEAT_SCHEDULER_ENABLED: String(scheduler),
        HEARTBEAT_SCHEDULER_INTERVAL_MS: "10000",
        // On a busy machine, Gemini needs more than the usual 15 s to start.
        ACPX_GEMINI_ACP_STARTUP_TIMEOUT_MS: "120000",
        ...(mode === "authenticated" && {
          PAPERCLIP_DEPLOYMENT_EXPOSURE: "private",
          PAPERCLIP_PUBLIC_URL: url,
          BETTER_AUTH_SECRET: randomBytes(32).toString("hex"),
        }),
      },
    });
    await server.ready(async () => (await fetch(`${url}/api/health`)).ok);

    const admin = mode === "authenticated" ? await claimInstance(url) : {};
    return {
      url,
      databaseUrl,
      workDir,
      pid: server.pid,
      logFile: server.logFile,
      ...admin,
      stop: scratch.remove,
    };
  } catch (error) {
    await scratch.remove();
    throw error;
  }
}

/** What GitHub is to say of a pull request such as "acme/site/pulls/7". Of any other, it says that there is none. */
export function setOnGitHub({ workDir }: Paperclip, path: string, pullRequest: object): Promise<void> {
  return writeFile(join(workDir, `github-repos-${path.replace(/\W/g, "-")}`), JSON.stringify(pullRequest));
}

async function claimInstance(url: string): Promise<{ user: SignedInUser; apiKey: string }> {
  const user = await signUp(url, "Sandbox admin");
  await user.request("POST", "/bootstrap/claim", {});
  const key = await user.request("POST", "/board-api-keys", { name: "sandbox", expiresAt: null });
  return { user, apiKey: key.token };
}
