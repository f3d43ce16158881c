import { loadCompanyEntries } from "../app/company-entry.ts";
import { logFor, paperclipFor, visibleCompanies } from "../app/connect.ts";
import { findCompany } from "../app/directory.ts";
import { rememberedOf } from "../app/socket/inspect.ts";
import { UserError } from "../base/errors.ts";
import { type Environment, loadEnvironment } from "../config/environment.ts";
import { hasSettings } from "../config/load-settings.ts";
import { pickConfigured } from "../config/pick-named.ts";
import { type ReaperPolicy, reaperSettings } from "../config/reaper-settings.ts";
import type { PaperclipCompany } from "../paperclip/companies.ts";
import { emptyScan, type Scan, scanCompanies } from "../reaper/scan.ts";

interface Watched extends PaperclipCompany {
  nameInSettings: string;
  policy: ReaperPolicy;
  snoozes?: Map<string, Date>;
}

/** The configured companies, as the bot sees them. Without settings, all of them, as `kiki scan` does. */
export async function scanStalls(typed: string | undefined): Promise<Scan> {
  const env = loadEnvironment();
  const paperclip = paperclipFor(env, logFor(env));
  const visible = await visibleCompanies(paperclip);
  const scan = emptyScan();
  const watched: Watched[] = hasSettings(env)
    ? await configuredAmong(env, visible, scan)
    : visible
        .filter(({ status }) => status !== "archived")
        .map((company) => ({ ...company, nameInSettings: company.id, policy: reaperSettings.parse({}) }));
  for (const { policy, snoozes, ...company } of typed === undefined
    ? watched
    : [pickConfigured(typed, watched)])
    await scanCompanies({ paperclip, policy, snoozes, now: paperclip.now }, [company], scan);
  return scan;
}

async function configuredAmong(
  env: Environment,
  visible: PaperclipCompany[],
  scan: Scan,
): Promise<Watched[]> {
  const entries = loadCompanyEntries(env);
  const remembered = await rememberedOf(env, entries).catch((error) => {
    if (!(error instanceof UserError)) throw error;
    scan.problems.push({ where: "Kiki's database", why: `${error.message} Snoozed stalls are listed too.` });
    return undefined;
  });
  return Promise.all(
    entries.map(async (entry) => {
      const { company: nameInSettings, reaper: policy } = entry.settings;
      const { companyId, snoozes } = remembered?.get(nameInSettings) ?? {};
      return {
        ...(await findCompany(entry, visible, companyId)),
        nameInSettings,
        policy,
        snoozes: new Map(snoozes),
      };
    }),
  );
}
