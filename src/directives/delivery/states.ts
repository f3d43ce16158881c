import { z } from "zod";
import { PROBLEMS } from "./problems.ts";

const EXPLANATIONS = {
  ...PROBLEMS,
  written:
    "The text is in the agent's instructions file. A new conversation starts with it; one that is resumed may go on without it.",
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
