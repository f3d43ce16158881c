import type { Outline } from "../../db/schema/drafts.ts";
import { withoutSecrets } from "../base/secrets.ts";
import { oneLine, withoutControls } from "../base/text.ts";
import type { Project } from "../paperclip/companies.ts";
import { agentsFor, type Candidate } from "../steering/agents.ts";

// From what was typed, and where, to a first draft. No model is asked.

export const TITLE_LIMIT = 150;

export interface Choices {
  /** Those that can run, the likeliest first. */
  agents: Pick<Candidate, "id" | "name" | "label" | "projectIds">[];
  projects: Pick<Project, "id" | "name">[];
}

interface Hints {
  channelName?: string;
  lastProjectId?: string;
  /** Agents that cannot run now. Work that names one goes to no other unasked. */
  idleNames?: string[];
}

export function suggest(typed: string, { agents, projects }: Choices, hints: Hints = {}): Outline {
  const text = withoutControls(typed).trim();
  const isNamed = (name: string): boolean =>
    text.replace(/^@/, "").toLowerCase().startsWith(`${name.toLowerCase()}:`);
  const named = agents.find(({ name }) => isNamed(name));
  const namedAs = named?.name ?? hints.idleNames?.find(isNamed);
  const words = namedAs
    ? text
        .replace(/^@/, "")
        .slice(namedAs.length + 1)
        .trim()
    : text;
  const project = projectFor(projects, hints) ?? projects.find(({ id }) => named?.projectIds.join() === id);
  const agent = namedAs ? named : agentsFor(agents, project?.id)[0];
  return {
    ...{ title: titleOf(words), words, priority: "medium", answerOnly: false },
    project: project && { id: project.id, name: project.name },
    agent: agent && { id: agent.id, name: agent.name },
  };
}

export function titleOf(words: string): string {
  return oneLine(withoutSecrets(words).trim().split("\n")[0] ?? "", TITLE_LIMIT);
}

/** The one whose name is in the channel's, as Billing is in #billing-bugs. Otherwise the last used, or the only one. */
function projectFor(
  projects: Choices["projects"],
  { channelName = "", lastProjectId }: Hints,
): Choices["projects"][number] | undefined {
  const slug = (name: string): string => `-${name.toLowerCase().replace(/[^\p{L}\p{N}]+/gu, "-")}-`;
  const inName = projects.filter(({ name }) => channelName && slug(channelName).includes(slug(name)));
  return (
    inName.sort((a, b) => b.name.length - a.name.length)[0] ??
    projects.find(({ id }) => id === lastProjectId || projects.length === 1)
  );
}
