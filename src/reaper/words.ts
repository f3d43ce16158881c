import type { Cause } from "../../db/schema/reaper.ts";
import { oneLine } from "../base/text.ts";
import type { Facts } from "./facts.ts";

/** Each completes "The issue is …". */
export const CAUSE_WORDS: Record<Cause, string> = {
  agent_unavailable: "without an agent that can run",
  held: "held by Paperclip",
  hung: "hung",
  queued: "queued behind a hung run",
  looping: "looping",
  parked: "parked by Paperclip",
  silent: "silent",
};

export function agentName({ agent }: Pick<Facts, "agent">): string {
  return agent ? oneLine(agent.name, 80) : "Its agent";
}

/** Completes "The issue is …". */
export function statusWords(status: string): string {
  return status === "todo" || status === "backlog" ? `in ${status}` : status.replace("_", " ");
}
