import { z } from "zod";
import type { Pattern } from "../signals/findings.ts";

/** Paperclip's roles, as it labels them. */
export const ROLE_NAMES = {
  engineer: "Engineer",
  qa: "QA",
  devops: "DevOps",
  security: "Security",
  designer: "Designer",
  researcher: "Researcher",
  pm: "PM",
  ceo: "CEO",
  cto: "CTO",
  cmo: "CMO",
  cfo: "CFO",
  general: "General",
} as const;

export type AgentRole = keyof typeof ROLE_NAMES;
export const roleSchema = z.enum(Object.keys(ROLE_NAMES) as AgentRole[]);

export function audienceName(role: AgentRole | undefined): string {
  return role ? `${ROLE_NAMES[role]} agents` : "all agents";
}

/** What an agent's directives depend on, beside the profile. */
export interface Recipient {
  role: string;
  hasReports: boolean;
}

type Kinds = readonly Pattern["kind"][];

const BUILDING: Kinds = ["release_days", "tools"];
const MANAGING: Kinds = ["working_hours", "working_days", "response_time", "approval_emoji", "thread_use"];
const EVERYTHING: Kinds = [...BUILDING, ...MANAGING];

const NEEDS: Record<AgentRole, Kinds> = {
  engineer: BUILDING,
  qa: BUILDING,
  devops: [...BUILDING, "working_hours", "working_days"],
  security: [...BUILDING, "working_hours", "working_days"],
  designer: ["tools", "approval_emoji", "response_time"],
  researcher: ["tools"],
  pm: [...MANAGING, "release_days"],
  ceo: MANAGING,
  cto: EVERYTHING,
  cmo: [...MANAGING, "release_days"],
  cfo: MANAGING,
  general: EVERYTHING,
};

/** Agents neither write nor wait in Slack, so these tell them nothing, unless a person thinks otherwise. */
export const ONLY_IF_PINNED: Kinds = ["message_style", "thread_use", "response_time", "approval_emoji"];

/** The kinds of pattern that this agent may have a use for, the most useful first. */
export function kindsFor({ role, hasReports }: Recipient): Kinds {
  const ofRole = NEEDS[roleSchema.catch("general").parse(role)];
  const kinds: Kinds = ["language", ...ofRole, ...(hasReports ? MANAGING : []), "message_style"];
  return [...new Set(kinds)];
}
