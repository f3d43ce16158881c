import type { CompanyContext } from "../../context.ts";
import { joinedChannels } from "../../slack/channels.ts";
import { type Channel, mayRead } from "../channel-rules.ts";
import type { Findings } from "../findings.ts";

export type LiveChannel = Channel & { id: string };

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
    .map(({ id, name, isPrivate, isSharedOutside }) => ({
      id,
      name,
      private: isPrivate,
      shared: isSharedOutside,
    }))
    .filter((channel) => mayRead(channel, signals.channelIds));
  const lost = (signals.channelIds ?? []).filter((id) => !channels.some((channel) => channel.id === id));
  return {
    channels,
    problems: lost.map((id) => ({ where: id, why: "is archived, or Kiki is no longer in it" })),
  };
}
