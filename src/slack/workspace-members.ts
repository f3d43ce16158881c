import { z } from "zod";
import type { Slack } from "./client.ts";
import { type Person, toPerson, type User, userSchema } from "./people.ts";

const pageSchema = z.object({ members: z.array(userSchema) });

/** Everyone whom the workspace lists, a page at a time. */
export async function* userPages({ api }: Slack): AsyncGenerator<User[]> {
  for await (const page of api.pages("users.list", { limit: 999 }, pageSchema)) yield page.members;
}

/** The workspace's full members, with the handle that tells namesakes apart. */
export async function workspaceMembers(slack: Slack): Promise<(Person & { handle?: string })[]> {
  const members = [];
  for await (const users of userPages(slack)) {
    members.push(...users.map((user) => ({ ...toPerson(user, slack.self), handle: user.name ?? undefined })));
  }
  return members.filter(({ standing }) => standing === "member");
}
