import { type Collected, Collector } from "../../src/signals/collector.ts";
import { Authors } from "../../src/signals/filter.ts";
import type { Pattern, PatternOf } from "../../src/signals/findings.ts";
import type { User } from "../../src/slack/people.ts";

const member = (id: string, real_name: string): User => ({
  id,
  real_name,
  team_id: "T1",
  tz: "Europe/Berlin",
});

export const users: User[] = [
  member("U0", "Zuleika Vantongeren"),
  member("U1", "Bram Öztürk"),
  member("U2", "김민준"),
  member("U3", "Dov Quist"),
  member("U4", "Eun Okoro"),
  { ...member("UGUEST", "Guest"), is_restricted: true },
  { ...member("USINGLE", "Single"), is_ultra_restricted: true },
  { ...member("UOTHER", "Other"), team_id: "T2" },
  { ...member("UAPP", "App"), is_bot: true },
  { ...member("UKIKI", "Kiki"), is_bot: true },
];

export const authors = new Authors(users, { teamId: "T1", userId: "UKIKI" }, (id) => id);

export interface Said {
  text?: string;
  user?: string;
  ts?: string;
  /** A name that starts with "private" is a private channel. */
  channel?: string;
  [field: string]: unknown;
}

/** Days count from Monday 4 March 2024, and hours are UTC. */
export function at(day: number, hour: number, second = 0): string {
  return (Date.UTC(2024, 2, 4 + day) / 1000 + hour * 3600 + second).toFixed(6);
}

/** By default, four people take turns at all hours of all days. */
export function times(count: number, say: (index: number) => Said): Said[] {
  return Array.from({ length: count }, (_, index) => ({ user: `U${index % 4}`, ...say(index) }));
}

export function learn(messages: Said[], timezone?: string, withDigest = false): Promise<Collected> {
  const collector = new Collector(authors, { withDigest });
  const names = new Set(messages.map(({ channel = "general" }) => channel));
  for (const name of names) {
    const channel = { id: `C-${name}`, name, private: name.startsWith("private"), shared: false };
    messages.forEach(({ channel: where = "general", ...said }, index) => {
      const record = { user: "U0", text: "The build is green again.", ts: at(0, index * 5), ...said };
      if (where === name) collector.add(channel, record);
    });
  }
  return collector.findings(timezone);
}

export async function found<Kind extends Pattern["kind"]>(kind: Kind, messages: Said[], timezone?: string) {
  const { patterns } = await learn(messages, timezone);
  return patterns.find((pattern): pattern is PatternOf<Kind> => pattern.kind === kind);
}
