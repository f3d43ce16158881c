import { styleText } from "node:util";
import { ServiceError, UserError } from "../../base/errors.ts";
import { hideSecrets } from "../../base/log.ts";
import { terminalText } from "../../base/text.ts";
import { formatSpan, SECOND } from "../../base/time.ts";

const CLOCKS_AGREE = 30 * SECOND;
const MARKS = { ok: "green", warn: "yellow", FAIL: "red" } as const;

/** Prints each finding as it comes. */
export class Report {
  readonly failures = new Set<string>();
  secrets: string[] = [];

  ok(subject: string, finding: string): void {
    this.print("ok", subject, finding);
  }

  warn(subject: string, finding: string): void {
    this.print("warn", subject, finding);
  }

  /** One error can fail several checks, and is printed once. */
  fail(subject: string, error: UserError | ServiceError): void {
    const fix =
      error instanceof ServiceError ? ". Check that this machine can reach the service, and try again." : "";
    if (!this.failures.has(error.message)) this.print("FAIL", subject, error.message + fix);
    this.failures.add(error.message);
  }

  /** `ahead` is how far the service's clock is ahead of this machine's, in milliseconds. */
  clock(service: string, ahead: number): void {
    if (Math.abs(ahead) < CLOCKS_AGREE) return;
    const difference = `${formatSpan(Math.abs(ahead))} ${ahead > 0 ? "ahead of" : "behind"}`;
    this.warn(
      "Clock",
      `${service}'s is ${difference} this machine's. Turn on time synchronisation where the time is wrong.`,
    );
  }

  /** Undefined if the check fails. Its error holds the fix. */
  async check<T>(
    subject: string,
    run: () => T | Promise<T>,
    describe?: (result: T) => string,
  ): Promise<T | undefined> {
    try {
      const result = await run();
      if (describe) this.ok(subject, describe(result));
      return result;
    } catch (error) {
      if (!(error instanceof UserError || error instanceof ServiceError)) throw error;
      this.fail(subject, error);
      return undefined;
    }
  }

  private print(mark: keyof typeof MARKS, subject: string, finding: string): void {
    const line = terminalText(hideSecrets(`${subject}: ${finding}`, this.secrets)).replaceAll(
      "\n",
      "\n      ",
    );
    const label = mark.padEnd(4);
    console.log(`${process.stdout.isTTY ? styleText(MARKS[mark], label) : label}  ${line}`);
  }
}
