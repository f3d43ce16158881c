import { z } from "zod";
import type { Slack } from "./client.ts";
import { type Person, toPerson, userSchema } from "./people.ts";

const pageSchema = z.object({ members: z.array(userSchema) });

/** The workspace's full members, with the handle that tells namesakes apart. */
export async function workspaceMembers({ api, self }: Slack): Promise<(Person & { handle?: string })[]> {
  const members = [];
  for await (const page of api.pages("users.list", { limit: 999 }, pageSchema)) {
    members.push(
      ...page.members.map((user) => ({ ...toPerson(user, self), handle: user.name ?? undefined })),
    );
  }
  return members.filter(({ standing }) => standing === "member");
}
