import type { Paperclip } from "./client.ts";

/** Where people open one of a company's pages, such as `costs` or `agents/ID`. */
export function pageUrl(
  { publicUrl }: Pick<Paperclip, "publicUrl">,
  issuePrefix: string,
  page: string,
): string {
  return `${publicUrl}/${encodeURIComponent(issuePrefix)}/${page}`;
}
