import { UserError } from "../../base/errors.ts";
import { oneLine } from "../../base/text.ts";
import { type User, userSchema } from "../../slack/people.ts";
import { Authors } from "../authors.ts";
import type { Findings } from "../findings.ts";
import type { Layout } from "./layout.ts";
import { readRecords } from "./records.ts";

/** An export does not name its workspace: it is the one that most of its people belong to. */
function homeOf(users: readonly User[]): string[] {
  const counts = new Map<string, number>();
  for (const { team_id, enterprise_user, is_stranger } of users) {
    const home = enterprise_user?.enterprise_id ?? team_id;
    if (home && !is_stranger) counts.set(home, (counts.get(home) ?? 0) + 1);
  }
  return [...counts]
    .sort(([, a], [, b]) => b - a)
    .slice(0, 1)
    .map(([id]) => id);
}

export async function exportedAuthors(layout: Layout, problems: Findings["problems"]): Promise<Authors> {
  const users: User[] = [];
  const organisation: string[] = [];
  for (const file of layout.lists("users.json", "org_users.json")) {
    const records = await readRecords(file);
    if (typeof records === "string") {
      throw new UserError(
        `${oneLine(file.path, 200)} ${records}. Without it Kiki cannot tell members from guests. Export again from Slack.`,
      );
    }
    for (const [index, record] of records.entries()) {
      const user = userSchema.safeParse(record).data;
      if (user) users.push(user);
      else problems.push({ where: `${file.path}, record ${index + 1}`, why: "is not a user" });
      if (user?.team_id && !user.enterprise_user && /org_users\.json$/i.test(file.path))
        organisation.push(user.team_id);
    }
  }
  // Nothing of an export's authors is stored, so their ids need no disguise.
  return new Authors(users, { ids: new Set([...homeOf(users), ...organisation]) }, (id) => id);
}
