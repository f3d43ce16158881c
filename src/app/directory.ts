import { z } from "zod";
import { readState, writeState } from "../../db/company-state.ts";
import type { Database } from "../../db/database.ts";
import { pickNamed } from "../config/pick-named.ts";
import { listAgents } from "../paperclip/agents.ts";
import type { Paperclip } from "../paperclip/client.ts";
import { listProjects } from "../paperclip/companies.ts";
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

export async function readDirectory(paperclip: Paperclip, entry: CompanyEntry): Promise<Directory> {
  const companies = await visibleCompanies(paperclip);
  const company = await forSetting(entry, ["company"], () =>
    pickNamed("company", entry.settings.company, companies),
  );
  const [agents, projects] = await Promise.all([
    listAgents(paperclip, company.id),
    listProjects(paperclip, company.id),
  ]);
  return directorySchema.parse({ ...company, agents, projects });
}

/**
 * While Paperclip is down, the last start's directory stands in, so that Kiki can still keep
 * decisions and tell the leads. `outage` is then the failure.
 */
export async function currentOrLastDirectory(
  paperclip: Paperclip,
  db: Database,
  entry: CompanyEntry,
): Promise<{ directory: Directory; outage?: PaperclipError }> {
  // The company's id is not known yet, so the name in the settings stands for it.
  const scope = { db, company: { id: `${paperclip.url} ${entry.settings.company}` } };
  try {
    const directory = await readDirectory(paperclip, entry);
    await writeState(scope, "directory", directory);
    return { directory };
  } catch (error) {
    if (!(error instanceof PaperclipError)) throw error;
    const directory = await readState(scope, "directory", directorySchema);
    if (!directory) throw error;
    return { directory, outage: error };
  }
}
