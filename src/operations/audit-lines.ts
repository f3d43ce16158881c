import { z } from "zod";
import { listAudit } from "../../db/audit.ts";
import type { Database } from "../../db/database.ts";
import { knownCompanies } from "../../db/known-companies.ts";
import { pickNamed } from "../config/pick-named.ts";

export const auditFilterSchema = z.object({
  company: z.string().optional(),
  issue: z.string().optional(),
  since: z.iso.datetime().optional(),
});

// JSON lets these through, and a terminal or a reader of lines would act on them.
const UNSAFE = /[\u007f-\u009f\u2028-\u202e\u2066-\u2069]/g;

/** The audit trail as JSON lines, oldest first. */
export async function auditLines(
  db: Database,
  filter: z.output<typeof auditFilterSchema>,
): Promise<string[]> {
  const companies = await knownCompanies(db);
  const entries = await listAudit(db, {
    companyId: filter.company && pickNamed("company", filter.company, companies, (c) => c.issuePrefix).id,
    issue: filter.issue,
    since: filter.since ? new Date(filter.since) : undefined,
  });
  return entries.reverse().map(({ at, companyId, issue, actor, action, detail }) => {
    const company = companies.find(({ id }) => id === companyId)?.name ?? null;
    return JSON.stringify({ at, company, companyId, issue, actor, action, detail }).replace(
      UNSAFE,
      (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
    );
  });
}
