import { z } from "zod";
import type { Paperclip } from "./client.ts";

const companySchema = z.object({
  id: z.string(),
  name: z.string(),
  issuePrefix: z.string(),
  status: z.string(),
});

export type PaperclipCompany = z.output<typeof companySchema>;

export function listCompanies(paperclip: Paperclip): Promise<PaperclipCompany[]> {
  return paperclip.get("/companies", z.array(companySchema));
}

export function getCompany(paperclip: Paperclip, companyId: string): Promise<PaperclipCompany> {
  return paperclip.get(`/companies/${companyId}`, companySchema);
}
