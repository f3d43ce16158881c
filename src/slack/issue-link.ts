import type { CompanyContext } from "../context.ts";
import { issueUrl } from "../paperclip/issues.ts";
import { inline, link } from "./text.ts";

export function issueLink(ctx: CompanyContext, identifier: string): string {
  return link(issueUrl(ctx.paperclip, identifier), identifier);
}

export function issueHeading(ctx: CompanyContext, issue: { identifier: string; title: string }): string {
  return `*${issueLink(ctx, issue.identifier)}* ${inline(issue.title, 100)}`;
}
