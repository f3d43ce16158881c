import type { Files } from "../files.ts";
import { refuse } from "../refusal.ts";
import type { SocketMode } from "../socket-mode.ts";
import type { Views } from "../views.ts";
import type { Workspace } from "../workspace.ts";
import type { Scheduled } from "./scheduled.ts";

export type Args = Record<string, string | undefined>;

export interface Method {
  /** Left out where none is needed, or where it depends on the kind of channel. */
  scope?: string;
  perMinute: number;
  run(
    args: Args,
    slack: { workspace: Workspace; views: Views; sockets: SocketMode; scheduled: Scheduled; files: Files },
  ): object;
}

export const perMinute = { tier2: 20, tier3: 50, tier4: 100 };

export function isOn(flag: string | undefined): boolean {
  return flag === "true" || flag === "1";
}

export function json(text: string | undefined, errorCode: string): unknown {
  try {
    return JSON.parse(text ?? "");
  } catch {
    return refuse(errorCode);
  }
}

/** A JSON body, as the form fields that mean the same. */
export function argsOf(body: unknown): Args {
  const fields = Object.entries(body ?? {});
  return Object.fromEntries(
    fields.map(([key, value]) => [key, typeof value === "string" ? value : JSON.stringify(value)]),
  );
}
