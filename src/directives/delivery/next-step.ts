import type { Delivery } from "../../../db/directives/deliveries.ts";
import { DAY } from "../../base/time.ts";

export const RESTORES_PER_DAY = 3;

export type Step =
  | { kind: "leave"; status: "written" | "nothing_to_say" | "contested" }
  | { kind: "write" | "restore" | "remove" };

export function recentRestores(restores: readonly number[], now: Date): number[] {
  return restores.filter((at) => now.getTime() - at < DAY);
}

/** `holds` is what the file's block says now; `written` is what Kiki last saw it say. */
export function nextStep(
  { wanted, holds }: { wanted: string; holds: string | undefined },
  { written, restores }: Pick<Delivery, "written" | "restores">,
  now: Date,
): Step {
  if (wanted === "") {
    // A block that Kiki has no record of may be all that is left of a lost profile.
    return holds !== undefined && written !== null
      ? { kind: "remove" }
      : { kind: "leave", status: "nothing_to_say" };
  }
  if (holds === wanted) return { kind: "leave", status: "written" };
  if (written !== wanted) return { kind: "write" };
  const isWar = recentRestores(restores, now).length >= RESTORES_PER_DAY;
  return isWar ? { kind: "leave", status: "contested" } : { kind: "restore" };
}
