import { UserError } from "../base/errors.ts";
import type { CompanyEntry } from "./company-entry.ts";
import { listedTwice } from "./company-entry.ts";
import { type OpenCompany, openCompany, type Services } from "./open-company.ts";
import { patiently } from "./patiently.ts";

/**
 * Resolves when each company has been tried and at least one is open, so that a wrong setting
 * stops the start and a failing company does not. `late` holds those that are still being tried.
 */
export async function openCompanies(
  services: Services,
  entries: CompanyEntry[],
  signal: AbortSignal,
): Promise<{ open: OpenCompany[]; late: Promise<OpenCompany>[] }> {
  const open = new Map<CompanyEntry, OpenCompany>();

  async function openOnce(entry: CompanyEntry): Promise<OpenCompany> {
    const opened = await openCompany(services, entry);
    if ([...open.values()].some(({ ctx }) => ctx.company.id === opened.ctx.company.id)) {
      throw listedTwice(entry);
    }
    open.set(entry, opened);
    return opened;
  }

  await patiently("Paperclip or Slack", services.log, signal, async () => {
    const failures: unknown[] = [];
    for (const entry of entries) {
      await openOnce(entry).catch((error) => {
        if (error instanceof UserError) throw error;
        failures.push(error);
      });
    }
    if (open.size === 0) throw failures[0];
  });
  return {
    open: [...open.values()],
    late: entries
      .filter((entry) => !open.has(entry))
      .map((entry) => patiently(entry.settings.company, services.log, signal, () => openOnce(entry))),
  };
}
