import { type Channel, joinedChannels, pickChannel } from "../../slack/channels.ts";
import type { Slack } from "../../slack/client.ts";
import { type Person, toPerson } from "../../slack/people.ts";
import { findRosterEntry } from "../../slack/roster.ts";
import { type Choice, pick, pickSeveral } from "./dialogue.ts";

export interface Lead {
  /** As it goes into the settings. */
  entry: string;
  name?: string;
}

export async function chooseChannel(slack: Slack, flag: string | undefined): Promise<Channel> {
  if (flag) return pickChannel(flag, await joinedChannels(slack.api));
  return pickChannelFor(slack, "The channel for cards and notices.", "--channel");
}

/** Enter takes `first`. */
export async function pickChannelFor(
  slack: Slack,
  question: string,
  instead: string,
  first?: Channel,
): Promise<Channel> {
  for (;;) {
    const others = (await joinedChannels(slack.api)).filter(({ id }) => id !== first?.id);
    const channel = await pick(
      `${question} To see one here, type /invite @Kiki in it.`,
      [
        ...(first ? [{ value: first, label: `#${first.name}, like the rest` }] : []),
        ...others.map((value) => ({ value, label: `#${value.name}` })),
        { value: undefined, label: "I have invited Kiki: look again" },
      ],
      instead,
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
  return pickPeople(slack, channel, "The leads, who decide on proposals and hear of stalls", "--leads");
}

/** The channel's members come first, after the choice of `nobody`, if that is one. */
export async function pickPeople(
  slack: Slack,
  channel: Channel,
  question: string,
  instead: string,
  nobody?: string,
): Promise<Lead[]> {
  const [members, inChannel] = await Promise.all([
    workspaceMembers(slack),
    slack.people.inChannel(channel.id),
  ]);
  members.sort(
    (a, b) => Number(inChannel.has(b.id)) - Number(inChannel.has(a.id)) || a.name.localeCompare(b.name),
  );
  const people = members.map(
    ({ id, name, handle }): Choice<Lead | undefined> => ({
      value: { entry: id, name },
      label: name,
      hint: handle && `@${handle}`,
    }),
  );
  const chosen = await pickSeveral(
    question,
    [...(nobody ? [{ value: undefined, label: nobody }] : []), ...people],
    instead,
  );
  return chosen.flatMap((one) => one ?? []);
}

/** The workspace's full members, with the handle that tells namesakes apart. */
async function workspaceMembers(slack: Slack): Promise<(Person & { handle?: string })[]> {
  const members = [];
  for await (const users of slack.people.pages()) {
    members.push(...users.map((user) => ({ ...toPerson(user, slack.self), handle: user.name ?? undefined })));
  }
  return members.filter(({ standing }) => standing === "member");
}
