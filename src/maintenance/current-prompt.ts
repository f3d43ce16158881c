import { rejectedProposals, undecidedProposals } from "../../db/proposal-lists.ts";
import type { Proposal } from "../../db/proposals.ts";
import type { MaintenanceEntry } from "../config/company.ts";
import type { CompanyContext } from "../context.ts";
import { listProjects } from "../paperclip/projects.ts";
import { promptFor } from "./prompt.ts";

/** What a review that began now would be sent. */
export async function currentPrompt(ctx: CompanyContext, entry: MaintenanceEntry): Promise<string> {
  const projects = await listProjects(ctx.paperclip, ctx.company.id);
  const workspace = projects.find(({ id }) => id === entry.project.id)?.primaryWorkspace;
  const ofProject = (proposals: Proposal[]): Proposal[] =>
    proposals.filter(({ projectId }) => projectId === entry.project.id).reverse();
  return promptFor({
    entry,
    workspace: workspace?.cwd ?? workspace?.repoUrl ?? undefined,
    open: ofProject(await undecidedProposals(ctx)).filter(({ place }) => place !== "repeat"),
    rejected: ofProject(await rejectedProposals(ctx)),
  });
}
