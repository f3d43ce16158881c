import { z } from "zod";
import { UserError } from "../base/errors.ts";

export type SettingPath = readonly PropertyKey[];

export function settingError(file: string, path: SettingPath, problem: string): UserError {
  return new UserError(`${file}: ${path.length > 0 ? `${z.core.toDotPath([...path])}: ` : ""}${problem}`);
}
