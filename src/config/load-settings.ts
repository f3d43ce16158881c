import { z } from "zod";
import { UserError } from "../base/errors.ts";
import { nearest } from "../base/text.ts";
import { readSettingsText } from "./read-text.ts";
import { readYaml } from "./read-yaml.ts";
import { type SettingPath, settingError } from "./setting-error.ts";
import { type Settings, settingsSchema } from "./settings.ts";

export function loadSettings(file: string): Settings {
  const text = readSettingsText(file);
  if (text === undefined) {
    throw new UserError(`${file}: there is no such file. Run "kiki init" to write it, or set KIKI_CONFIG.`);
  }
  return parseSettings(file, text);
}

export function parseSettings(file: string, text: string): Settings {
  const result = settingsSchema.safeParse(readYaml(file, text), { error: describe, reportInput: true });
  if (result.success) return result.data;
  // A misspelt key also shows as a missing one, and the misspelling is the more useful to hear of.
  const { issues } = result.error;
  const issue = issues.find(({ code }) => code === "unrecognized_keys") ?? issues[0];
  const path: SettingPath = issue?.path ?? [];
  const unknownKey = issue?.code === "unrecognized_keys" ? issue.keys.slice(0, 1) : [];
  throw settingError(file, [...path, ...unknownKey], issue?.message ?? "");
}

function describe(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.code === "unrecognized_keys" && issue.inst instanceof z.ZodObject) {
    const known = Object.keys(issue.inst.shape);
    const near = nearest(issue.keys[0] ?? "", known);
    return `is not a setting. ${near ? `Did you mean "${near}"?` : `Here you can set: ${known.join(", ")}.`}`;
  }
  if (issue.code !== "invalid_type") return undefined;
  if (issue.input === undefined) return "is missing. Add it; docs/settings.md has an example.";
  return issue.expected === "object"
    ? 'must hold settings, written as "key: value" on indented lines.'
    : "must be a single value. Put it in quotes if it holds a colon or brackets.";
}
