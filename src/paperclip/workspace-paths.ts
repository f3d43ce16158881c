import { z } from "zod";
import type { Paperclip } from "./client.ts";

export type PathAnswer = "found" | "missing" | "not_checkable";

const PATHS_PER_CALL = 100;
/** Paperclip would not show these, and had to find them to say so. */
const EXISTS = new Set(["not_regular_file", "too_large", "unsupported_content"]);

const availabilitySchema = z.object({
  results: z.array(
    z.object({
      query: z.object({ path: z.string() }),
      openable: z.boolean(),
      unavailableReason: z.string().nullish(),
    }),
  ),
});

/** Answers by path. Give normalised, relative paths: Paperclip rewrites others, and merges equal ones. */
export async function lookUpPaths(
  paperclip: Paperclip,
  issueId: string,
  workspace: { projectId: string; workspaceId: string },
  paths: string[],
): Promise<Map<string, PathAnswer>> {
  const answers = new Map<string, PathAnswer>();
  for (let first = 0; first < paths.length; first += PATHS_PER_CALL) {
    const queries = paths.slice(first, first + PATHS_PER_CALL).map((path) => ({ path, ...workspace }));
    const route = `/issues/${issueId}/file-resources/availability`;
    const { results } = await paperclip.send("POST", route, { queries }, availabilitySchema);
    for (const { query, openable, unavailableReason } of results) {
      if (openable || EXISTS.has(unavailableReason ?? "")) answers.set(query.path, "found");
      else answers.set(query.path, unavailableReason === "not_found" ? "missing" : "not_checkable");
    }
  }
  return answers;
}
