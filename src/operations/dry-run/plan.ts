import type { DestinationStream } from "pino";
import type { Log } from "../../base/log.ts";
import { oneLine } from "../../base/text.ts";

/** The reason with which every write of a dry run fails. */
export const HELD_BACK = "held back by the dry run";

/** Flows report a write that was held back as a failure, at every sweep. The plan has said it better. */
export function withoutHeldBack(destination: DestinationStream): DestinationStream {
  return { write: (line) => line.includes(HELD_BACK) || destination.write(line) };
}

/** What Kiki would do. Nothing gets done, so the flows ask again and again; each thing is logged once. */
export class Plan {
  private readonly seen = new Set<string>();

  constructor(private readonly log: Log) {}

  async note(key: string, describe: () => Promise<string>): Promise<void> {
    if (this.seen.has(key)) return;
    this.seen.add(key);
    this.log.info(oneLine(`Would ${await describe()}`, 600));
  }
}
