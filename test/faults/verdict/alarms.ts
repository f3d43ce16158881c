import { setTimeout as sleep } from "node:timers/promises";
import type { Person } from "../../sandbox/slack/index.ts";
import type { Stage } from "../stage.ts";

/** One lead's "Kiki has been missing since", which Slack holds ready. */
export interface Alarms {
  scheduled: number;
  /** The most that were scheduled at one time. */
  most: number;
  /** The alarms that went off and Kiki's words that it is back, in their order. */
  heard: ("missing" | "back")[];
}

function scheduledFor({ slack }: Stage, lead: Person): number {
  return slack.scheduled.pending.filter(({ channel }) => channel.members.has(lead.id)).length;
}

/** Notes the most alarms that each lead had at one time, by the lead's id. */
export async function watchAlarms(stage: Stage, most: Map<string, number>, over: AbortSignal): Promise<void> {
  while (!over.aborted) {
    for (const lead of stage.leads)
      most.set(lead.id, Math.max(most.get(lead.id) ?? 0, scheduledFor(stage, lead)));
    await sleep(50);
  }
}

export function alarmsOf(stage: Stage, lead: Person, most: Map<string, number>): Alarms {
  const heard = lead.dms().flatMap(({ text }): Alarms["heard"] => {
    if (text.includes("Kiki has been missing since")) return ["missing"];
    return text.includes("Kiki is back after") ? ["back"] : [];
  });
  return { scheduled: scheduledFor(stage, lead), most: most.get(lead.id) ?? 0, heard };
}
