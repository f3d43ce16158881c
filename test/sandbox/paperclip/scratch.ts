import { type SpawnOptions, spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, openSync } from "node:fs";
import { mkdtemp, readFile, realpath } from "node:fs/promises";
import type { Socket } from "node:net";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";

const janitorPath = fileURLToPath(new URL("janitor.mjs", import.meta.url));
const readyTimeoutMs = 200_000;
export const scratchPrefix = "kiki-sandbox-";

export type Server = {
  pid: number;
  logFile: string;
  /** Resolves once the process has ended, and says whether it succeeded. */
  ended: Promise<boolean>;
  /** Polls until `check` holds. Fails with the end of the log if the process ends first. */
  ready(check: () => Promise<boolean>): Promise<void>;
  logTail(): Promise<string>;
};

export type Scratch = {
  path: string;
  start(command: string, args: string[], options: SpawnOptions & { stopSignal: NodeJS.Signals }): Server;
  /** Stops the processes and deletes the folder. The same happens by itself when this process dies. */
  remove(): Promise<void>;
};

/** A throwaway folder, with the processes that work in it. */
export async function createScratch(parent: string = tmpdir()): Promise<Scratch> {
  const path = await realpath(await mkdtemp(join(parent, scratchPrefix)));
  // Detached, here and below: Ctrl-C reaches only the owner, and the janitor stops the rest in order.
  const janitor = spawn(process.execPath, [janitorPath, path], {
    detached: true,
    env: {},
    stdio: ["pipe", "ignore", "ignore"],
  });
  const swept = once(janitor, "exit");
  janitor.unref();
  (janitor.stdin as Socket).unref();

  function tell(line: string): void {
    if (janitor.stdin.writable) janitor.stdin.write(`${line}\n`);
  }

  return {
    path,
    start(command, args, { stopSignal, ...options }) {
      const logFile = join(path, `${basename(command)}.log`);
      const log = openSync(logFile, "a");
      const child = spawn(command, args, {
        cwd: path,
        ...options,
        detached: true,
        stdio: ["ignore", log, log],
      });
      closeSync(log);
      const ended = once(child, "exit").then(
        ([code]) => code === 0,
        () => false,
      );
      const { pid } = child;
      if (pid === undefined) throw new Error(`Cannot run ${command}`);
      tell(`+${pid} ${stopSignal}`);
      child.once("exit", () => tell(`-${pid}`));

      const logTail = async (): Promise<string> => (await readFile(logFile, "utf8")).slice(-4000);
      async function ready(check: () => Promise<boolean>): Promise<void> {
        const deadline = Date.now() + readyTimeoutMs;
        // A server that is starting can take a connection and never answer it.
        const isReady = () =>
          Promise.race([check().catch(() => false), sleep(15_000, false, { ref: false })]);
        while (!(await isReady())) {
          const running = child.exitCode === null && child.signalCode === null;
          if (!running || Date.now() > deadline)
            throw new Error(`${command} did not start:\n${await logTail()}`);
          await sleep(100);
        }
      }
      return { pid, logFile, ended, ready, logTail };
    },
    async remove() {
      janitor.ref();
      janitor.stdin.end();
      await swept;
    },
  };
}
