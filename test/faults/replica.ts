import { appendFileSync } from "node:fs";
import { kikiFolder } from "../sandbox/kiki-folder.ts";
import { type KikiOptions, RunningKiki } from "../sandbox/kiki-process.ts";

/** One `kiki start` under a supervisor, which starts it again at once after each kill. */
export class Replica {
  /** The output of each process that ended without being killed. */
  readonly crashes: string[] = [];
  readonly #options: KikiOptions;
  readonly #logFile?: string;
  #process: RunningKiki;
  #restarting?: Promise<void>;

  constructor(options: KikiOptions, logFile?: string) {
    this.#options = { ...options, cwd: kikiFolder() };
    this.#logFile = logFile;
    this.#process = new RunningKiki(this.#options);
  }

  get isRunning(): boolean {
    return !this.#restarting && this.#process.alive && this.#process.stderr.includes("Kiki is running");
  }

  get hasCrashed(): boolean {
    return !this.#restarting && !this.#process.alive;
  }

  killAndRestart(): Promise<void> {
    this.#restarting ??= this.kill().then(() => {
      this.#process = new RunningKiki(this.#options);
      this.#restarting = undefined;
    });
    return this.#restarting;
  }

  async kill(): Promise<void> {
    await this.#restarting;
    if (!this.#process.alive) this.crashes.push(this.#process.stderr.slice(-2000));
    await this.#process.kill();
    if (this.#logFile)
      appendFileSync(this.#logFile, `${this.#process.stderr}\nKilled at ${new Date().toISOString()}\n`);
  }
}
