import { UserError } from "../base/errors.ts";
import { loadSettings, type SettingsSource, settingsName } from "../config/load-settings.ts";
import type { CompanySettings } from "../config/settings.ts";
import { type SettingPath, settingError } from "../config/settings-file.ts";
import { isSlackRefusal } from "../slack/error.ts";

/** A company's settings, and where they stand in which file. */
export interface CompanyEntry {
  file: string;
  index: number;
  isOnlyCompany: boolean;
  settings: CompanySettings;
}

/** Runs a look-up, and names the setting if what it holds is wrong. */
export async function forSetting<T>(
  entry: CompanyEntry,
  path: SettingPath,
  lookUp: () => T | Promise<T>,
): Promise<T> {
  try {
    return await lookUp();
  } catch (error) {
    const where = ["companies", entry.index, ...path];
    if (error instanceof UserError) throw settingError(entry.file, where, error.message);
    if (!isSlackRefusal(error)) throw error;
    throw settingError(
      entry.file,
      where,
      `${error.message}. Give the Slack app the scopes in slack-manifest.json, and reinstall it.`,
    );
  }
}

export function listedTwice({ file, index }: CompanyEntry): UserError {
  return settingError(file, ["companies", index, "company"], "is listed twice. Keep one entry.");
}

export function loadCompanyEntries(source: SettingsSource): CompanyEntry[] {
  const { companies } = loadSettings(source);
  return companies.map((settings, index) => ({
    file: settingsName(source),
    index,
    isOnlyCompany: companies.length === 1,
    settings,
  }));
}
