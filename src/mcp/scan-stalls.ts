import { existsSync } from "node:fs";
import { loadCompanyEntries } from "../app/company-entry.ts";
import { logFor, paperclipFor, visibleCompanies } from "../app/connect.ts";
import { loadEnvironment } from "../config/environment.ts";
import { pickNamed } from "../config/pick-named.ts";
import { reaperSettings } from "../config/reaper-settings.ts";
import { emptyScan, type Scan, scanCompanies } from "../reaper/scan.ts";

/** The configured companies, each by its own thresholds. Without settings, all of them, as `kiki scan` does. */
export async function scanStalls(typed: string | undefined): Promise<Scan> {
  const env = loadEnvironment();
  const paperclip = paperclipFor(env, logFor(env));
  const visible = await visibleCompanies(paperclip);
  const watched = existsSync(env.KIKI_CONFIG)
    ? loadCompanyEntries(env.KIKI_CONFIG).map(({ settings }) => ({
        ...pickNamed("company", settings.company, visible),
        policy: settings.reaper,
      }))
    : visible
        .filter(({ status }) => status !== "archived")
        .map((company) => ({ ...company, policy: reaperSettings.parse({}) }));

  const scan = emptyScan();
  for (const company of typed === undefined ? watched : [pickNamed("company", typed, watched)])
    await scanCompanies({ paperclip, policy: company.policy, now: paperclip.now }, [company], scan);
  return scan;
}
