import type { CompanyContext } from "../context.ts";
import { issueUrl } from "../paperclip/issues.ts";
import { link } from "./text.ts";

export function issueLink(ctx: CompanyContext, identifier: string): string {
  return link(issueUrl(ctx.paperclip, identifier), identifier);
}
