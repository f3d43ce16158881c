import type { Habits } from "./habits.ts";
import { firstNames, subjects } from "./phrases.ts";
import { Random } from "./random.ts";

export interface Plan {
  seed: number;
  habits: Habits;
  people: number;
  channels: number;
  days: number;
  messages: number;
}

export interface Person {
  id: string;
  name: string;
  guest: boolean;
  /** Their share of the talking. */
  weight: number;
  habits: Habits;
}

export interface Workspace extends Plan {
  timezone: string;
  offsetHours: number;
  members: Person[];
  channelNames: string[];
}

/** A Monday, after which none of these zones changes its clocks for months. */
export const firstDay = Date.UTC(2024, 3, 8) / 1000;
const zones = { "Europe/Berlin": 2, "America/New_York": -4, "Asia/Seoul": 9, "Asia/Kolkata": 5.5, UTC: 0 };
const channelNames = ["team-one", "team-two", "general", "random"];

// Strong habits that must not become the team's: one loud member has them, and so do three guests.
const decoy: Habits = {
  hours: { start: 1, end: 5 },
  language: "de",
  style: "long",
  approval: "100",
  releaseDays: [5],
  tools: ["Trello"],
  glossary: ["Blorptex"],
};

export function planWorkspace(plan: Plan): Workspace {
  const random = new Random(plan.seed ^ 0x5eed);
  const [timezone, offsetHours] = random.pick(Object.entries(zones));
  const person = (index: number, weight: number, habits: Habits, guest = false): Person => ({
    id: `U${String(index).padStart(10, "0")}`,
    name: firstNames[index % firstNames.length] as string,
    guest,
    weight,
    habits,
  });
  const team = Array.from({ length: plan.people }, (_, index) =>
    person(index, random.logNormal(1, 0.6), plan.habits),
  );
  const loud = random.chance(0.5) ? [person(plan.people, 4, decoy)] : [];
  const guests = [1, 2, 3].map((index) => person(plan.people + index, 0.3, decoy, true));
  return {
    ...plan,
    timezone,
    offsetHours,
    members: [...team, ...loud, ...guests],
    channelNames: Array.from({ length: plan.channels }, (_, index) => channelNames[index] ?? `room-${index}`),
  };
}

/** An office with every kind of habit, so that every pattern has work to do. */
export const office: Habits = {
  hours: { start: 9, end: 18 },
  days: [0, 1, 2, 3, 4],
  language: "en",
  style: "emoji",
  threads: "in_threads",
  responseMinutes: 12,
  approval: "white_check_mark",
  releaseDays: [1, 3],
  tools: ["GitHub", "Linear"],
  glossary: ["Skyhook", "DLQ"],
  topics: subjects.slice(0, 2),
  rules: ["We never deploy on Fridays."],
};

/** About 140 messages to a day file, whatever the size. */
export function benchmarkWorkspace(messages: number, habits = office): Workspace {
  const channels = Math.max(4, Math.round(messages / 25_000));
  return planWorkspace({ seed: 1, habits, people: 200, channels, days: 180, messages });
}
