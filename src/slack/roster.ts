import { UserError } from "../base/errors.ts";
import { MINUTE, SECOND } from "../base/time.ts";
import { pickNamed } from "../config/pick-named.ts";
import { isSlackRefusal } from "./error.ts";
import type { People, Person } from "./people.ts";

/** A person, or a group whose members are looked up anew as they change. */
export type RosterEntry = { userId: string } | { groupId: string; name?: string };

const PARTS = ["leads", "approvers", "deputies"] as const;

type Part = (typeof PARTS)[number];

/** The full members of the workspace whom the settings name. */
export interface Lineup extends Record<Part, string[]> {
  /** The entries that now stand for nobody, such as a deleted group or a lead who has left. */
  vacant: { part: Part; entry: RosterEntry }[];
}

const NOT_A_MEMBER: Record<Exclude<Person["standing"], "member">, string> = {
  guest: "is a guest",
  bot: "is a bot",
  deactivated: "is deactivated",
  outsider: "is nobody in this Slack workspace",
};

export async function findRosterEntry(people: People, typed: string): Promise<RosterEntry> {
  if (typed.startsWith("@") || /^S[A-Z0-9]{8,}$/.test(typed)) {
    const group = pickNamed("user group", typed, await people.groups());
    for (const userId of await people.inGroup(group.id)) {
      if ((await people.get(userId)).standing === "member") return { groupId: group.id };
    }
    throw new UserError(`"${typed}" has no full member of the workspace. Add one, or name a person.`);
  }
  const person = typed.includes("@")
    ? await people.byEmail(typed.toLowerCase())
    : await people.get(typed.toUpperCase());
  if (person?.standing === "member") return { userId: person.id };
  throw new UserError(
    `"${typed}" ${NOT_A_MEMBER[person?.standing ?? "outsider"]}. Name a full member by Slack id or email, or an "@group".`,
  );
}

/** Past `refresh`, the lineup is read anew behind the answer. Past `trust`, as after a sleep, before it. */
const AGE = { refresh: 50 * SECOND, trust: 5 * MINUTE };
/** People leave, or become guests, far less often than groups change. */
const STANDING_KEPT = 10 * MINUTE;
const GROUP_IS_GONE = ["no_such_subteam", "plan_upgrade_required", "paid_teams_only"];

/**
 * Who is what for one company. It answers from memory, since a form must open within 3 s of a press,
 * and Slack's rate limits may hold a call back for a minute.
 */
export class Roster {
  private known?: { lineup: Lineup; at: number };
  private reading?: Promise<Lineup>;
  private readonly standings = new Map<string, { isMember: boolean; at: number }>();

  constructor(
    private readonly people: People,
    private readonly channelId: string,
    private readonly entries: Record<Part, RosterEntry[]>,
  ) {}

  async lineup(): Promise<Lineup> {
    const { known } = this;
    const age = known ? Date.now() - known.at : Number.POSITIVE_INFINITY;
    if (known && age < AGE.refresh) return known.lineup;
    this.reading ??= this.read()
      .catch((error) => {
        if (!known) throw error;
        // While Slack does not answer, the last lineup holds.
        return known.lineup;
      })
      .then((lineup) => {
        this.known = { lineup, at: Date.now() };
        return lineup;
      })
      .finally(() => {
        this.reading = undefined;
      });
    return known && age < AGE.trust ? known.lineup : this.reading;
  }

  async leads(): Promise<string[]> {
    return (await this.lineup()).leads;
  }

  async approvers(): Promise<string[]> {
    return (await this.lineup()).approvers;
  }

  /** Only this asks Slack first, and only about someone whom the settings do not name. */
  async mayRead(userId: string): Promise<boolean> {
    const lineup = await this.lineup();
    if (PARTS.some((part) => lineup[part].includes(userId))) return true;
    const { people } = this;
    return (
      (await people.get(userId)).standing === "member" && (await people.inChannel(this.channelId)).has(userId)
    );
  }

  private async read(): Promise<Lineup> {
    const named = await Promise.all(
      PARTS.flatMap((part) =>
        this.entries[part].map(async (entry) => ({
          part,
          entry,
          userIds: await this.userIdsOf(entry),
        })),
      ),
    );
    await this.learnStandings(named.flatMap(({ userIds }) => userIds));
    const lineup: Lineup = { leads: [], approvers: [], deputies: [], vacant: [] };
    for (const { part, entry, userIds } of named) {
      const members = userIds.filter((userId) => this.standings.get(userId)?.isMember);
      if (members.length === 0) lineup.vacant.push({ part, entry });
      lineup[part] = [...new Set([...lineup[part], ...members])];
    }
    return lineup;
  }

  private async userIdsOf(entry: RosterEntry): Promise<string[]> {
    if ("userId" in entry) return [entry.userId];
    try {
      return await this.people.inGroup(entry.groupId);
    } catch (error) {
      if (isSlackRefusal(error, ...GROUP_IS_GONE)) return [];
      throw error;
    }
  }

  private async learnStandings(userIds: string[]): Promise<void> {
    const at = Date.now();
    const stale = userIds.filter((id) => at - (this.standings.get(id)?.at ?? 0) >= STANDING_KEPT);
    for (const { id, standing } of await this.people.getAll(stale))
      this.standings.set(id, { isMember: standing === "member", at });
  }
}
