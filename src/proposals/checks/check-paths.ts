import type { Proposal } from "../../../db/proposals.ts";
import type { NamedPath } from "../../../db/schema/proposals.ts";
import type { CompanyContext } from "../../context.ts";
import { PaperclipError } from "../../paperclip/error.ts";
import { listProjects } from "../../paperclip/projects.ts";
import { lookUpPaths, type PathAnswer } from "../../paperclip/workspace-paths.ts";

/** Ten calls, of the 60 a minute that Paperclip allows for an issue. */
const MOST_PATHS = 1000;

/** Asks Paperclip about the paths. If it gives no answer, they stay unasked, and are tried again later. */
export async function checkPaths(ctx: CompanyContext, proposal: Proposal): Promise<NamedPath[]> {
  const { paths } = proposal;
  if (!paths.some(({ result }) => result === "unasked")) return paths;
  try {
    const answerFor = await ask(ctx, proposal);
    return paths.map(({ path }) => ({ path, result: answerFor(path) ?? "not_checkable" }));
  } catch (err) {
    if (!(err instanceof PaperclipError)) throw err;
    ctx.log.warn({ err, issue: proposal.identifier }, "A proposal's paths could not be checked");
    return err.outcome === "refused" ? paths.map(({ path }) => ({ path, result: "not_checkable" })) : paths;
  }
}

async function ask(
  ctx: CompanyContext,
  { issueId, projectId, paths }: Proposal,
): Promise<(path: string) => PathAnswer | undefined> {
  const projects = await listProjects(ctx.paperclip, ctx.company.id);
  const workspace = projects.find(({ id }) => id === projectId)?.primaryWorkspace;
  if (!projectId || !workspace) return () => undefined;
  const root = `${workspace.cwd?.replace(/\/$/, "")}/`;
  const relative = (path: string): string =>
    (path.startsWith(root) ? path.slice(root.length) : path).replace(/\/$/, "");
  // A pattern names no single file, and Paperclip would answer for "/etc/hosts" as "hosts".
  const askable = paths
    .map(({ path }) => relative(path))
    .filter((path) => /^(?![/~]|\.\.\/|\w:)[^*?{}]+$/.test(path));
  const target = { projectId, workspaceId: workspace.id };
  const answers = await lookUpPaths(ctx.paperclip, issueId, target, askable.slice(0, MOST_PATHS));
  return (path) => answers.get(relative(path));
}

export function countMissing({ paths }: Proposal): number {
  return paths.filter(({ result }) => result === "missing").length;
}
