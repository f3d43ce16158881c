import { visibleCompanies } from "../../app/connect.ts";
import { UserError } from "../../base/errors.ts";
import type { Named } from "../../config/company.ts";
import { cron } from "../../config/fields.ts";
import { pickNamed } from "../../config/pick-named.ts";
import { listAgents } from "../../paperclip/agents.ts";
import type { Paperclip } from "../../paperclip/client.ts";
import { listProjects } from "../../paperclip/companies.ts";
import { requireRights } from "../rights.ts";
import type { Session } from "./connect-paperclip.ts";
import { canAsk, done, pick, say } from "./dialogue.ts";
import type { InitOptions } from "./options.ts";

const WEEKLY = "0 9 * * 1";

/** Each as it goes into the settings. */
export interface Review {
  po?: string;
  project?: string;
  schedule: string;
}

/** Its name, unless that could mean another as well. */
function settingFor<T extends Named>(item: T, among: readonly T[]): string {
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
  if (canAsk) return;
  if (project && !po) throw new UserError("--project needs --po, the agent that reviews it.");
  if (schedule && !project) throw new UserError("--schedule needs --project and --po.");
}

export async function chooseReview(
  paperclip: Paperclip,
  companyId: string,
  flags: InitOptions,
): Promise<Review> {
  const schedule = flags.schedule ?? WEEKLY;
  const agents = await listAgents(paperclip, companyId);
  const po = await chooseOptional("agent", flags.po, agents, {
    message: "The PO: the agent whose proposals get cards",
    none: "None: only watch for stalls",
    isOffered: ({ status }) => status !== "terminated",
  });
  if (!po) return { schedule };
  const project = await chooseOptional("project", flags.project, await listProjects(paperclip, companyId), {
    message: `The project that it reviews${flags.schedule ? "" : " on Mondays at 9:00"}. Each review is a paid run.`,
    none: "None: no scheduled review",
    isOffered: ({ archivedAt }) => !archivedAt,
  });
  return { po, project, schedule };
}

async function chooseOptional<T extends Named>(
  noun: "agent" | "project",
  flag: string | undefined,
  items: readonly T[],
  { message, none, isOffered }: { message: string; none: string; isOffered: (item: T) => boolean },
): Promise<string | undefined> {
  if (flag) return settingFor(pickNamed(noun, flag, items), items);
  if (!canAsk) return undefined;
  const offered = items
    .filter(isOffered)
    .map((item) => ({ value: settingFor(item, items), label: item.name }));
  if (offered.length > 0) return pick(message, [...offered, { value: undefined, label: none }], "");
  say(`The company has no ${noun} yet. You can name one later, under "maintenance" in the settings.`);
  return undefined;
}
