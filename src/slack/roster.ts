import { UserError } from "../base/errors.ts";
import { pickNamed } from "../config/pick-named.ts";
import type { People, Person } from "./people.ts";

/** A person, or a group whose members are looked up anew as they change. */
export type RosterEntry = { userId: string } | { groupId: string };

const NOT_A_MEMBER: Record<Exclude<Person["standing"], "member">, string> = {
  guest: "is a guest",
  bot: "is a bot",
  deactivated: "is deactivated",
  outsider: "is nobody in this Slack workspace",
};

export async function findRosterEntry(people: People, typed: string): Promise<RosterEntry> {
  if (typed.startsWith("@") || /^S[A-Z0-9]{8,}$/.test(typed)) {
    const group = pickNamed("user group", typed, await people.groups());
    const members = await Promise.all((await people.inGroup(group.id)).map(people.get));
    if (members.some(({ standing }) => standing === "member")) return { groupId: group.id };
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

/** Who may do what for one company. Only full members of the workspace ever count. */
export class Roster {
  constructor(
    private readonly people: People,
    private readonly channelId: string,
    private readonly entries: { leads: RosterEntry[]; approvers: RosterEntry[] },
  ) {}

  leads(): Promise<string[]> {
    return this.members(this.entries.leads);
  }

  approvers(): Promise<string[]> {
    return this.members(this.entries.approvers);
  }

  /** Approving or rejecting a proposal or a rule. */
  mayDecide(userId: string): Promise<boolean> {
    return this.includes(this.entries.approvers, userId);
  }

  mayChange(userId: string): Promise<boolean> {
    return this.includes([...this.entries.leads, ...this.entries.approvers], userId);
  }

  async mayRead(userId: string): Promise<boolean> {
    if (await this.mayChange(userId)) return true;
    return (await this.isMember(userId)) && (await this.people.inChannel(this.channelId)).has(userId);
  }

  private async includes(entries: RosterEntry[], userId: string): Promise<boolean> {
    return (await this.named(entries)).includes(userId) && this.isMember(userId);
  }

  private async members(entries: RosterEntry[]): Promise<string[]> {
    const people = await Promise.all((await this.named(entries)).map(this.people.get));
    return people.filter(({ standing }) => standing === "member").map(({ id }) => id);
  }

  private async named(entries: RosterEntry[]): Promise<string[]> {
    const ids = await Promise.all(
      entries.map((entry) => ("userId" in entry ? [entry.userId] : this.people.inGroup(entry.groupId))),
    );
    return [...new Set(ids.flat())];
  }

  private async isMember(userId: string): Promise<boolean> {
    return (await this.people.get(userId)).standing === "member";
  }
}
