import { dump } from "../../db/backup/dump.ts";
import { addRotatingBackup } from "../../db/backup/files.ts";
import { type Database, sqlState } from "../../db/database.ts";
import { errorText, UserError } from "../base/errors.ts";
import type { Log } from "../base/log.ts";
import { HOUR, MINUTE } from "../base/time.ts";

// SQLSTATE: corrupt data or index, a missing file.
const DAMAGED = /^(?:XX00[12]|58P01)$/;

/** Backs up the embedded database now, every hour and at the stop, and says when it cannot be used any more. */
export class Upkeep {
  /** Why the last backup failed, if it did. */
  backupFailure?: string;
  /** Resolves with what is wrong once a backup finds damage. Rejects if Postgres has crashed, as on a full disk. */
  readonly breakdown: Promise<string>;
  private onDamage!: (damage: string) => void;
  private onCrash!: (error: Error) => void;
  private readonly timer: NodeJS.Timeout;
  private last: Promise<void>;
  private backedUpAt = 0;

  constructor(
    private readonly db: Database,
    private readonly dataFolder: string,
    private readonly log: Log,
  ) {
    this.breakdown = new Promise((resolve, reject) => {
      this.onDamage = resolve;
      this.onCrash = reject;
    });
    // It may reject before anyone waits for it.
    this.breakdown.catch(() => {});
    this.last = this.backUp();
    this.timer = setInterval(() => {
      this.last = this.last.then(() => this.check());
    }, MINUTE);
  }

  async stop(): Promise<void> {
    clearInterval(this.timer);
    await this.last;
    await this.backUp();
  }

  private async check(): Promise<void> {
    try {
      await this.db.execute("select 1");
    } catch (error) {
      const why = `The embedded database has stopped (${errorText(error)}). Check the free space for ${this.dataFolder}, and start Kiki again.`;
      return this.onCrash(new UserError(why));
    }
    if (Date.now() - this.backedUpAt >= HOUR) await this.backUp();
  }

  private async backUp(): Promise<void> {
    try {
      const now = new Date();
      const bytes = await dump(this.db, now);
      if (bytes) await addRotatingBackup(this.dataFolder, bytes, now);
      this.backedUpAt = now.getTime();
      this.backupFailure = undefined;
    } catch (err) {
      this.log.error({ err }, "The database could not be backed up");
      this.backupFailure = errorText(err);
      if (DAMAGED.test(sqlState(err))) this.onDamage(`is damaged (${errorText(err)})`);
    }
  }
}
