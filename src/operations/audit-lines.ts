import { z } from "zod";
import { listAudit } from "../../db/audit.ts";
import { knownCompanies } from "../../db/company-state.ts";
import type { Database } from "../../db/database.ts";
import { terminalJson } from "../base/text.ts";
import { pickNamed } from "../config/pick-named.ts";

export const auditFilterSchema = z.object({
  company: z.string().optional(),
  issue: z.string().optional(),
  since: z.iso.datetime().optional(),
});

/** The audit trail as JSON lines, oldest first. */
export async function auditLines(
  db: Database,
  filter: z.output<typeof auditFilterSchema>,
): Promise<string[]> {
  const companies = await knownCompanies(db);
  const entries = await listAudit(db, {
    companyId: filter.company && pickNamed("company", filter.company, companies).id,
    issue: filter.issue,
    since: filter.since ? new Date(filter.since) : undefined,
  });
  return entries.reverse().map(({ at, companyId, issue, actor, action, detail }) => {
    const company = companies.find(({ id }) => id === companyId)?.name ?? null;
    return terminalJson({ at, company, companyId, issue, actor, action, detail });
  });
}
