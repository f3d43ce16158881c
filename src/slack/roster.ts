import { UserError } from "../base/errors.ts";
import { MINUTE, SECOND } from "../base/time.ts";
import type { ProjectEntry } from "../config/company.ts";
import { pickNamed } from "../config/pick-named.ts";
import { channelState } from "./channels.ts";
import type { Slack } from "./client.ts";
import { isSlackRefusal } from "./error.ts";
import type { People, Person } from "./people.ts";

/** A person, or a group whose members are looked up anew as they change. */
export type RosterEntry = { userId: string } | { groupId: string; name?: string };

const PARTS = ["leads", "approvers", "deputies"] as const;

type Part = (typeof PARTS)[number];

export type RosterProject = ProjectEntry & { owners: RosterEntry[] };

export interface ProjectLineup extends ProjectEntry {
  owners: string[];
  isPrivate: boolean;
  /** Why Kiki cannot post in its channel. */
  refusal?: string;
}

/** The full members of the workspace whom the settings name. */
export interface Lineup extends Record<Part, string[]> {
  /** The entries that now stand for nobody, such as a deleted group or a lead who has left. */
  vacant: { part: Part | "owners"; entry: RosterEntry; projectId?: string }[];
  /** Absent in a company that names none. */
  projects?: ProjectLineup[];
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
    private readonly slack: Pick<Slack, "api" | "people">,
    private readonly channelId: string,
    private readonly entries: Record<Part, RosterEntry[]>,
    private readonly projects: RosterProject[] = [],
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

  /** What is in no project's channel. Only this asks Slack first, and only about someone whom the settings do not name. */
  async mayRead(userId: string): Promise<boolean> {
    const lineup = await this.lineup();
    return PARTS.some((part) => lineup[part].includes(userId)) || this.isInChannel(userId, this.channelId);
  }

  /** As a full member of the workspace. */
  async isInChannel(userId: string, channelId: string): Promise<boolean> {
    const { people } = this.slack;
    return (
      (await people.get(userId)).standing === "member" && (await people.inChannel(channelId)).has(userId)
    );
  }

  private async read(): Promise<Lineup> {
    const places: Lineup["vacant"] = [
      ...PARTS.flatMap((part) => this.entries[part].map((entry) => ({ part, entry }))),
      ...this.projects.flatMap(({ id, owners }) =>
        owners.map((entry) => ({ part: "owners" as const, entry, projectId: id })),
      ),
    ];
    const named = await Promise.all(
      places.map(async (place) => ({ place, userIds: await this.userIdsOf(place.entry) })),
    );
    await this.learnStandings(named.flatMap(({ userIds }) => userIds));
    const present = (userIds: string[]): string[] => userIds.filter((id) => this.standings.get(id)?.isMember);
    const holders = (part: string, projectId?: string): string[] => {
      const own = named.filter(({ place }) => place.part === part && place.projectId === projectId);
      return [...new Set(own.flatMap(({ userIds }) => present(userIds)))];
    };
    const projects = await Promise.all(
      this.projects.map(async (one) => ({
        ...one,
        owners: holders("owners", one.id),
        ...(await this.channelOf(one)),
      })),
    );
    return {
      leads: holders("leads"),
      approvers: holders("approvers"),
      deputies: holders("deputies"),
      vacant: named.filter(({ userIds }) => present(userIds).length === 0).map(({ place }) => place),
      ...(projects.length > 0 && { projects }),
    };
  }

  private async channelOf({
    channelId,
  }: ProjectEntry): Promise<Pick<ProjectLineup, "isPrivate" | "refusal">> {
    if (!channelId) return { isPrivate: false };
    // Slack hides a private channel from whoever was removed from it.
    const { isPrivate = true, refusal } = await channelState(this.slack.api, channelId);
    return { isPrivate, refusal };
  }

  private async userIdsOf(entry: RosterEntry): Promise<string[]> {
    if ("userId" in entry) return [entry.userId];
    try {
      return await this.slack.people.inGroup(entry.groupId);
    } catch (error) {
      if (isSlackRefusal(error, ...GROUP_IS_GONE)) return [];
      throw error;
    }
  }

  private async learnStandings(userIds: string[]): Promise<void> {
    const at = Date.now();
    const stale = userIds.filter((id) => at - (this.standings.get(id)?.at ?? 0) >= STANDING_KEPT);
    for (const { id, standing } of await this.slack.people.getAll(stale))
      this.standings.set(id, { isMember: standing === "member", at });
  }
}
