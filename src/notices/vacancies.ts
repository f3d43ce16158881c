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
    const parts = places.map(({ part }) => part);
    const emptied = parts.filter((part) => lineup[part].length === 0);
    const [{ entry }] = places as [Lineup["vacant"][number]];
    const what =
      "userId" in entry
        ? `${mention(id)} is no longer a full member of this workspace`
        : `The group ${inline(entry.name ?? id)} has been deleted, or has no full member left`;
    const words = sentences(
      `*${what}*, but is among the ${andList(parts)} of ${inline(ctx.company.name)}.`,
      emptied.length > 0 ? `That leaves no ${emptied.join(" and no ")}.` : "Kiki goes on with the others.",
      "Ask whoever runs Kiki to correct `kiki.yaml` and restart it.",
    );
    // With the day in its key, it is told again if the place is filled and then falls vacant anew.
    const key = `vacant:${id}:${ctx.now().toISOString().slice(0, 10)}`;
    await tellNews(ctx, key, words, { priority: emptied.length > 0 ? "high" : "low" });
  }
}

export function vacantIds({ vacant }: Lineup): string[] {
  return [...new Set(vacant.map(({ entry }) => idOf(entry)))];
}

function idOf(entry: RosterEntry): string {
  return "userId" in entry ? entry.userId : entry.groupId;
}
