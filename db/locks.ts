import { setTimeout as sleep } from "node:timers/promises";

/** Locks that other processes respect, and that end with the process that holds them. */
export interface SharedLocks {
  /** Also fails while another process holds `unless`. */
  tryLock(name: string, unless: string): Promise<boolean>;
  unlock(name: string): Promise<void>;
}

/**
 * Named locks, across processes where the database is shared. They are not re-entrant. A process that
 * is cut off from the database loses them, so a pending change that must be unique is also saved with a condition.
 */
export class Locks {
  private readonly queues = new Map<string, Promise<unknown>>();

  constructor(private readonly shared?: SharedLocks) {}

  /** Runs `work` once everyone who asked for `name` earlier is done. */
  exclusive<T>(name: string, work: () => Promise<T>): Promise<T> {
    return this.inTurn(name, async () => {
      if (!(await this.tryLock(name))) {
        // Without a place in line, a job that runs back to back elsewhere would always be there first.
        await this.waitFor(nextInLine(name));
        await this.holding(nextInLine(name), () => this.waitFor(name));
      }
      return this.holding(name, work);
    });
  }

  /** Runs `work` unless someone holds `name`. */
  async ifFree<T>(name: string, work: () => Promise<T>): Promise<T | undefined> {
    if (this.queues.has(name)) return undefined;
    return this.inTurn(name, async () => ((await this.tryLock(name)) ? this.holding(name, work) : undefined));
  }

  private async inTurn<T>(name: string, work: () => Promise<T>): Promise<T> {
    const turn = (this.queues.get(name) ?? Promise.resolve()).then(work, work);
    this.queues.set(name, turn);
    try {
      return await turn;
    } finally {
      if (this.queues.get(name) === turn) this.queues.delete(name);
    }
  }

  private async waitFor(name: string): Promise<void> {
    for (let wait = 10; !(await this.tryLock(name)); wait = Math.min(2 * wait, 250)) await sleep(wait);
  }

  private async tryLock(name: string): Promise<boolean> {
    return this.shared?.tryLock(name, nextInLine(name)) ?? true;
  }

  private async holding<T>(name: string, work: () => Promise<T>): Promise<T> {
    try {
      return await work();
    } finally {
      // An unlock fails only with its connection, which takes the lock with it.
      await this.shared?.unlock(name).catch(() => {});
    }
  }
}

function nextInLine(name: string): string {
  return `next:${name}`;
}
