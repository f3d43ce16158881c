import { type Logger, LogLevel } from "@slack/web-api";
import { errorText } from "../base/errors.ts";
import type { Log } from "../base/log.ts";

/** For Slack's libraries. Their debug lines hold whole messages, so those are dropped. */
export function libraryLog(log: Log, warningsAt: "warn" | "debug" = "warn"): Logger {
  const words = (parts: unknown[]): string => parts.map(errorText).join(" ");
  return {
    debug: () => {},
    info: (...parts) => log.debug(words(parts)),
    warn: (...parts) => log[warningsAt](words(parts)),
    error: (...parts) => log[warningsAt](words(parts)),
    setLevel: () => {},
    getLevel: () => LogLevel.INFO,
    setName: () => {},
  };
}
