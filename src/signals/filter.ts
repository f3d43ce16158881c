import { z } from "zod";
import { timeZone } from "../config/fields.ts";
import { toPerson, type User } from "../slack/people.ts";
import type { DropReason } from "./findings.ts";

export interface Member {
  /** Stands for the person wherever Kiki counts. */
  pseudonym: string;
  timezone: string | undefined;
}

/** The workspace, and its organisation on Enterprise Grid. */
export interface Workspace {
  teamId: string;
  enterpriseId?: string;
  /** Kiki's own. An export does not tell. */
  userId?: string;
}

/** Knows whose messages are learned from, and which words are people's names. */
export class Authors {
  private readonly standings = new Map<string, Member | DropReason>([["USLACKBOT", "bot"]]);
  private readonly nameParts = new Set<string>();

  constructor(
    users: readonly User[],
    private readonly home: Workspace,
    private readonly pseudonymOf: (userId: string) => string,
  ) {
    if (home.userId) this.standings.set(home.userId, "kiki");
    for (const user of users) {
      if (!this.standings.has(user.id)) this.standings.set(user.id, this.classify(user));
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

  private classify(user: User): Member | DropReason {
    // What someone wrote before they left counts as it did then.
    const { standing } = toPerson({ ...user, deleted: false }, this.home);
    if (standing !== "member" && standing !== "deactivated") return standing;
    return { pseudonym: this.pseudonymOf(user.id), timezone: user.tz ?? undefined };
  }

  private learnNames({ name, real_name, profile }: User): void {
    const written = [name, real_name, ...Object.values(profile ?? {})]
      .join(" ")
      .normalize("NFC")
      .toLowerCase();
    for (const part of written.match(/[\p{L}\p{M}]+/gu) ?? []) {
      this.nameParts.add(part).add(part.normalize("NFD").replace(/[\u0300-\u036f]/g, ""));
    }
  }
}

const text = z.string().nullish();
// Tools that rewrite an export turn timestamps into numbers.
const ts = z.union([z.string().regex(/^\d{9,10}(\.\d{1,9})?$/), z.number().min(1e8).lt(1e10)]);

const messageFields = z.object({
  ts,
  type: text,
  subtype: text,
  user: text,
  bot_id: text,
  text,
  thread_ts: ts.nullish(),
  reply_count: z.coerce.number().nullish(),
  latest_reply: text,
  pinned_to: z.unknown().optional(),
  reactions: z
    .array(
      z.object({
        name: z.string(),
        count: z.coerce.number().nullish(),
        users: z.array(z.string()).nullish(),
      }),
    )
    .nullish(),
});
export const messageSchema = z.compile(messageFields, { strict: true });
export type SlackMessage = z.infer<typeof messageSchema>;

export interface KeptMessage {
  message: SlackMessage;
  /** Its `ts` as a number. */
  at: number;
  text: string;
  author: Member;
}

const writtenByPeople = new Set(["thread_broadcast", "reply_broadcast", "file_share", "me_message"]);
const reasonsBySubtype = new Map<string, DropReason>([
  ["channel_join", "join"],
  ["group_join", "join"],
  ["channel_leave", "leave"],
  ["group_leave", "leave"],
]);

/** Keeps what a full member of the workspace wrote, and names the reason for everything else. */
export function filterMessage(
  record: unknown,
  authors: Pick<Authors, "standingOf">,
): KeptMessage | DropReason {
  const { data: message } = messageSchema.safeParse(record);
  if (!message) return "damaged";
  const { type, subtype, user, bot_id, text } = message;
  const author = user ? authors.standingOf(user) : undefined;
  if (type && type !== "message") return "system";
  if (subtype && !writtenByPeople.has(subtype) && subtype !== "bot_message") {
    return reasonsBySubtype.get(subtype) ?? "system";
  }
  if (author === "kiki") return "kiki";
  if (bot_id || subtype === "bot_message") return "bot";
  if (!user) return "system";
  // A workspace lists all of its own people, including those who left.
  if (!author) return "outsider";
  if (typeof author === "string") return author;
  if (!text?.trim()) return "empty";
  // Slack's editor leaves no-break spaces around pasted and formatted words.
  return { message, at: Number(message.ts), text: text.replaceAll("\u00a0", " "), author };
}

/** A timestamp as Slack writes it. */
export function slackTs(value: SlackMessage["ts"]): string {
  return typeof value === "string" ? value : value.toFixed(6);
}

export function isPinned({ pinned_to }: SlackMessage): boolean {
  return Array.isArray(pinned_to) && pinned_to.length > 0;
}
