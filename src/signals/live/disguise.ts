import { createHmac } from "node:crypto";

/** A stand-in for a user id or a word, which can be counted but not read. */
export function disguise(salt: string, value: string): string {
  return createHmac("sha256", salt).update(value).digest("hex").slice(0, 12);
}
