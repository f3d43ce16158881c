import { pauseAfter } from "./pending-write.ts";
import { HOUR, MINUTE, SECOND } from "./time.ts";

const RETRY = { first: SECOND, longest: MINUTE };

/** Does what is due. Resolves to the milliseconds until the loop's next turn, or to undefined if it needs none. */
type Work = () => Promise<number | undefined>;

/**
 * Takes one turn at a time: when woken, and when a turn or a lane has asked for one. A wake during a turn
 * gives one more. What fails is followed by a turn after a pause, which doubles while it keeps failing.
 */
export class Loop {
  private turning?: Promise<void>;
  private wokenAgain = false;
  private readonly lanes = new Map<string, Promise<void>>();
  /** In a row, for each lane, and under undefined for the turns. */
  private readonly failures = new Map<string | undefined, number>();
  private alarm?: { at: number; timer: NodeJS.Timeout };
  private readonly stopping = new AbortController();
  /** Says that the loop has been stopped. */
  readonly signal = this.stopping.signal;

  constructor(
    private readonly turn: Work,
    private readonly onFailure: (error: unknown) => void,
  ) {}

  wake(): void {
    this.wokenAgain = true;
    if (this.turning || this.signal.aborted) return;
    this.wokenAgain = false;
    // A turn may wake its own loop, so it begins only once `turning` is set.
    this.turning = Promise.resolve().then(async () => {
      const delay = await this.attempt(this.turn);
      this.turning = undefined;
      this.wakeIn(this.wokenAgain && !this.failures.has(undefined) ? 0 : delay);
    });
  }

  /**
   * Starts work beside the turns, unless that lane is busy. A turn that found it busy is not repeated, so
   * work that may have missed something resolves to 0.
   */
  inLane(lane: string, work: Work): void {
    if (this.lanes.has(lane) || this.signal.aborted) return;
    const working = this.attempt(work, lane).then((delay) => {
      this.lanes.delete(lane);
      this.wakeIn(delay);
    });
    this.lanes.set(lane, working);
  }

  /** Resolves when no turn and no lane is under way. */
  async idle(): Promise<void> {
    while (this.turning || this.lanes.size > 0) await Promise.all([this.turning, ...this.lanes.values()]);
  }

  /** Lets what is under way end, and begins no more. */
  stop(): Promise<void> {
    this.stopping.abort();
    clearTimeout(this.alarm?.timer);
    return this.idle();
  }

  private async attempt(work: Work, lane?: string): Promise<number | undefined> {
    try {
      const delay = await work();
      this.failures.delete(lane);
      return delay;
    } catch (error) {
      this.onFailure(error);
      const failures = (this.failures.get(lane) ?? 0) + 1;
      this.failures.set(lane, failures);
      return pauseAfter(failures, RETRY);
    }
  }

  /** Keeps one timer, for the soonest time that was asked for. */
  private wakeIn(delay: number | undefined): void {
    if (delay === undefined || this.signal.aborted) return;
    const at = performance.now() + delay;
    if (delay <= 0) this.wake();
    else if (!this.alarm || at < this.alarm.at) {
      clearTimeout(this.alarm?.timer);
      const ring = (): void => {
        this.alarm = undefined;
        this.wake();
      };
      this.alarm = { at, timer: setTimeout(ring, Math.min(delay, HOUR)).unref() };
    }
  }
}
