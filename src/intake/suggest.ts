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
  /** Those whose channel this is, in the settings. */
  channelProjectIds?: string[];
  channelName?: string;
  lastProjectId?: string;
  /** Where the person may start work, if not everywhere. */
  ownProjectIds?: string[];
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
  const project = projectFor(projects, hints, named?.projectIds);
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

/** The channel's own, or the one in its name, as Billing is in #billing-bugs. Otherwise the last used there, or the only likely one. */
function projectFor(
  all: Choices["projects"],
  { channelProjectIds = [], channelName = "", lastProjectId, ownProjectIds = [] }: Hints,
  agentsProjectIds: string[] = [],
): Choices["projects"][number] | undefined {
  const among = (ids: (string | undefined)[], projects = all): Choices["projects"] =>
    projects.filter(({ id }) => ids.includes(id));
  const slug = (name: string): string => `-${name.toLowerCase().replace(/[^\p{L}\p{N}]+/gu, "-")}-`;
  const here = among(channelProjectIds);
  const projects = here.length > 0 ? here : all;
  const inName = projects.filter(({ name }) => channelName && slug(channelName).includes(slug(name)));
  const likely = [
    among([lastProjectId], projects),
    among(agentsProjectIds, projects),
    among(ownProjectIds, projects),
    projects,
  ];
  return (
    inName.sort((a, b) => b.name.length - a.name.length)[0] ??
    likely.find(({ length }) => length === 1)?.[0] ??
    here[0]
  );
}
