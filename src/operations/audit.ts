import { z } from "zod";
import { type AuditEntry, listAudit } from "../../db/audit.ts";
import { knownCompanies } from "../../db/company-state.ts";
import type { Database } from "../../db/database.ts";
import { terminalJson } from "../base/text.ts";
import { pickNamed } from "../config/pick-named.ts";
import { sections } from "../slack/blocks.ts";
import type { Subcommand } from "../slack/commands/subcommand.ts";
import { issuePrefixOf } from "../slack/commands/typed-text.ts";
import { issueLink } from "../slack/issue-link.ts";
import { dateTime, inline, mention } from "../slack/text.ts";

const ACTORS = new Map([
  ["kiki", "Kiki"],
  ["paperclip", "In Paperclip"],
]);

function line({ at, actor, detail }: AuditEntry): string {
  const who = /^[UW][A-Z0-9]+$/.test(actor) ? mention(actor) : (ACTORS.get(actor) ?? inline(actor));
  return `${dateTime(at)} · ${who} · ${inline(detail, 600)}`;
}

export const auditCommand: Subcommand = {
  name: "audit",
  takes: "ISSUE",
  summary: "Who decided what on an issue, and what Kiki did.",
  access: "read",
  shows: "in sight",
  about: (ctx, args) => ({ issueId: issuePrefixOf(args) === ctx.company.issuePrefix ? args : undefined }),
  async run({ ctx, args }) {
    const { id, issuePrefix } = ctx.company;
    if (issuePrefixOf(args) !== issuePrefix) return `Name one issue, as in \`/kiki audit ${issuePrefix}-7\`.`;
    const issue = issueLink(ctx, args);
    const entries = await listAudit(ctx.db, { companyId: id, issue: args });
    if (entries.length === 0) return `Kiki has no record of anything on ${issue}.`;
    const heading = `*Audit trail of ${issue}*, newest first`;
    return { text: heading, blocks: sections([heading, ...entries.map(line)]) };
  },
};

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
