import { LRUCache } from "lru-cache";
import { z } from "zod";
import { MINUTE } from "../base/time.ts";
import type { SlackApi } from "./api.ts";
import { isSlackRefusal } from "./error.ts";

export interface Person {
  id: string;
  name: string;
  timezone?: string;
  standing: "member" | "guest" | "bot" | "outsider" | "deactivated";
}

interface Home {
  teamId: string;
  enterpriseId?: string;
}

export const userSchema = z.object({
  id: z.string(),
  name: z.string().nullish(),
  real_name: z.string().nullish(),
  team_id: z.string().nullish(),
  tz: z.string().nullish(),
  deleted: z.boolean().nullish(),
  is_bot: z.boolean().nullish(),
  is_stranger: z.boolean().nullish(),
  is_restricted: z.boolean().nullish(),
  is_ultra_restricted: z.boolean().nullish(),
  enterprise_user: z.object({ enterprise_id: z.string().nullish() }).nullish(),
  profile: z.object({ real_name: z.string().nullish(), display_name: z.string().nullish() }).nullish(),
});

export type User = z.output<typeof userSchema>;

const userReply = z.object({ user: userSchema });
const groupsReply = z.object({ usergroups: z.array(z.object({ id: z.string(), handle: z.string() })) });

export function toPerson(user: User, home: Home): Person {
  const name =
    user.real_name || user.profile?.real_name || user.profile?.display_name || user.name || user.id;
  return { id: user.id, name, timezone: user.tz ?? undefined, standing: standingOf(user, home) };
}

function standingOf(user: User, home: Home): Person["standing"] {
  const sameEnterprise = home.enterpriseId && user.enterprise_user?.enterprise_id === home.enterpriseId;
  if (user.is_bot || user.id === "USLACKBOT") return "bot";
  // Exports can leave ids out or empty, which says nothing against the person.
  const otherTeam = user.team_id && user.team_id !== home.teamId;
  if (user.is_stranger || (otherTeam && !sameEnterprise)) return "outsider";
  if (user.deleted) return "deactivated";
  return user.is_restricted || user.is_ultra_restricted ? "guest" : "member";
}

/** Answers are kept for a minute, and for longer while Slack gives no new one. */
function remembered<T extends object>(load: (id: string) => Promise<T>): (id: string) => Promise<T> {
  const cache = new LRUCache<string, T>({
    max: 5000,
    ttl: MINUTE,
    noDeleteOnStaleGet: true,
    ignoreFetchAbort: true,
    noDeleteOnFetchRejection: true,
    async fetchMethod(id, stale): Promise<T> {
      try {
        return await load(id);
      } catch (error) {
        if (stale && !isSlackRefusal(error)) return stale;
        throw error;
      }
    },
  });
  return (id) => cache.forceFetch(id);
}

const MOST_ASKED_AFTER = 20;

/** Who people are, and which groups and channels they are in. */
export class People {
  constructor(
    private readonly api: SlackApi,
    private readonly home: Home,
  ) {}

  /** Someone whom Slack does not show to Kiki counts as an outsider. */
  readonly get = remembered(async (id): Promise<Person> => {
    try {
      return toPerson((await this.api.call("users.info", { user: id }, userReply)).user, this.home);
    } catch (error) {
      if (isSlackRefusal(error, "user_not_found", "user_not_visible"))
        return { id, name: id, standing: "outsider" };
      throw error;
    }
  });

  readonly inGroup = remembered(async (usergroup): Promise<string[]> => {
    const reply = z.object({ users: z.array(z.string()) });
    return (await this.api.call("usergroups.users.list", { usergroup }, reply)).users;
  });

  readonly inChannel = remembered(async (channel): Promise<ReadonlySet<string>> => {
    const members = new Set<string>();
    const reply = z.object({ members: z.array(z.string()) });
    for await (const page of this.api.pages("conversations.members", { channel, limit: 999 }, reply)) {
      for (const id of page.members) members.add(id);
    }
    return members;
  });

  /** Everyone whom the workspace lists, a page at a time. */
  async *pages(): AsyncGenerator<User[]> {
    const reply = z.object({ members: z.array(userSchema) });
    for await (const page of this.api.pages("users.list", { limit: 999 }, reply)) yield page.members;
  }

  /** For many, the workspace's list takes fewer calls than asking after each, which would use up that limit. */
  async getAll(ids: string[]): Promise<Person[]> {
    const wanted = new Set(ids);
    const listed: Person[] = [];
    if (wanted.size > MOST_ASKED_AFTER) {
      for await (const users of this.pages()) {
        listed.push(...users.filter(({ id }) => wanted.delete(id)).map((user) => toPerson(user, this.home)));
        if (wanted.size === 0) break;
      }
    }
    return [...listed, ...(await Promise.all([...wanted].map(this.get)))];
  }

  async byEmail(email: string): Promise<Person | undefined> {
    try {
      return toPerson((await this.api.call("users.lookupByEmail", { email }, userReply)).user, this.home);
    } catch (error) {
      if (isSlackRefusal(error, "users_not_found")) return undefined;
      throw error;
    }
  }

  async groups(): Promise<{ id: string; name: string }[]> {
    const { usergroups } = await this.api.call("usergroups.list", {}, groupsReply);
    return usergroups.map(({ id, handle }) => ({ id, name: `@${handle}` }));
  }
}
