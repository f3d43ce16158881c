import { UserError } from "../../base/errors.ts";

export const limits = {
  files: 500_000,
  bytes: 4 * 1024 ** 3,
  bytesPerFile: 128 * 1024 ** 2,
  messages: 5_000_000,
};

const inWords: Record<keyof typeof limits, string> = {
  files: "500,000 files",
  bytes: "4 GB of messages, unpacked",
  bytesPerFile: "128 MB for one file",
  messages: "5,000,000 messages",
};

export function overLimit(what: string, limit: keyof typeof limits): UserError {
  return new UserError(
    `${what} is over the limit of ${inWords[limit]}. Export a shorter date range from Slack.`,
  );
}
