import type { z } from "zod";
import { HeldBack } from "../paperclip/dry-run.ts";
import { SlackApi } from "../slack/api.ts";
import { SlackError } from "../slack/error.ts";

const READS = /\.(?:test|info|list|get|history|replies|members|conversations|lookupByEmail|validate)$/;

class HeldBackCall extends SlackError {
  constructor(method: string) {
    super(method, "held back, as this command only reads", "refused");
  }
}

/** Refuses every method that is not known to only read. Even opening a DM is one. */
export class ReadOnlySlackApi extends SlackApi {
  override async call<T>(method: string, args: Record<string, unknown>, schema: z.ZodType<T>): Promise<T> {
    if (!READS.test(method)) throw new HeldBackCall(method);
    return super.call(method, args, schema);
  }
}

/** Whether one of the read-only clients refused a write. */
export function isHeldBack(error: unknown): boolean {
  return error instanceof HeldBack || error instanceof HeldBackCall;
}
