import { type Channel, joinedChannels, pickChannel } from "../../slack/channels.ts";
import type { Slack } from "../../slack/client.ts";
import { type Person, toPerson } from "../../slack/people.ts";
import { findRosterEntry } from "../../slack/roster.ts";
import { pick, pickSeveral } from "./dialogue.ts";

export interface Lead {
  /** As it goes into the settings. */
  entry: string;
  name?: string;
}

export async function chooseChannel(slack: Slack, flag: string | undefined): Promise<Channel> {
  for (;;) {
    const joined = await joinedChannels(slack.api);
    if (flag) return pickChannel(flag, joined);
    const channel = await pick(
      "The channel for cards and notices. To see one here, type /invite @Kiki in it.",
      [
        ...joined.map((value) => ({ value, label: `#${value.name}` })),
        { value: undefined, label: "I have invited Kiki: look again" },
      ],
      "--channel",
    );
    if (channel) return channel;
  }
}

export async function chooseLeads(
  slack: Slack,
  channel: Channel,
  flag: string[] | undefined,
): Promise<Lead[]> {
  if (flag) {
    const entries = flag.flatMap((typed) => typed.split(",")).flatMap((entry) => entry.trim() || []);
    for (const entry of entries) await findRosterEntry(slack.people, entry);
    return entries.map((entry) => ({ entry }));
  }
  const [members, inChannel] = await Promise.all([
    workspaceMembers(slack),
    slack.people.inChannel(channel.id),
  ]);
  members.sort(
    (a, b) => Number(inChannel.has(b.id)) - Number(inChannel.has(a.id)) || a.name.localeCompare(b.name),
  );
  return pickSeveral(
    "The leads, who decide on proposals and hear of stalls",
    members.map(({ id, name, handle }) => ({
      value: { entry: id, name },
      label: name,
      hint: handle && `@${handle}`,
    })),
    "--leads",
  );
}

/** The workspace's full members, with the handle that tells namesakes apart. */
async function workspaceMembers(slack: Slack): Promise<(Person & { handle?: string })[]> {
  const members = [];
  for await (const users of slack.people.pages()) {
    members.push(...users.map((user) => ({ ...toPerson(user, slack.self), handle: user.name ?? undefined })));
  }
  return members.filter(({ standing }) => standing === "member");
}
