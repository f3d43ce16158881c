import { dump } from "../../db/backup/dump.ts";
import { addRotatingBackup } from "../../db/backup/files.ts";
import type { Database } from "../../db/database.ts";
import { lossError } from "../../db/embedded-folder.ts";
import { sqlState } from "../../db/sql-state.ts";
import { errorText } from "../base/errors.ts";
import type { Log } from "../base/log.ts";
import { type Clock, HOUR } from "../base/time.ts";

// SQLSTATE: corrupt data or index, a missing file.
const DAMAGED = /^(?:XX00[12]|58P01)$/;

interface Backups {
  /** Rejects if a backup finds the database damaged, on which Kiki should not go on. */
  damage: Promise<never>;
  stop(): Promise<void>;
}

/** Backs up the embedded database now, every hour, and at the stop. */
export function keepBackups(db: Database, dataFolder: string, log: Log, now: Clock): Backups {
  let reportDamage: (error: Error) => void;
  const damage = new Promise<never>((_, reject) => {
    reportDamage = reject;
  });
  // It may reject before Kiki has started, and so before anyone waits for it.
  damage.catch(() => {});

  async function backUp(): Promise<void> {
    try {
      const bytes = await dump(db, now());
      if (bytes) await addRotatingBackup(dataFolder, bytes, now());
    } catch (err) {
      log.error({ err }, "The database could not be backed up");
      if (DAMAGED.test(sqlState(err)))
        reportDamage(await lossError(dataFolder, `is damaged (${errorText(err)})`));
    }
  }

  let last = backUp();
  function backUpNext(): Promise<void> {
    last = last.then(backUp);
    return last;
  }
  const timer = setInterval(backUpNext, HOUR);
  return {
    damage,
    stop() {
      clearInterval(timer);
      return backUpNext();
    },
  };
}
