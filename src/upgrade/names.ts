import { earlierRun } from "../../db/company-state.ts";
import type { CompanyScope } from "../../db/database.ts";
import type { Named } from "../config/company.ts";
import { matchesOf } from "../config/pick-named.ts";
import type { LostName } from "../operations/start-notices.ts";

/** What a name meant at the last start: null if it worked and its id is unknown, undefined if it cannot have worked. */
export type FormerId = (kind: LostName["kind"], typed: string) => string | null | undefined;

/** Format 1 stored no ids by name. This goes by the other traces of its last start, if there was one. */
export async function idsInFormat1(
  scope: CompanyScope,
  { leads, approvers }: { leads: string[]; approvers: string[] },
  directory?: { agents: Named[]; projects: Named[] },
): Promise<FormerId | undefined> {
  const run = await earlierRun(scope);
  if (!run) return undefined;
  return (kind, typed) => {
    if (kind === "channel") return run.channelId;
    if (kind === "agent" || kind === "project") return matchesOf(typed, directory?.[`${kind}s`] ?? [])[0]?.id;
    // It had no deputies.
    return kind === "person" && ![...leads, ...approvers].includes(typed) ? undefined : null;
  };
}
