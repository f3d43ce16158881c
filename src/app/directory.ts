import { z } from "zod";
import { readState, writeState } from "../../db/company-state.ts";
import type { CompanyScope, Database } from "../../db/database.ts";
import { UserError } from "../base/errors.ts";
import { pickNamed } from "../config/pick-named.ts";
import { listAgents } from "../paperclip/agents.ts";
import type { Paperclip } from "../paperclip/client.ts";
import { listProjects, type PaperclipCompany } from "../paperclip/companies.ts";
import { PaperclipError } from "../paperclip/error.ts";
import { type CompanyEntry, forSetting } from "./company-entry.ts";
import { visibleCompanies } from "./connect.ts";

const named = z.object({ id: z.string(), name: z.string(), urlKey: z.string().optional() });
const directorySchema = named.extend({
  issuePrefix: z.string(),
  agents: z.array(named),
  projects: z.array(named),
});

/** The names in Paperclip that a company's settings can refer to. */
export type Directory = z.output<typeof directorySchema>;

/** `knownId` finds a company that has been renamed. */
export async function findCompany(
  entry: CompanyEntry,
  companies: PaperclipCompany[],
  knownId?: string,
): Promise<PaperclipCompany> {
  return (
    companies.find(({ id }) => id === knownId) ??
    forSetting(entry, ["company"], () => pickNamed("company", entry.settings.company, companies))
  );
}

export async function readDirectory(
  paperclip: Paperclip,
  entry: CompanyEntry,
  knownId?: string,
): Promise<Directory> {
  const company = await findCompany(entry, await visibleCompanies(paperclip), knownId);
  const [agents, projects] = await Promise.all([
    listAgents(paperclip, company.id),
    listProjects(paperclip, company.id),
  ]);
  return directorySchema.parse({ ...company, agents, projects });
}

/**
 * While Paperclip is down, refuses the key or has lost the company, the last start's directory stands
 * in, so that Kiki can still keep decisions and tell the leads. `failure` then says why.
 */
export async function currentOrLastDirectory(
  paperclip: Paperclip,
  db: Database,
  entry: CompanyEntry,
): Promise<{ directory: Directory; last?: Directory; failure?: Error }> {
  const last = await lastDirectory(db, paperclip.url, entry.settings.company);
  try {
    return { directory: await readDirectory(paperclip, entry, last?.id), last };
  } catch (failure) {
    if (!last || !(failure instanceof PaperclipError || failure instanceof UserError)) throw failure;
    return { directory: last, last, failure };
  }
}

export function lastDirectory(
  db: Database,
  paperclipUrl: string,
  nameInSettings: string,
): Promise<Directory | undefined> {
  return readState(scopeOf(db, paperclipUrl, nameInSettings), "directory", directorySchema);
}

export function saveDirectory(
  paperclip: Paperclip,
  db: Database,
  entry: CompanyEntry,
  directory: Directory,
): Promise<void> {
  return writeState(scopeOf(db, paperclip.url, entry.settings.company), "directory", directory);
}

/** It is read before the company's id is known, so the name in the settings stands for that. */
function scopeOf(db: Database, paperclipUrl: string, nameInSettings: string): CompanyScope {
  return { db, company: { id: `${paperclipUrl} ${nameInSettings}` } };
}
