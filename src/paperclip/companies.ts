import { z } from "zod";
import type { Paperclip } from "./client.ts";
import { ifReadable, instant, orNull } from "./fields.ts";

const companySchema = z.object({
  id: z.string(),
  name: z.string(),
  issuePrefix: z.string(),
  status: z.string(),
  pauseReason: z.string().nullish(),
});

export type PaperclipCompany = z.output<typeof companySchema>;

export function listCompanies(paperclip: Paperclip): Promise<PaperclipCompany[]> {
  return paperclip.get("/companies", z.array(companySchema));
}

export function getCompany(paperclip: Paperclip, companyId: string): Promise<PaperclipCompany> {
  return paperclip.get(`/companies/${companyId}`, companySchema);
}

const projectSchema = z.object({
  id: z.string(),
  name: z.string().catch(""),
  urlKey: z.string().optional().catch(undefined),
  visibility: z.string().optional(),
  /** The project's own agent. */
  leadAgentId: orNull(z.string()),
  pausedAt: orNull(instant),
  pauseReason: z.string().nullish(),
  archivedAt: orNull(instant),
  primaryWorkspace: ifReadable(
    z.object({ id: z.string(), cwd: orNull(z.string()), repoUrl: orNull(z.string()) }),
  ),
});
const projectsSchema = z
  .array(projectSchema)
  .transform((projects) => projects.filter(({ visibility = "open" }) => visibility === "open"));

export type Project = z.output<typeof projectSchema>;

/** Without those that are private. */
export function listProjects(paperclip: Paperclip, companyId: string): Promise<readonly Project[]> {
  return paperclip.getCached(`/companies/${companyId}/projects`, projectsSchema);
}
