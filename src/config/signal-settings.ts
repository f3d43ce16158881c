import { z } from "zod";
import { duration, listOf, name } from "./fields.ts";

export const DEFAULT_FADE_AFTER = "7d";

export const signalSettings = z.strictObject({
  channels: listOf(name)
    .optional()
    .describe(
      "Channels to learn from. Default: the public channels that Kiki was invited to; none if there are several companies.",
    ),
  reader: name
    .optional()
    .describe("An agent that reads a digest of public channels and suggests rules. Default: none."),
  every: duration.prefault("24h").describe("Time between learning runs."),
  window: duration.prefault("90d").describe("How far back history counts."),
  fadeAfter: duration
    .prefault(DEFAULT_FADE_AFTER)
    .describe("How long a pattern stays in the profile once learning no longer finds it."),
});

export const directiveSettings = z.strictObject({
  external: listOf(name)
    .prefault([])
    .describe("Agents whose `external` instructions, a real file on Paperclip's host, Kiki may write."),
});

export type SignalSettings = z.output<typeof signalSettings>;
