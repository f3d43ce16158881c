import type { DeliveryStatus, DeliverySummary } from "../../../db/directives/deliveries.ts";
import { elapsed, SECOND } from "../../base/time.ts";
import { RESTORES_PER_DAY } from "./check-agent.ts";

/** An agent is listed a moment before its file exists, so a problem counts only when it is seen again. */
const SECOND_LOOK = 5 * SECOND;

/** What needs a person, in plain text: what Kiki found, what it does about it, and what they can do. */
export const PROBLEMS = {
  missing:
    "The instructions file is missing. Kiki does not create one, because it would hold the directives and nothing else. Put the instructions back in Paperclip, and the directives follow.",
  damaged:
    "The markers around Kiki's block are damaged: one is missing, doubled, out of order, in a code block or not on a line of its own. Kiki does not guess where the block ends, and leaves the file alone. Delete the block with its markers, and Kiki writes a new one.",
  not_utf8:
    "The instructions file is not clean UTF-8, so writing it would damage it. Save it as UTF-8, without any � in it, and the directives follow.",
  contested: `Something keeps overwriting Kiki's block, such as a sync from a repository or the agent itself. Each write costs the agent its saved conversation, so Kiki restores a block at most ${RESTORES_PER_DAY} times a day. Have whatever writes the file keep the block.`,
  refused:
    "Paperclip refuses Kiki access to the instructions. Kiki needs a company admin's board key, and an instance admin's for an external file.",
} satisfies Partial<Record<DeliveryStatus, string>>;

export type Problem = keyof typeof PROBLEMS;

export function isProblem(status: string): status is Problem {
  return status in PROBLEMS;
}

export function awaitsSecondLook({ status, statusSince, checkedAt }: DeliverySummary): boolean {
  return isProblem(status) && elapsed(statusSince, checkedAt) < SECOND_LOOK;
}
