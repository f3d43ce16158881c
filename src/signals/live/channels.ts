import { createHmac } from "node:crypto";
import { z } from "zod";
import type { CompanyContext } from "../../context.ts";
import { joinedChannels } from "../../slack/channels.ts";
import { mayRead, type SignalChannel } from "../channels.ts";
import type { Findings } from "../findings.ts";

export type LiveChannel = SignalChannel & { id: string };

/** The channels that Kiki may learn from now. Slack is asked each time: a channel can turn private. */
export async function listSignalChannels({
  company: { signals },
  slack,
}: Pick<CompanyContext, "company" | "slack">): Promise<{
  channels: LiveChannel[];
  problems: Findings["problems"];
}> {
  if (!signals) return { channels: [], problems: [] };
  const channels = (await joinedChannels(slack.api))
    .map(({ id, name, isPrivate, isSharedOutside, about }) => ({
      id,
      name,
      private: isPrivate,
      shared: isSharedOutside,
      about,
    }))
    .filter((channel) => mayRead(channel, signals.channelIds));
  const lost = (signals.channelIds ?? []).filter((id) => !channels.some((channel) => channel.id === id));
  return {
    channels,
    problems: lost.map((id) => ({ where: id, why: "is archived, or Kiki is no longer in it" })),
  };
}

export const historyPageSchema = z.object({
  messages: z.array(z.unknown()),
  response_metadata: z.object({ next_cursor: z.string().optional() }).optional(),
});

/** The timestamp at which the history that counts begins. */
export function windowStart({ company, now }: Pick<CompanyContext, "company" | "now">): string {
  return ((now().getTime() - (company.signals ? company.signals.window : 0)) / 1000).toFixed(6);
}

/** A stand-in for a user id, which can be counted but not read. */
export function disguise(salt: string, value: string): string {
  return createHmac("sha256", salt).update(value).digest("hex").slice(0, 12);
}
