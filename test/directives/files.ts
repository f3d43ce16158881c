import { readFileSync } from "node:fs";
import type { Company } from "../sandbox/paperclip/company.ts";

export const OWN_WORDS =
  "\uFEFF# Builder\r\n\r\nKeep 技術 notes, and a literal \\n.  \r\nNo final line break";

/** A `claude_local` agent with instructions of its own. `read` goes to the disk, past Paperclip and Kiki. */
export async function hire(company: Company, name: string, fields: Record<string, unknown> = {}) {
  const instructionsBundle = { files: { "AGENTS.md": OWN_WORDS, "TOOLS.md": "Other words" } };
  const agent = await company.createAgent({
    name,
    adapter: "claude_local",
    script: "finish",
    instructionsBundle,
    ...fields,
  });
  const route = `/agents/${agent.id}/instructions-bundle`;
  const path: string = (await company.request("GET", route)).resolvedEntryPath;
  return {
    ...agent,
    path,
    read: () => readFileSync(path, "utf8"),
    overwrite: (content: string) => company.request("PUT", `${route}/file`, { path: "AGENTS.md", content }),
  };
}
