import { type AuditEntry, listAudit } from "../../db/audit.ts";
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
