import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { createRequire } from "node:module";
import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { eventually } from "./eventually.ts";
import { type KikiConfig, kikiFolder, writeConfig } from "./kiki-folder.ts";

export interface KikiOptions {
  /** Default: a new throwaway folder. */
  cwd?: string;
  config?: KikiConfig;
  /** Of this process's environment, only PATH is inherited. */
  env?: Record<string, string | undefined>;
  databaseUrl?: string;
  /** A built entry file to run instead of the TypeScript source. */
  entry?: string;
}

export interface Finished {
  /** `null` when a signal ended the process. */
  code: number | null;
  stdout: string;
  stderr: string;
}

export type LogLine = { msg?: string; level?: number | string } & Record<string, unknown>;

const source = fileURLToPath(new URL("../../src/cli/main.ts", import.meta.url));
const tsx = pathToFileURL(createRequire(import.meta.url).resolve("tsx")).href;
const dieWithParent = `data:text/javascript,${encodeURIComponent(
  `setInterval(() => process.ppid === ${process.pid} || process.kill(process.pid, "SIGKILL"), 250).unref()`,
)}`;

/** How to spawn the CLI, for callers that do so themselves, such as an MCP client. */
export function kikiCommand(
  args: string[],
  {
    cwd = kikiFolder(),
    config,
    env,
    databaseUrl,
    entry = process.env.SANDBOX_KIKI_ENTRY ?? source,
  }: KikiOptions = {},
): { command: string; args: string[]; cwd: string; env: Record<string, string> } {
  if (config !== undefined) writeConfig(cwd, config);
  const loader = entry.endsWith(".ts") ? ["--import", tsx] : [];
  const variables = {
    PATH: process.env.PATH,
    HOME: cwd,
    KIKI_DATA_DIR: join(cwd, "data"),
    DATABASE_URL: databaseUrl,
    ...env,
  };
  return {
    command: process.execPath,
    args: ["--import", dieWithParent, ...loader, entry, ...args],
    cwd,
    env: Object.fromEntries(
      Object.entries(variables).filter((pair): pair is [string, string] => pair[1] !== undefined),
    ),
  };
}

interface Launched {
  child: ChildProcessWithoutNullStreams;
  output: { stdout: string; stderr: string };
  finished: Promise<Finished>;
}

function launch(words: string[], options: KikiOptions): Launched {
  const { command, args, cwd, env } = kikiCommand(words, options);
  const child = spawn(command, args, { cwd, env });
  const output = { stdout: "", stderr: "" };
  for (const stream of ["stdout", "stderr"] as const) {
    child[stream].setEncoding("utf8").on("data", (text: string) => {
      output[stream] += text;
    });
  }
  // A command may exit without reading its input.
  child.stdin.on("error", () => {});
  const finished = new Promise<Finished>((resolve, reject) => {
    child.on("error", reject).on("close", (code) => resolve({ code, ...output }));
  });
  return { child, output, finished };
}

/** Runs one CLI command to its end. */
export function runKiki(args: string[], options: KikiOptions & { stdin?: string } = {}): Promise<Finished> {
  const { child, finished } = launch(args, options);
  child.stdin.end(options.stdin);
  return finished;
}

type StartOptions = KikiOptions & { args?: string[] };

/** Runs `kiki start` and waits until it is running. Rejects with its output if it exits first. */
export async function startKiki(options: StartOptions = {}): Promise<RunningKiki> {
  const kiki = new RunningKiki(options);
  await kiki.untilRunning();
  return kiki;
}

export class RunningKiki {
  readonly cwd: string;
  #options: StartOptions;
  #process: Launched;

  constructor(options: StartOptions) {
    this.cwd = options.cwd ?? kikiFolder();
    this.#options = { ...options, cwd: this.cwd };
    this.#process = this.#launch();
  }

  get pid(): number | undefined {
    return this.#process.child.pid;
  }

  get alive(): boolean {
    return this.#process.child.exitCode === null && this.#process.child.signalCode === null;
  }

  get stderr(): string {
    return this.#process.output.stderr;
  }

  /** The complete JSON lines logged since the last start. */
  get logs(): LogLine[] {
    const lines = this.stderr.split("\n").slice(0, -1);
    return lines.filter((line) => line.startsWith('{"')).map((line) => JSON.parse(line));
  }

  /** Runs another command in the same folder and environment. */
  run(args: string[], stdin?: string): Promise<Finished> {
    return runKiki(args, { ...this.#options, config: undefined, stdin });
  }

  /** Sends SIGTERM and returns the exit code. */
  async stop(): Promise<number | null> {
    this.#process.child.kill("SIGTERM");
    const overdue = setTimeout(() => this.#process.child.kill("SIGKILL"), 60_000);
    const { code } = await this.#process.finished;
    clearTimeout(overdue);
    return code;
  }

  async kill(): Promise<void> {
    this.#process.child.kill("SIGKILL");
    await this.#process.finished;
  }

  /** Stops it if it still runs, and starts it again in the same folder. */
  async restart(changes: Omit<StartOptions, "cwd"> = {}): Promise<void> {
    await this.stop();
    this.#options = {
      ...this.#options,
      config: undefined,
      ...changes,
      env: { ...this.#options.env, ...changes.env },
    };
    this.#process = this.#launch();
    await this.untilRunning();
  }

  async untilRunning(): Promise<void> {
    const running = (): boolean => this.logs.some((line) => line.msg === "Kiki is running");
    const outcome = await eventually(() => running() || !this.alive, { timeout: 180_000 }).catch(() => false);
    if (outcome && running()) return;
    await this.kill();
    throw new Error(`Kiki ${outcome ? "exited while starting" : "did not start in time"}:\n${this.stderr}`);
  }

  #launch(): Launched {
    return launch(["start", ...(this.#options.args ?? [])], this.#options);
  }
}
