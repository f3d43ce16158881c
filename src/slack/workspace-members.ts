import type { Slack } from "./client.ts";
import { type Person, toPerson } from "./people.ts";

/** The workspace's full members, with the handle that tells namesakes apart. */
export async function workspaceMembers(slack: Slack): Promise<(Person & { handle?: string })[]> {
  const members = [];
  for await (const users of slack.people.pages()) {
    members.push(...users.map((user) => ({ ...toPerson(user, slack.self), handle: user.name ?? undefined })));
  }
  return members.filter(({ standing }) => standing === "member");
}
