import { type DestinationStream, type Logger, pino } from "pino";
import pretty from "pino-pretty";
import { errorText } from "./errors.ts";
import { terminalText } from "./text.ts";

export type Log = Logger;

interface LogOptions {
  level: string;
  secrets: string[];
  destination?: DestinationStream;
  /** A record about such an error is left out. */
  isExpected?: (error: unknown) => boolean;
}

const TOKEN_SHAPES = /\b(?:xox[a-z]-|xapp-|pcp_)[\w-]+|(?<=[?&]ticket=)[\w-]+/g;

export function hideSecrets(text: string, secrets: string[]): string {
  return secrets
    .reduce((hidden, secret) => hidden.replaceAll(secret, "[hidden]"), text)
    .replace(TOKEN_SHAPES, "[hidden]");
}

/** Logs go to stderr, which leaves stdout to a command's result. */
export function createLog({ level, secrets, destination = stderr(), isExpected }: LogOptions): Log {
  const secretsInJson = secrets.map((secret) => JSON.stringify(secret).slice(1, -1));
  return pino(
    {
      level,
      base: null,
      timestamp: pino.stdTimeFunctions.isoTime,
      formatters: { level: (label) => ({ level: label }) },
      serializers: { err: describeError },
      hooks: {
        streamWrite: (line) => hideSecrets(line, secretsInJson),
        logMethod(record, write) {
          if (!isExpected?.((record[0] as { err?: unknown } | undefined)?.err)) write.apply(this, record);
        },
      },
    },
    destination,
  );
}

function stderr(): DestinationStream {
  if (!process.stderr.isTTY) return pino.destination({ fd: 2, sync: true });
  return pretty({
    destination: 2,
    sync: true,
    singleLine: true,
    errorLikeObjectKeys: [],
    translateTime: "SYS:HH:MM:ss",
    messageFormat: (entry, key) => terminalText(String(entry[key])),
  });
}

/** Errors carry requests and query parameters, so only their words are logged, and a bug's place. */
function describeError(error: unknown): string {
  const isBug = error instanceof TypeError || error instanceof RangeError || error instanceof ReferenceError;
  return isBug && error.stack && !error.cause ? error.stack : errorText(error);
}
