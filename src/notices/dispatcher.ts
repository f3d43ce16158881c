import { pauseAfter } from "../base/pending-write.ts";
import { elapsed, MINUTE, SECOND } from "../base/time.ts";
import type { CompanyContext } from "../context.ts";
import { deliverDueNotices } from "./deliver.ts";

const RETRY = { first: SECOND, longest: MINUTE };

/** Runs delivery when a flow has saved something, and when the last plan said. The job is only a net under it. */
export class Dispatcher {
  private running?: Promise<void>;
  private timer?: NodeJS.Timeout;
  private wokenAgain = false;
  private failures = 0;
  private stopped = false;

  constructor(private readonly ctx: CompanyContext) {}

  wake(): void {
    this.wokenAgain = true;
    if (this.running || this.stopped) return;
    this.wokenAgain = false;
    clearTimeout(this.timer);
    this.running = this.turn().then((pause) => {
      this.running = undefined;
      if (this.wokenAgain && this.failures === 0) this.wake();
      else if (!this.stopped) this.timer = setTimeout(() => this.wake(), pause).unref();
    });
  }

  async stop(): Promise<void> {
    this.stopped = true;
    clearTimeout(this.timer);
    await this.running;
  }

  /** Returns the pause until the next. A turn each minute also keeps this process's roster fresh. */
  private async turn(): Promise<number> {
    try {
      const dueAt = await deliverDueNotices(this.ctx);
      this.failures = 0;
      return dueAt ? Math.min(Math.max(0, elapsed(this.ctx.now(), dueAt)), MINUTE) : MINUTE;
    } catch (err) {
      // The job meets the same failure, and reports it if it lasts.
      this.ctx.log.debug({ err }, "Could not deliver notices");
      return pauseAfter(++this.failures, RETRY);
    }
  }
}
