import { visibleCompanies } from "../../app/connect.ts";
import { UserError } from "../../base/errors.ts";
import type { Named } from "../../config/company.ts";
import { cron } from "../../config/fields.ts";
import { pickNamed } from "../../config/pick-named.ts";
import { type Agent, listAgents } from "../../paperclip/agents.ts";
import type { Paperclip } from "../../paperclip/client.ts";
import { listProjects } from "../../paperclip/companies.ts";
import { requireRights } from "../requirements.ts";
import type { Session } from "./connect-paperclip.ts";
import { type Choice, canAsk, done, pick, pickSeveral, say, warn } from "./dialogue.ts";
import type { InitOptions } from "./init.ts";

const WEEKLY = "0 9 * * 1";

/** Each as it goes into the settings. */
export interface Review {
  po?: string;
  projects: string[];
  schedule: string;
}

/** Its name, unless that could mean another as well. */
export function settingFor<T extends Named>(item: T, among: readonly T[]): string {
  try {
    return pickNamed("", item.name.trim(), among).id === item.id ? item.name.trim() : item.id;
  } catch {
    return item.id;
  }
}

export async function chooseCompany(
  { paperclip, access }: Session,
  flag: string | undefined,
): Promise<{ id: string; setting: string }> {
  const all = await visibleCompanies(paperclip);
  const live = all.filter(({ status }) => status !== "archived");
  if (live.length === 0)
    throw new UserError("Kiki sees no company in Paperclip. Create one, or ask to be added to one.");
  const only = live.length === 1 ? live[0] : undefined;
  const choices = live.map((value) => ({ value, label: value.name, hint: value.issuePrefix }));
  const company = flag
    ? pickNamed("company", flag, all)
    : (only ?? (await pick("The company", choices, "--company")));
  requireRights(access, company);
  if (flag || only) done(`Company: ${company.name}`);
  return { id: company.id, setting: settingFor(company, all) };
}

export function checkReviewFlags({ po, project, schedule }: InitOptions): void {
  const problem = cron.optional().safeParse(schedule).error?.issues[0]?.message;
  if (problem) throw new UserError(`--schedule: ${problem}`);
  if (canAsk()) return;
  if (project && !po) throw new UserError("--project needs --po, the agent that reviews it.");
  if (schedule && !project) throw new UserError("--schedule needs --project and --po.");
}

export async function chooseReview(
  paperclip: Paperclip,
  companyId: string,
  flags: InitOptions,
): Promise<Review> {
  const schedule = flags.schedule ?? WEEKLY;
  const po = await choosePo(await listAgents(paperclip, companyId), flags.po);
  const projects = po ? await chooseProjects(await listProjects(paperclip, companyId), flags) : [];
  return { po, projects, schedule };
}

function isLikelyPo({ name, title, role }: Agent): boolean {
  return role === "pm" || /\b(?:product|po|pm)\b/i.test(`${name} ${title ?? ""}`);
}

async function choosePo(agents: readonly Agent[], flag: string | undefined): Promise<string | undefined> {
  if (flag) return settingFor(pickNamed("agent", flag, agents), agents);
  if (!canAsk()) return undefined;
  const live = agents.filter(({ status }) => status !== "terminated");
  if (live.length === 0) return void say(nameOneLater("agent"));
  const choiceOf = (agent: Agent): Choice<string | undefined> => ({
    value: settingFor(agent, agents),
    label: agent.name,
    hint: agent.title ?? undefined,
  });
  // Enter takes the first, which must not be an agent that only happens to be listed first.
  const choices = [
    ...live.filter(isLikelyPo).map(choiceOf),
    { value: undefined, label: "None: only watch for stalls" },
    ...live.filter((agent) => !isLikelyPo(agent)).map(choiceOf),
  ];
  return pick("The PO: the agent whose proposals get cards", choices, "--po");
}

async function chooseProjects(
  projects: Awaited<ReturnType<typeof listProjects>>,
  flags: InitOptions,
): Promise<string[]> {
  if (flags.project) {
    const isName = (typed: string): boolean =>
      projects.some(({ name }) => name.toLowerCase() === typed.toLowerCase());
    const typed = flags.project.flatMap((one) =>
      isName(one) ? one : one.split(",").filter((part) => part.trim()),
    );
    return [...new Set(typed.map((name) => settingFor(pickNamed("project", name, projects), projects)))];
  }
  if (!canAsk()) return [];
  const choices = projects
    .filter(({ archivedAt }) => !archivedAt)
    .map((project) => ({ value: settingFor(project, projects), label: project.name }));
  if (choices.length === 0) {
    say(nameOneLater("project"));
    return [];
  }
  const message = `The projects that it reviews${flags.schedule ? "" : " on Mondays at 9:00"}. Each review is a paid run.`;
  for (;;) {
    const chosen = await pickSeveral(
      message,
      [...choices, { value: "", label: "None: no scheduled review" }],
      "--project",
    );
    if (!chosen.includes("") || chosen.length === 1) return chosen.filter(Boolean);
    warn('Choose projects or "None", not both.');
  }
}

function nameOneLater(noun: string): string {
  return `The company has no ${noun} yet. You can name one later, under "maintenance" in the settings.`;
}
