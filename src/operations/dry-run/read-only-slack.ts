import type { z } from "zod";
import { SlackApi } from "../../slack/api.ts";
import { SlackError } from "../../slack/error.ts";
import { HELD_BACK } from "./plan.ts";

const READS = /\.(?:test|info|list|get|history|replies|members|conversations|lookupByEmail)$/;

/** Refuses every method that is not known to only read. Even opening a DM is one. */
export class ReadOnlySlackApi extends SlackApi {
  override async call<T>(method: string, args: Record<string, unknown>, schema: z.ZodType<T>): Promise<T> {
    if (!READS.test(method)) throw new SlackError(method, HELD_BACK, "refused");
    return super.call(method, args, schema);
  }
}
