import { readFileSync, statSync } from "node:fs";
import { z } from "zod";
import { errorText, UserError } from "../base/errors.ts";

export type SettingPath = readonly PropertyKey[];

export function settingError(file: string, path: SettingPath, problem: string): UserError {
  return new UserError(`${file}: ${path.length > 0 ? `${z.core.toDotPath([...path])}: ` : ""}${problem}`);
}

const MOST_BYTES = 256 * 1024;

/** A settings file's text, or undefined if there is no such file. */
export function readSettingsText(file: string): string | undefined {
  const bytes = readBytes(file);
  if (!bytes) return undefined;
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    throw new UserError(`${file}: is not UTF-8 text. Save it with the encoding UTF-8.`);
  }
}

function readBytes(file: string): Buffer | undefined {
  try {
    const stats = statSync(file, { throwIfNoEntry: false });
    if (stats && stats.size > MOST_BYTES) throw new Error("it is over the limit of 256 kB");
    return stats && readFileSync(file);
  } catch (error) {
    throw new UserError(`${file}: cannot be read: ${errorText(error)}.`);
  }
}
