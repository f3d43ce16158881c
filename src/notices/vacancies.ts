import { andList, sentences } from "../base/text.ts";
import type { CompanyContext } from "../context.ts";
import type { Lineup, RosterEntry } from "../slack/roster.ts";
import { inline, mention } from "../slack/text.ts";
import { tellNews } from "./notices.ts";

/** Tells the leads once of each person or group in the settings that now stands for nobody. */
export async function reportVacancies(
  ctx: CompanyContext,
  lineup: Lineup,
  reported: string[],
): Promise<void> {
  for (const id of vacantIds(lineup).filter((id) => !reported.includes(id))) {
    const places = lineup.vacant.filter(({ entry }) => idOf(entry) === id);
    const parts = places.flatMap(({ part }) => (part === "owners" ? [] : part));
    const emptied = parts.filter((part) => lineup[part].length === 0);
    const owned = (lineup.projects ?? []).filter((one) =>
      places.some(({ projectId }) => projectId === one.id),
    );
    const orphans = owned.filter(({ owners }) => owners.length === 0).map(({ name }) => inline(name));
    const roles = [
      ...(parts.length > 0 ? [`the ${andList(parts)} of ${inline(ctx.company.name)}`] : []),
      ...owned.map(({ name }) => `the owners of ${inline(name)}`),
    ];
    const [{ entry }] = places as [Lineup["vacant"][number]];
    const what =
      "userId" in entry
        ? `${mention(id)} is no longer a full member of this workspace`
        : `The group ${inline(entry.name ?? id)} has been deleted, or has no full member left`;
    const words = sentences(
      `*${what}*, but is among ${andList(roles)}.`,
      emptied.length > 0 && `That leaves no ${emptied.join(" and no ")}.`,
      orphans.length > 0 && `The leads and approvers now get what needs a person in ${andList(orphans)}.`,
      emptied.length + orphans.length === 0 && "Kiki goes on with the others.",
      "Ask whoever runs Kiki to correct `kiki.yaml` and restart it.",
    );
    // With the day in its key, it is told again if the place is filled and then falls vacant anew.
    const key = `vacant:${id}:${ctx.now().toISOString().slice(0, 10)}`;
    await tellNews(ctx, key, words, { priority: emptied.length + orphans.length > 0 ? "high" : "low" });
  }
}

export function vacantIds({ vacant }: Lineup): string[] {
  return [...new Set(vacant.map(({ entry }) => idOf(entry)))];
}

function idOf(entry: RosterEntry): string {
  return "userId" in entry ? entry.userId : entry.groupId;
}
