import { timeZone } from "../config/fields.ts";
import type { User } from "../slack/people.ts";
import type { DropReason } from "./findings.ts";

export interface Member {
  /** Stands for the person wherever Kiki counts. */
  pseudonym: string;
  timezone: string | undefined;
}

interface Home {
  /** The workspace's id, and its organisation's on Enterprise Grid. */
  ids: ReadonlySet<string>;
  kikiUserId?: string;
}

/** Knows whose messages are learned from, and which words are people's names. */
export class Authors {
  private readonly standings = new Map<string, Member | DropReason>([["USLACKBOT", "bot"]]);
  private readonly nameParts = new Set<string>();

  constructor(
    users: readonly User[],
    private readonly home: Home,
    private readonly pseudonymOf: (userId: string) => string,
  ) {
    if (home.kikiUserId) this.standings.set(home.kikiUserId, "kiki");
    for (const user of users) {
      if (!this.standings.has(user.id)) this.standings.set(user.id, this.judge(user));
      if (!user.is_bot) this.learnNames(user);
    }
  }

  /** Undefined for someone whom the workspace does not list. */
  standingOf(userId: string): Member | DropReason | undefined {
    return this.standings.get(userId);
  }

  isName(lowercaseWord: string): boolean {
    return this.nameParts.has(lowercaseWord);
  }

  /** The time zone that most of these people are in. */
  commonTimezone(pseudonyms: ReadonlySet<string>): string | undefined {
    const counts = new Map<string, number>();
    for (const member of this.standings.values()) {
      if (typeof member === "string" || !member.timezone || !pseudonyms.has(member.pseudonym)) continue;
      counts.set(member.timezone, (counts.get(member.timezone) ?? 0) + 1);
    }
    const ranked = [...counts].sort(([zoneA, a], [zoneB, b]) => b - a || zoneA.localeCompare(zoneB));
    return ranked.find(([zone]) => timeZone.safeParse(zone).success)?.[0];
  }

  private judge(user: User): Member | DropReason {
    if (user.is_bot) return "bot";
    const elsewhere =
      user.team_id &&
      !this.home.ids.has(user.team_id) &&
      !this.home.ids.has(user.enterprise_user?.enterprise_id ?? "");
    if (user.is_stranger || elsewhere) return "outsider";
    if (user.is_restricted || user.is_ultra_restricted) return "guest";
    return { pseudonym: this.pseudonymOf(user.id), timezone: user.tz ?? undefined };
  }

  private learnNames({ id, name, real_name, profile }: User): void {
    for (const written of [id, name, real_name, ...Object.values(profile ?? {})]) {
      if (!written) continue;
      const whole = written.normalize("NFC").toLowerCase();
      const parts = whole.match(/[\p{L}\p{M}]+/gu) ?? [];
      // Korean and Japanese names are written as one word, and said without the family name.
      const halves = parts.filter((part) => /^[\p{sc=Hangul}\p{sc=Han}]{3,4}$/u.test(part));
      const shortened = halves.flatMap((part) => [part.slice(0, 2), part.slice(-2)]);
      for (const part of [whole, parts.join(""), ...parts, ...shortened]) {
        this.nameParts.add(part).add(part.normalize("NFD").replace(/[\u0300-\u036f]/g, ""));
      }
    }
  }
}
