import { z } from "zod";

// Apart from its operation, so that the MCP server can describe the tool without loading a database.

export const waitingSchema = z.object({
  items: z.array(
    z.object({
      company: z.string(),
      kind: z
        .enum(["request", "stall", "waste", "trouble", "proposal"])
        .describe("`waste` is runs or spend that may be in vain. `trouble` is Kiki's own."),
      priority: z.string(),
      since: z.iso.datetime(),
      waitsFor: z
        .string()
        .describe('"leads", "approvers", the project\'s "owners", or the name of one person.'),
      untrustedSummary: z.string(),
      untrustedText: z
        .string()
        .optional()
        .describe("How the agent's words begin, for a request or proposal."),
      issue: z.string().optional(),
      url: z.string().optional(),
      taken: z.boolean().describe("Whether someone has said that they are on it."),
    }),
  ),
  caveats: z.array(z.string()).describe("Why the list may be out of date or incomplete."),
});

export type Waiting = z.output<typeof waitingSchema>;
