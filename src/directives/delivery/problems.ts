import { z } from "zod";
import type { DeliveryStatus, DeliverySummary } from "../../../db/directives/deliveries.ts";
import { elapsed, SECOND } from "../../base/time.ts";

export const RESTORES_PER_DAY = 3;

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
  contested: `Something keeps overwriting Kiki's block, such as a sync from a repository or the agent itself. Each write can cost the agent its saved conversations, so Kiki restores a block at most ${RESTORES_PER_DAY} times a day. Have whatever writes the file keep the block.`,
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

const EXPLANATIONS = {
  ...PROBLEMS,
  written:
    "The text is in the agent's instructions file. A new conversation starts with it. One that is under way can miss it, as when its next run fails, and Kiki cannot see that.",
  pending: "The file does not hold this text yet. Kiki writes it at one of its next checks.",
  nothing_to_say: "The profile holds nothing for this agent yet.",
  not_read: "This adapter does not read instructions, so directives cannot reach the agent.",
  external:
    "The instructions are an external file, which Kiki writes only for agents named under directives.external in kiki.yaml.",
  shared_file: "The instructions file is shared with another agent, and holds the directives of that one.",
  withdrawn: "Directives are turned off. “kiki directives resume” on Kiki's host turns them on.",
  unknown: "Kiki could not read the instructions just now.",
};

type State = keyof typeof EXPLANATIONS;

export const directivesReportSchema = z.object({
  agent: z.object({ id: z.string(), name: z.string(), role: z.string(), adapter: z.string() }),
  profileVersion: z.int(),
  text: z.string(),
  leftOut: z.array(z.string()),
  delivery: z.object({
    state: z.enum(Object.keys(EXPLANATIONS) as State[]),
    explanation: z.string(),
    writtenAt: z.iso.datetime().optional(),
  }),
});
export type DirectivesReport = z.output<typeof directivesReportSchema>;

export function explained(state: State, reason?: string | null): DirectivesReport["delivery"] {
  return { state, explanation: `${EXPLANATIONS[state]}${reason ? ` Paperclip said: ${reason}` : ""}` };
}
