import { pathToFileURL } from "node:url";
import { parse } from "dotenv";
import { stringify } from "yaml";
import { packageFile } from "../../base/package-file.ts";
import { oneLine } from "../../base/text.ts";
import type { Variables } from "../../config/environment.ts";
import type { Review } from "./choose-in-paperclip.ts";
import type { Lead } from "./choose-in-slack.ts";
import type { ProjectAnswers } from "./choose-projects.ts";

interface Answers extends Review {
  company: string;
  channel: string;
  leads: Lead[];
  homes?: ProjectAnswers[];
}

function quoted(text: string): string {
  return stringify(text, { defaultStringType: "QUOTE_DOUBLE", doubleQuotedAsJSON: true }).trimEnd();
}

function reviewLines({ po, projects, schedule }: Review): string[] {
  if (po && projects.length > 0) {
    return [
      "# The PO reviews each project on its schedule, in the first lead's time zone. Its proposals get cards.",
      "maintenance:",
      ...projects.flatMap((project) => [
        `  - project: ${quoted(project)}`,
        `    agent: ${quoted(po)}`,
        `    schedule: ${quoted(schedule)}`,
      ]),
    ];
  }
  return [
    ...(po ? ["proposals:", `  from: [${quoted(po)}] # whose unassigned backlog issues get cards`] : []),
    "# To have a PO review a project, and propose work:",
    "# maintenance:",
    `#   - { project: Website, agent: Product Owner, schedule: ${quoted(schedule)} }`,
  ];
}

function personLine({ entry, name }: Lead): string {
  return `  - ${quoted(entry)}${name ? ` # ${oneLine(name, 60)}` : ""}`;
}

function projectLines(homes: ProjectAnswers[]): string[] {
  if (homes.length === 0) return [];
  return [
    "projects: # owners get a project's notices, and decide and steer within it",
    ...homes.flatMap(({ project, channel, owners }) => [
      `  - project: ${quoted(project)}`,
      ...(channel ? [`    channel: ${quoted(`#${channel}`)}`] : []),
      ...(owners.length > 0 ? ["    owners:", ...owners.map((owner) => `    ${personLine(owner)}`)] : []),
    ]),
  ];
}

export function settingsText(answers: Answers): string {
  const entry = [
    `channel: ${quoted(`#${answers.channel}`)} # for cards and notices`,
    "leads: # decide on proposals and hear of stalls: Slack ids, emails or @groups",
    ...answers.leads.map(personLine),
    ...projectLines(answers.homes ?? []),
    ...reviewLines(answers),
    '# deputies: ["@on-call"] # hear of what no lead takes within an hour',
    "# reaper:",
    "#   silentAfter: 30m # silence before a nudge",
    "#   limit: 3 # nudges before the leads hear of it",
    "# signals: false # learn nothing from Slack",
  ];
  return [
    `# yaml-language-server: $schema=${pathToFileURL(packageFile("kiki.schema.json"))}`,
    `# Every setting is in ${packageFile("docs/settings.md")}`,
    "companies:",
    `  - company: ${quoted(answers.company)}`,
    ...entry.map((line) => `    ${line}`),
    "",
  ].join("\n");
}

/** The variables that would lose the value they have in `text`. */
export function overwritten(text: string, variables: Variables): string[] {
  const present = parse(text);
  return Object.keys(variables).filter((name) => present[name] && present[name] !== variables[name]);
}

/** One line for each that is set, which dotenv, Compose and a shell read alike. */
export function variableLines(variables: Variables): string[] {
  return Object.entries(variables).flatMap(([name, value]) => {
    if (value === undefined) return [];
    // Only JSON and addresses can hold a quote or a line break, and each has a way around it.
    const safe = value.replaceAll("'", value.startsWith("{") ? "\\u0027" : "%27").replace(/\r?\n/g, " ");
    return `${name}=${/^[\w./:-]+$/.test(safe) ? safe : `'${safe}'`}`;
  });
}

/** Sets these variables, removes those that are undefined, and keeps every other line. */
export function withVariables(text: string, variables: Variables): string {
  const present = parse(text);
  const changed = Object.keys(variables).filter((name) => present[name] !== variables[name]);
  const kept = (text ? text.trimEnd().split(/\r?\n/) : []).filter(
    (line) => !changed.includes(/^\s*(?:export\s+)?(\w+)\s*[=:]/.exec(line)?.[1] ?? ""),
  );
  const added = variableLines(Object.fromEntries(changed.map((name) => [name, variables[name]])));
  return [...kept, ...added, ""].join(text.includes("\r\n") ? "\r\n" : "\n");
}
