import { createHash } from "node:crypto";

/** Stored in the database and in Slack, so the same value must always give the same one. */
export function fingerprint(value: unknown, length = 16): string {
  return createHash("sha256").update(JSON.stringify(value)).digest("hex").slice(0, length);
}
